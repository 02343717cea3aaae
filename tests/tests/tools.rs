//! The prefix's programs work as they are, with no variables set.

use hpc_src_tests::project::checkout;
use hpc_src_tests::{assert_mentions, succeeds};
use openmpi_src::{mpirun, prefix};
use std::process::Command;

fn tool(name: &str) -> Command {
    let mut command = Command::new(prefix().join("bin").join(name));
    command.env_remove("LD_LIBRARY_PATH");
    command
}

#[test]
fn mpicc_builds_a_program_that_runs_with_or_without_mpirun() {
    let dir = tempfile::tempdir().unwrap();
    let program = dir.path().join("profiled");
    succeeds(tool("mpicc").arg(checkout().join("tests/c/profiled.c")).arg("-o").arg(&program));
    let output = succeeds(mpirun().args(["-n", "3", "--oversubscribe"]).arg(&program));
    assert_mentions(&output, &["rank 0: sum 3, intercepted 1", "rank 2: sum 3, intercepted 1"]);
    // No HOME, either.
    assert_mentions(&succeeds(Command::new(&program).env_clear()), &["rank 0: sum 0"]);
}

#[test]
fn the_information_tools_list_the_default_stack() {
    assert_mentions(
        &succeeds(&mut tool("ompi_info")),
        &["pml: ucx", "io: ompio", "IPv6 support: yes"],
    );
    assert_mentions(&succeeds(&mut tool("prte_info")), &["plm: slurm", "ras: slurm"]);
    let transports = succeeds(tool("ucx_info").arg("-d").env("UCX_NET_DEVICES", "lo"));
    assert_mentions(&transports, &["Transport: posix", "Transport: tcp"]);
    assert_mentions(
        &succeeds(tool("ucx_info").arg("-f")),
        &["UCX_RC_MLX5_", "UCX_DC_MLX5_", "UCX_RDMA_CM_", "UCX_CMA_"],
    );
    let usage = tool("ibv_devinfo").arg("--help").output().unwrap();
    assert_mentions(&String::from_utf8_lossy(&usage.stdout), &["--ib-dev"]);
}

#[test]
fn pkg_config_finds_each_library() {
    let packages = [
        (prefix(), "ompi-c"),
        (pmix_src::prefix(), "pmix"),
        (ucx_src::prefix(), "ucx-ucs"),
        (rdma_core_src::prefix(), "librdmacm"),
        (hwloc_src::prefix(), "hwloc"),
        (libevent_src::prefix(), "libevent_core"),
        (libnl_src::prefix(), "libnl-route-3.0"),
        (numactl_src::prefix(), "numa"),
        (zlib_src::prefix(), "zlib"),
    ];
    let search =
        std::env::join_paths(packages.map(|(root, _)| root.join("lib/pkgconfig"))).unwrap();
    for (root, package) in packages {
        let mut pkg_config = Command::new("pkg-config");
        pkg_config.env("PKG_CONFIG_LIBDIR", &search).env_remove("PKG_CONFIG_PATH");
        let libdir = succeeds(pkg_config.args(["--variable=libdir", package]));
        assert_eq!(
            std::fs::canonicalize(libdir.trim()).unwrap(),
            root.join("lib").canonicalize().unwrap()
        );
    }
}
