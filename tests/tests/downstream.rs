//! Projects outside the checkout. Each compiles the engine afresh, so `cargo xtask ci` runs these.

use hpc_src_tests::project::{HELLO, Project, checkout};
use hpc_src_tests::{
    UCX, assert_mentions, assert_self_contained, fails, needed_libraries, succeeds,
};
use openmpi_src::{mpirun, prefix};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const OPENMPI: &str = "openmpi-src = { path = 'CHECKOUT/openmpi-src' }";

fn says_hello(program: &Path) {
    assert_mentions(
        &succeeds(Command::new(program).env_remove("LD_LIBRARY_PATH")),
        &["rank 3 of 4: 1 + ... + 4 = 10"],
    );
}

fn files_in(dir: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn a_git_dependency_shares_one_native_build_between_profiles() {
    let repository = tempfile::tempdir().unwrap();
    let git = |args: &str| {
        let mut git = Command::new("git");
        git.arg("--git-dir")
            .arg(repository.path())
            .arg("--work-tree")
            .arg(checkout())
            .current_dir(checkout());
        succeeds(
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
                .args(args.split(' ')),
        )
    };
    for args in ["init -q", "add -A", "commit -q -m snapshot"] {
        git(args);
    }
    let project = Project::new(
        &format!("openmpi-src = {{ git = 'file://{}' }}", repository.path().display()),
        HELLO,
    );
    for args in ["build", "clippy", "build --release", "clean", "build"] {
        succeeds(&mut project.cargo_without_native_builds(args));
    }
    let program = project.path("target/debug/app");
    says_hello(&program);
    assert_self_contained(&program);
    assert!(!succeeds(&mut project.cargo_without_native_builds("build")).contains("Compiling"));
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn the_packaged_crates_build() {
    let project = Project::new("", HELLO);
    let mut package = Command::new(env!("CARGO"));
    package
        .args(["package", "--workspace", "--no-verify", "--allow-dirty", "--exclude-lockfile"])
        .current_dir(checkout());
    package.args(
        [
            "hpc-src-*tests",
            "hpc-build-faults",
            "hpc-src-cases",
            "xtask",
            "mpi-sys",
            "horovod-src",
            "bluefog-src",
        ]
        .map(|name| format!("--exclude={name}")),
    );
    succeeds(package.arg("--target-dir").arg(project.path("packed")));
    fs::create_dir(project.path("crates")).unwrap();
    for archive in files_in(&project.path("packed/package"))
        .iter()
        .filter(|path| path.extension().is_some_and(|end| end == "crate"))
    {
        succeeds(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(project.path("crates")));
    }
    let patch = |dir: &PathBuf| {
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            assert!(dir.join(file).is_file(), "{} lacks {file}", dir.display());
        }
        let dir = dir.file_name().unwrap().to_str().unwrap();
        format!("{} = {{ path = 'crates/{dir}' }}\n", dir.split_once("-0.").unwrap().0)
    };
    let patches: String = files_in(&project.path("crates")).iter().map(patch).collect();
    project.set_dependencies(&format!("openmpi-src = '0.1'\n[patch.crates-io]\n{patches}"));
    // A crate's own directory is read-only under Nix.
    succeeds(Command::new("chmod").args(["-R", "a-w"]).arg(project.path("crates")));
    let built = project.cargo_without_native_builds("build").output().unwrap();
    succeeds(Command::new("chmod").args(["-R", "u+w"]).arg(project.path("crates")));
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    says_hello(&project.path("target/debug/app"));
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn both_linkers_link_both_forms_with_no_native_rebuild() {
    let project = Project::new(OPENMPI, HELLO);
    let program = project.path("target/debug/app");
    for features in ["", "openmpi-src/shared"] {
        for linker in ["", " -- -Clink-arg=-fuse-ld=bfd"] {
            succeeds(
                &mut project
                    .cargo_without_native_builds(&format!("rustc --features={features}{linker}")),
            );
            says_hello(&program);
            succeeds(Command::new(&program).envs(UCX.iter().copied()));
            let is_shared =
                needed_libraries(&program).iter().any(|name| name.ends_with("/lib/libmpi.so.40"));
            assert_eq!(is_shared, !features.is_empty());
        }
    }
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn a_rust_program_can_replace_an_mpi_function_and_bring_its_own_hwloc_and_zlib() {
    let own = r#"
        #[unsafe(no_mangle)] extern "C" fn hwloc_topology_init() { panic!("Open MPI called the program's hwloc") }
        #[unsafe(no_mangle)] extern "C" fn event_base_new() { panic!("Open MPI called the program's libevent") }
        #[unsafe(no_mangle)] extern "C" fn deflateInit_() { panic!("Open MPI called the program's zlib") }
        #[unsafe(no_mangle)] extern "C" fn MPI_Finalize() -> i32 { println!("intercepted"); unsafe { PMPI_Finalize() } }
        #[used] static KEEP: [extern "C" fn(); 3] = [hwloc_topology_init, event_base_new, deflateInit_];
    "#;
    let program = Project::new(OPENMPI, &format!("{HELLO}{own}"));
    assert_mentions(&succeeds(&mut Command::new(program.build())), &["intercepted", "= 10"]);
}

#[test]
#[ignore = "slow; `cargo xtask ci --full` runs it"]
fn full_hwlocality_links_beside_us() {
    let dependencies = format!("{OPENMPI}\nhwlocality = '1.0.0-alpha.11'");
    let main = HELLO.replace(
        "fn main() {",
        "fn main() { assert!(hwlocality::Topology::new().unwrap().depth() > 1usize);",
    );
    let project = Project::new(&dependencies, &main);
    // Its own copy of hwloc, found the way that it finds a system's.
    let lib = hwloc_src::prefix().join("lib");
    succeeds(project.cargo("build").env("PKG_CONFIG_PATH", lib.join("pkgconfig")));
    let program = project.path("target/debug/app");
    assert!(needed_libraries(&program).iter().any(|name| name.starts_with("libhwloc.so")));
    assert_mentions(&succeeds(Command::new(program).env("LD_LIBRARY_PATH", lib)), &["= 10"]);
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn another_sys_crate_can_compile_against_the_metadata() {
    let project = Project::new(OPENMPI, "fn main() {}");
    project.write(
        "build.rs",
        r#"fn main() {
            let var = |name: &str| std::env::var(format!("DEP_OPENMPI_SRC_{name}")).unwrap();
            assert!(std::fs::exists(var("ROOT") + "/bin/mpicc").unwrap() && std::fs::exists(var("LIB") + "/libmpi.so").unwrap());
            assert!(std::fs::exists(var("INCLUDE") + "/mpi.h").unwrap());
            let mut pkg_config = std::process::Command::new("pkg-config");
            pkg_config.env("PKG_CONFIG_LIBDIR", var("PKG_CONFIG_PATH")).args(["--cflags", "--libs", "ompi-c", "pmix", "ucx"]);
            assert!(pkg_config.status().unwrap().success());
        }"#,
    );
    project.build();
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn a_site_prefix_builds_nothing_and_a_wrong_one_is_an_error() {
    let project = Project::new(OPENMPI, HELLO);
    let build = |site: &Path| {
        let mut cargo = project.cargo("build");
        cargo
            .env("OPENMPI_SRC_PREFIX", site)
            .env("HPC_SRC_CACHE", project.path("cache"))
            .env("HPC_SRC_ORIGINS", "none");
        cargo
    };
    assert_mentions(&fails(&mut build(&project.path("src"))), &["OPENMPI_SRC_PREFIX", "mpi.h"]);
    succeeds(&mut build(prefix()));
    says_hello(&project.path("target/debug/app"));
    assert!(!project.path("cache/store").exists());
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn every_example_of_the_mpi_crate_passes() {
    let patch = "[patch.crates-io]\nmpi-sys = { path = 'CHECKOUT/mpi-sys' }";
    let dependencies = "mpi = { version = '=0.8.2', features = ['derive', 'complex'] }\nnum-complex = '0.4'\nmemoffset = '0.9'";
    let features = "[features]\ndefault = ['user-operations']\nuser-operations = []\n[lints.rust]\nunexpected_cfgs = 'allow'";
    let project = Project::new(&format!("{dependencies}\n{features}\n{patch}"), "fn main() {}");
    // libffi-sys runs a configure script that refuses spaces in its path.
    let target = tempfile::tempdir().unwrap();
    let manifest = fs::read_to_string(project.path("Cargo.toml")).unwrap();
    project.write("Cargo.toml", &manifest.replace("2024", "2021"));
    let metadata = succeeds(&mut project.cargo("metadata --format-version=1"));
    let manifest =
        metadata.split('"').find(|text| text.ends_with("/mpi-0.8.2/Cargo.toml")).unwrap();
    let examples = files_in(&Path::new(manifest).with_file_name("examples"));
    assert_eq!(examples.len(), 58);
    for example in &examples {
        project.write(
            &format!("examples/{}", example.file_name().unwrap().display()),
            &fs::read_to_string(example).unwrap(),
        );
    }
    succeeds(project.cargo("build --examples").env("CARGO_TARGET_DIR", target.path()));
    let program = |name| target.path().join("debug/examples").join::<&std::ffi::OsStr>(name);
    for example in &examples {
        for ranks in ["2", "4"] {
            succeeds(
                mpirun()
                    .args(["-n", ranks, "--oversubscribe", "--timeout", "60"])
                    .arg(program(example.file_stem().unwrap())),
            );
        }
    }
    let alone = succeeds(
        Command::new(program("spawn".as_ref()))
            .env("PRTE_ALLOW_RUN_AS_ROOT", "1")
            .env("PRTE_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    );
    assert_mentions(&alone, &["Child universe"]);
}

#[test]
#[ignore = "builds Open MPI again; `cargo xtask ci --full` runs it"]
fn full_the_laptop_build_has_no_ucx() {
    let project = Project::new(&OPENMPI.replace(" }", ", default-features = false }"), HELLO);
    let program = project.build();
    says_hello(&program);
    assert!(!succeeds(Command::new("nm").arg(program)).contains("ucp_init"));
}

#[test]
#[ignore = "builds Open MPI again; `cargo xtask ci --full` runs it"]
fn full_openshmem_moves_data() {
    let main = r#"fn main() { print!("{}", openmpi_src::prefix().display()) }"#;
    let project = Project::new(&OPENMPI.replace(" }", ", features = ['oshmem'] }"), main);
    let bin = PathBuf::from(succeeds(&mut Command::new(project.build()))).join("bin");
    succeeds(
        Command::new(bin.join("oshcc"))
            .arg(checkout().join("tests/c/shmem.c"))
            .arg("-o")
            .arg(project.path("shmem")),
    );
    let mut oshrun = Command::new(bin.join("oshrun"));
    oshrun.args(["--allow-run-as-root", "--oversubscribe", "-n", "3"]).envs(UCX.iter().copied());
    assert_mentions(
        &succeeds(oshrun.arg(project.path("shmem"))),
        &["pe 0 heard from 2", "pe 2 heard from 1"],
    );
}

#[test]
#[ignore = "builds the stack again; `cargo xtask ci --full` runs it"]
fn full_a_static_program_outlives_its_store() {
    let project = Project::new(&OPENMPI.replace(" }", ", default-features = false }"), HELLO);
    let (cache, archives) =
        (tempfile::tempdir().unwrap(), prefix().ancestors().nth(2).unwrap().join("archives"));
    succeeds(
        project.cargo("build").env("HPC_SRC_CACHE", cache.path()).env("HPC_SRC_VENDOR", archives),
    );
    drop(cache);
    let output = succeeds(
        mpirun().args(["-n", "2", "--oversubscribe"]).arg(project.path("target/debug/app")),
    );
    assert_mentions(&output, &["rank 1 of 2"]);
}
