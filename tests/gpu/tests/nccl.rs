//! What can be checked of NCCL on any machine.

use hpc_src_tests::project::checkout;
use hpc_src_tests::{assert_mentions, needed_libraries, succeeds};
use std::process::Command;

#[test]
fn the_pinned_version_is_linked_statically() {
    assert_eq!(nccl_src::version(), (2, 29, 7));
    let needed = needed_libraries(&std::env::current_exe().unwrap());
    assert!(
        !needed.iter().any(|name| name.contains("nccl") || name.contains("cuda")),
        "{needed:?}"
    );
}

#[test]
fn the_bindings_match_the_header() {
    let bindings = std::fs::read_to_string(checkout().join("nccl-src/src/bindings.rs")).unwrap();
    let assertions = hpc_build::c_assertions(&bindings);
    assert_mentions(&assertions, &["(ncclSum)", "sizeof(ncclUniqueId)"]);
    let source = tempfile::NamedTempFile::with_suffix(".cc").unwrap();
    std::fs::write(&source, format!("#include <nccl.h>\n{assertions}")).unwrap();
    let includes = [nccl_src::prefix(), cuda_toolkit_src::prefix()]
        .map(|root| format!("-I{}/include", root.display()));
    succeeds(Command::new("c++").args(["-fsyntax-only", "-w"]).args(includes).arg(source.path()));
}

#[test]
fn the_gpu_checks_need_only_a_driver() {
    let needed = needed_libraries(env!("CARGO_BIN_EXE_gpu-checks").as_ref());
    assert!(needed.contains(&"libcuda.so.1".to_owned()));
    let run_path = succeeds(Command::new("readelf").args(["-d", env!("CARGO_BIN_EXE_gpu-checks")]));
    assert!(!run_path.contains("stubs"), "{run_path}");
    assert!(cfg!(feature = "cuda") || needed.iter().all(|name| !name.contains('/')), "{needed:?}");
}

/// NCCL opens these only once it has a GPU, so drive the search by itself.
#[test]
fn our_libraries_are_found_with_no_variables_and_a_sites_plugin_comes_first() {
    let dir = tempfile::tempdir().unwrap();
    let finder = std::fs::read_to_string(checkout().join("nccl-src/find_libraries.cc")).unwrap();
    let finder =
        finder.replace("@LIBRARY_DIRS@", &format!("/nonexistent:{}/ours", dir.path().display()));
    let main = r#"
        #include <stdio.h>
        int main() {
            for (const char* name : {"libverbs.so", "libnccl-net.so"}) puts((char*)dlsym(hpc_src_dlopen(name, RTLD_NOW), "owner"));
        }"#;
    std::fs::write(dir.path().join("finder.cc"), finder + main).unwrap();
    let script = r#"
        c++ finder.cc -o finder -ldl
        for owner in ours site; do
            mkdir $owner
            echo "char owner[] = \"$owner\";" | cc -shared -fPIC -xc - -o $owner/libverbs.so
            cp $owner/libverbs.so $owner/libnccl-net.so
        done
        env -i ./finder
        LD_LIBRARY_PATH=site ./finder"#;
    let owners = succeeds(Command::new("sh").args(["-ec", script]).current_dir(dir.path()));
    assert_eq!(owners, "ours\nours\nours\nsite\n");
}
