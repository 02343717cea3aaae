//! The committed bindings have the layouts and constants of the real headers.

use hpc_src_tests::project::checkout;
use hpc_src_tests::{assert_mentions, fails, succeeds};
use std::path::Path;
use std::process::Command;

fn compiler(prefix: &Path, headers: &[&str], assertions: &str, scratch: &Path) -> Command {
    let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    std::fs::write(scratch.join("check.cc"), includes + assertions).unwrap();
    let mut cxx = Command::new("c++");
    cxx.args(["-fsyntax-only", "-w", "-I"])
        .arg(prefix.join("include"))
        .arg(scratch.join("check.cc"));
    cxx
}

fn check(crate_dir: &str, prefix: &Path, headers: &[&str], samples: &[&str]) {
    let bindings =
        std::fs::read_to_string(checkout().join(crate_dir).join("src/bindings.rs")).unwrap();
    let (assertions, scratch) = (hpc_build::c_assertions(&bindings), tempfile::tempdir().unwrap());
    assert_mentions(&assertions, samples);
    succeeds(&mut compiler(prefix, headers, &assertions, scratch.path()));
    let wrong = assertions.replacen(") == 8,", ") == 12,", 1);
    assert_mentions(
        &fails(&mut compiler(prefix, headers, &wrong, scratch.path())),
        &["differs from the bindings"],
    );
}

#[test]
fn mpi() {
    check(
        "openmpi-src",
        openmpi_src::prefix(),
        &["mpi.h"],
        &["(MPI_ANY_SOURCE)", "sizeof(ompi_status_public_t)"],
    );
}

#[test]
fn ucx() {
    check(
        "ucx-src",
        ucx_src::prefix(),
        &["ucp/api/ucp.h"],
        &["(UCP_FEATURE_TAG)", "offsetof(ucp_params, features)"],
    );
}

#[test]
fn verbs() {
    let headers = ["infiniband/verbs.h", "rdma/rdma_cma.h"];
    check(
        "rdma-core-src",
        rdma_core_src::prefix(),
        &headers,
        &["(IBV_WR_SEND)", "offsetof(ibv_context, ops)"],
    );
}
