//! Recipes away from their usual ground: outside the repository, on other releases, and beside a
//! site's libraries.

use hpc_src_command_tests::{conda, hpc};
use hpc_src_tests::project::{HELLO, Project, checkout, run_smoke_tests};
use hpc_src_tests::{OVER_LIBFABRIC, UCX, assert_mentions, succeeds};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const OPENMPI: &str = "openmpi-src = { path = 'CHECKOUT/openmpi-src' }";

fn sh(project: &Project, script: &str) -> String {
    succeeds(Command::new("sh").args(["-euc", script]).current_dir(project.path("")))
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn the_guides_recipe_builds_and_bundles() {
    let main = r#"use greet_src as _;
        unsafe extern "C" { safe fn greet() -> u64; }
        fn main() { println!("bound {}", greet()); }"#;
    let project = Project::new("greet-src = { path = 'greet-src' }", main);
    project.write("greet-1.0/greet.h", "unsigned long greet(void);");
    project.write(
        "greet-1.0/greet.c",
        "#include <zlib.h>\nlong greet(void) { return compressBound(0); }",
    );
    project.write(
        "greet-1.0/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.12)\nproject(greet C)\nfind_package(ZLIB REQUIRED)
         add_library(greet greet.c)\ntarget_link_libraries(greet ZLIB::ZLIB)
         install(TARGETS greet)\ninstall(FILES greet.h DESTINATION include)",
    );
    let sum = sh(
        &project,
        "mkdir vendor; tar -czf - greet-1.0 | tee vendor/greet-1.0.tar.gz | sha256sum",
    );

    let guide = fs::read_to_string(checkout().join("docs/recipes.md")).unwrap();
    let from = |name, dir| {
        (
            format!("{name} = {{ git = \"…\""),
            format!("{name} = {{ path = {:?}", checkout().join(dir)),
        )
    };
    let guide = [from("zlib-src", "deps/zlib-src"), from("hpc-build", "hpc-build")]
        .iter()
        .fold(guide, |guide, (typed, ours)| guide.replace(typed, ours))
        .replace("sha256 = \"…", &format!("sha256 = \"{}", &sum[..64]));
    for block in guide.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let name = block.1.lines().next().unwrap().trim_start_matches(['#', '/', ' ']);
        if name.starts_with("greet-src/") {
            project.write(name, block.1);
        }
    }
    succeeds(hpc(&project, "bundle --out out").env("HPC_SRC_VENDOR", project.path("vendor")));
    let loaded =
        sh(&project, "mv out moved; cat moved/share/greet/greeting; LD_DEBUG=libs moved/bin/app");
    assert_mentions(&loaded, &["hellobound 13", "/lib/libgreet.so", "/lib/libz.so.1"]);
    assert!(!loaded.contains("/store/"), "{loaded}");
}

#[test]
#[ignore = "builds Open MPI again; `cargo xtask ci --full` runs it"]
fn full_a_sites_libfabric_runs_the_smoke_tests() {
    // Later packages of conda-forge's have their headers elsewhere.
    let site = conda("libfabric=1.15.2");
    let prefix = [("LIBFABRIC_SRC_PREFIX", site.to_str().unwrap())];
    run_smoke_tests("openmpi-src/ofi", "defaults::", &[OVER_LIBFABRIC, &prefix].concat());
}

#[test]
#[ignore = "builds Open MPI again; `cargo xtask ci --full` runs it"]
fn full_a_sites_ucx_runs_the_smoke_tests() {
    run_smoke_tests("", "", &[("UCX_SRC_PREFIX", conda("ucx").to_str().unwrap())]);
}

/// UCX 1.20.0 as in git, with no `configure`, which another project's crate carries.
fn newer_ucx() -> PathBuf {
    let project = Project::new("lamellar-ucx-sys = '=0.1.0'", "");
    let metadata = succeeds(&mut project.cargo("metadata --format-version=1"));
    let manifest =
        metadata.split('"').find(|it| it.ends_with("/lamellar-ucx-sys-0.1.0/Cargo.toml"));
    Path::new(manifest.unwrap()).with_file_name("ucx")
}

#[test]
#[ignore = "builds most of the stack again; `cargo xtask ci --full` runs it"]
fn full_newer_releases_build_and_carry_a_message() {
    let (project, dir) = (Project::new(OPENMPI, HELLO), tempfile::tempdir().unwrap());
    let pin = hpc_store::source::Pin::parse(include_str!("../newer-rdma-core.toml")).unwrap();
    let origins = hpc_store::source::Origins::from_env().unwrap();
    let rdma_core =
        hpc_store::store::Store::locate().unwrap().fetch(&origins, &pin.archive.unwrap());
    let mut bundle = hpc(&project, "bundle --out");
    bundle.arg(dir.path()).env("RDMA_CORE_SRC_SOURCE", rdma_core.unwrap());
    succeeds(bundle.env("UCX_SRC_SOURCE", newer_ucx()));
    let mut app = Command::new(dir.path().join("bin/app"));
    let output = succeeds(app.envs(UCX.iter().copied()).env("OMPI_MCA_pml_ucx_verbose", "1"));
    assert_mentions(&output, &["UCX version 1.20", "= 10"]);
}

#[test]
#[ignore = "builds the stack again; `cargo xtask ci --full` runs it"]
fn full_the_stack_builds_from_an_https_mirror_with_no_python() {
    let project = Project::new(OPENMPI, HELLO);
    succeeds(&mut hpc(&project, "vendor mirror"));
    let rust = Path::new(env!("CARGO")).parent().unwrap().display();
    sh(
        &project,
        &format!(
            "mkdir bin; cp -sn '{rust}'/* /usr/bin/* bin 2>/dev/null || true; rm -f bin/python* bin/pip*
             for file in mirror/*+*; do ln $file $(echo $file | sed s/+/%2B/); done
             openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test \
                 -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
        ),
    );
    let mut server = Command::new("openssl");
    server.args("s_server -WWW -accept 127.0.0.1:0 -key ../key -cert ../cert".split(' '));
    let mut server =
        server.current_dir(project.path("mirror")).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let url = lines.find_map(|line| Some(format!("https://{}", line.strip_prefix("ACCEPT ")?)));

    // Scripts cannot bear the project's own path on PATH.
    let links = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(project.path("bin"), links.path().join("bin")).unwrap();
    let mut cargo = project.cargo("run --offline");
    cargo.env("PATH", links.path().join("bin")).env("HPC_SRC_CACHE", links.path().join("cache"));
    cargo.env("HPC_SRC_ORIGINS", "mirror").env("HPC_SRC_MIRROR", url.unwrap());
    let output = cargo.env("SSL_CERT_FILE", project.path("cert")).output().unwrap();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_mentions(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), &["= 10"]);
}
