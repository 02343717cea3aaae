//! Projects outside the checkout that use the GPU stack. `cargo xtask ci` runs these.

use hpc_src_tests::project::{Project, checkout, run_smoke_tests};
use hpc_src_tests::{assert_mentions, fails, succeeds};
use std::path::{Path, PathBuf};
use std::process::Command;

const NCCL: &str = "nccl-src = { path = 'CHECKOUT/nccl-src' }";
const REPORT: &str = r#"fn main() { println!("{:?}", nccl_src::version()); }"#;
/// A few kernels, for tests that need a build of their own and never run it.
const TINY: (&str, &str) = ("NCCL_SRC_KERNELS", " sendrecv | Broadcast  RING SIMPLE");

fn fixture(name: &str) -> PathBuf {
    checkout().join("tests/fixtures").join(name)
}

fn run(project: &Project) -> String {
    succeeds(Command::new(project.path("target/debug/app")).env_clear())
}

/// The prefix of one crate, built with these features and variables.
fn prefix_of(dir: &str, features: &str, variables: &[(&str, PathBuf)]) -> PathBuf {
    let name = dir.rsplit('/').next().unwrap();
    let main = format!(
        r#"fn main() {{ print!("{{}}", {}::prefix().display()) }}"#,
        name.replace('-', "_")
    );
    let project = Project::new(
        &format!("{name} = {{ path = 'CHECKOUT/{dir}', features = [{features}] }}"),
        &main,
    );
    succeeds(project.cargo("build").envs(variables.iter().cloned()));
    run(&project).into()
}

fn assert_no_stub_on_a_run_path(prefix: &Path) {
    let mut readelf = Command::new("sh");
    readelf.args([
        "-c",
        r#"find -L "$0/lib" "$0/bin" -type f -exec readelf -d {} + 2>/dev/null | grep PATH"#,
    ]);
    let run_paths = succeeds(readelf.arg(prefix));
    assert!(!run_paths.contains("stubs"), "{run_paths}");
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn nccl_links_both_ways_and_refuses_wrong_settings() {
    let project = Project::new(NCCL, REPORT);
    for args in ["build", "rustc -- -Clink-arg=-fuse-ld=bfd", "build --features=nccl-src/shared"] {
        succeeds(&mut project.cargo_without_native_builds(args));
        assert_mentions(&run(&project), &["(2, 29, 7)"]);
    }
    for (name, value, cause) in [
        ("CUDA_ARCHS", "hopper", "like 80,90"),
        ("CUDA_ARCHS", "80,31", "sm_31"),
        ("CUDA_HOME", "/usr/share", "bin/nvcc"),
        ("NCCL_SRC_KERNELS", "AllRedcue * * * *", "selects no kernel"),
    ] {
        assert_mentions(&fails(project.cargo("build").env(name, value)), &[name, cause]);
    }
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn cudarc_finds_our_library() {
    let cudarc = "cudarc = { version = '0.19', default-features = false, features = ['std', 'nccl-02029', 'cuda-13000', 'dynamic-loading'] }";
    let main = r#"fn main() {
        println!("{}", cudarc::nccl::result::get_nccl_version().unwrap());
        print!("{}", std::fs::read_to_string("/proc/self/maps").unwrap());
    }"#;
    let project = Project::new(
        &format!("{}\n{cudarc}", NCCL.replace(" }", ", features = ['shared'] }")),
        main,
    );
    let run_path = r#"println!("cargo::rustc-link-arg=-Wl,-rpath,{}", std::env::var("DEP_NCCL_SRC_LIB").unwrap());"#;
    project.write("build.rs", &format!("fn main() {{ {run_path} }}"));
    project.build();
    assert_mentions(
        &run(&project),
        &["22907", nccl_src::prefix().file_name().unwrap().to_str().unwrap()],
    );
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn the_small_recipes_build_their_fixtures() {
    let dependencies = ["gdrcopy-src", "deps/xpmem-src", "deps/knem-src"].map(|dir| {
        format!("{} = {{ path = 'CHECKOUT/{dir}' }}\n", dir.rsplit('/').next().unwrap())
    });
    let main = r#"
        use {gdrcopy_src as _, xpmem_src as _};
        unsafe extern "C" { safe fn gdr_fixture() -> i32; safe fn xpmem_fixture() -> i32; }
        fn main() { println!("{} {} {}", gdr_fixture(), xpmem_fixture(), knem_src::prefix().join("include/knem_io.h").exists()); }
    "#;
    let project = Project::new(&dependencies.concat(), main);
    let build = |gdrcopy: &str| {
        let mut cargo = project.cargo("build");
        cargo.env("GDRCOPY_SRC_SOURCE", fixture(gdrcopy)).env("XPMEM_SRC_SOURCE", fixture("xpmem"));
        cargo.env("KNEM_SRC_SOURCE", fixture("knem"));
        cargo
    };
    succeeds(&mut build("gdrcopy"));
    assert_eq!(run(&project), "1 2 true\n");
    assert_mentions(&fails(&mut build("knem")), &["gdrcopy 2.5.1", "step `make`"]);
}

#[test]
#[ignore = "builds NCCL again; `cargo xtask ci --full` runs it"]
fn full_only_the_targets_asked_for_are_built() {
    let project = Project::new(NCCL, REPORT);
    succeeds(project.cargo("build").envs([TINY, ("CUDA_ARCHS", "8.0; sm_89")]));
    let mut pip = Command::new("python3");
    succeeds(
        pip.args(["-m", "pip", "install", "nvidia-cuda-cuobjdump", "--target"])
            .arg(project.path("tools")),
    );
    let mut cuobjdump = Command::new(project.path("tools/nvidia/cu13/bin/cuobjdump"));
    let listing = succeeds(
        cuobjdump
            .args(["--list-elf", "--list-ptx", "--all-fatbin"])
            .arg(project.path("target/debug/app")),
    );
    let mut targets: Vec<&str> =
        listing.split('.').filter(|word| word.starts_with("sm_")).collect();
    targets.sort_unstable();
    targets.dedup();
    assert_eq!(targets, ["sm_80", "sm_89"], "{listing}");
}

#[test]
#[ignore = "downloads 200 MB; `cargo xtask ci --full` runs it"]
fn full_prebuilt_nccl_links() {
    let project = Project::new(
        &NCCL.replace(" }", ", default-features = false, features = ['prebuilt'] }"),
        REPORT,
    );
    succeeds(&mut project.cargo_without_native_builds("build"));
    assert_mentions(&run(&project), &["(2, 29, 7)"]);
}

#[test]
#[ignore = "builds UCX and Open MPI again; `cargo xtask ci --full` runs it"]
fn full_cuda_aware_mpi_works_with_no_driver() {
    let prefix = prefix_of("openmpi-src", "'cuda'", &[]);
    let info = succeeds(Command::new(prefix.join("bin/ompi_info")).args(["--parsable", "--all"]));
    assert_mentions(&info, &["mpi_built_with_cuda_support:value:true"]);
    assert_mentions(
        &succeeds(Command::new(prefix.join("bin/ucx_info")).arg("-b")),
        &["HAVE_CUDA ", ":cuda"],
    );
    assert_no_stub_on_a_run_path(&prefix);
    assert_no_stub_on_a_run_path(
        prefix.join("bin/ucx_info").canonicalize().unwrap().ancestors().nth(2).unwrap(),
    );
    assert!(!succeeds(Command::new(prefix.join("bin/mpicc")).arg("--showme")).contains("stubs"));
    run_smoke_tests("openmpi-src/cuda", "", &[]);
}

#[test]
#[ignore = "builds libfabric and Open MPI; `cargo xtask ci --full` runs it"]
fn full_the_smoke_tests_pass_over_libfabric() {
    run_smoke_tests("openmpi-src/ofi", "defaults::", hpc_src_tests::OVER_LIBFABRIC);
}

#[test]
#[ignore = "builds libfabric; `cargo xtask ci --full` runs it"]
fn full_the_plugin_recipe_builds_its_fixture() {
    let prefix = prefix_of(
        "deps/aws-ofi-nccl-src",
        "",
        &[("AWS_OFI_NCCL_SRC_SOURCE", fixture("aws-ofi-nccl"))],
    );
    let mut ldd = Command::new("ldd");
    let libraries =
        succeeds(ldd.arg(prefix.join("lib/libnccl-net.so")).env_remove("LD_LIBRARY_PATH"));
    assert_mentions(&libraries, &["/libfabric-2.1.0-", "/hwloc-2.12.0-"]);
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn the_benchmarks_recipe_builds_its_fixture() {
    let prefix =
        prefix_of("deps/nccl-tests-src", "", &[("NCCL_TESTS_SRC_SOURCE", fixture("nccl-tests"))]);
    let mut mpirun = openmpi_src::mpirun();
    mpirun
        .args(["-n", "2", "--oversubscribe"])
        .arg(prefix.join("bin/all_reduce_perf"))
        .env_remove("LD_LIBRARY_PATH");
    assert_mentions(&succeeds(&mut mpirun), &["NCCL 22907 on 2 ranks"]);
    assert_no_stub_on_a_run_path(&prefix);
}
