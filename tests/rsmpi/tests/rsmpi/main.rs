//! The `mpi` crate on our `mpi-sys`, where Rust's habits differ from C's.

use hpc_src_tests::project::checkout;
use hpc_src_tests::{assert_mentions, needed_libraries, succeeds};
use mpi::topology::SimpleCommunicator;
use std::process::Command;

/// A test of each function over the default layer, and one over UCX.
macro_rules! on_both_layers {
    ($($name:ident),*) => {$(
        mod $name {
            #[test] fn default_layer() { super::$name(&[]) }
            #[test] fn ucx() { super::$name(hpc_src_tests::UCX) }
        }
    )*};
}

mod empty_buffers;
mod in_place;
mod panics;

type Settings = &'static [(&'static str, &'static str)];

fn with_world(ranks: usize, settings: Settings, body: impl FnOnce(&SimpleCommunicator)) {
    hpc_src_tests::with_mpi(ranks, settings, |_| body(&SimpleCommunicator::world()));
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn all_of_these_pass_with_shared_libraries() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["test", "--package=hpc-src-rsmpi-tests", "--features=openmpi-src/shared"]);
    let output = succeeds(cargo.arg("--target-dir=target/variants").current_dir(checkout()));
    assert_mentions(&output, &["empty_buffers::bytes::ucx ... ok"]);
    let libraries = needed_libraries(&checkout().join("target/variants/debug/panics"));
    assert_mentions(&libraries.concat(), &["libmpi.so"]);
}
