//! How `run_on_ranks` starts ranks and reports their fate.

use hpc_src_tests::with_mpi;
use openmpi_src::{ffi, run_on_ranks};

#[test]
fn there_may_be_more_ranks_than_cores() {
    let ranks = (std::thread::available_parallelism().unwrap().get() + 2).min(34);
    with_mpi(ranks, &[], |world| assert_eq!(world.size as usize, ranks));
}

#[test]
#[should_panic(expected = "the second call ran on 3 ranks")]
fn each_call_gets_its_own_ranks() {
    with_mpi(2, &[], |world| assert_eq!(world.size, 2));
    with_mpi(3, &[], |world| panic!("the second call ran on {} ranks", world.size));
}

#[test]
#[should_panic(expected = "only this rank minds")]
fn a_panic_fails_the_caller_while_other_ranks_wait() {
    with_mpi(3, &[], |world| {
        assert!(world.rank != 2, "only this rank minds");
        unsafe { ffi::MPI_Barrier(ffi::MPI_COMM_WORLD) };
    });
}

#[test]
#[should_panic(expected = "the ranks failed")]
fn a_crash_fails_the_caller() {
    run_on_ranks(2, || std::process::abort());
}

#[test]
#[should_panic(expected = "without reaching the end")]
fn leaving_early_is_not_success() {
    run_on_ranks(2, || std::process::exit(0));
}

#[test]
fn a_thread_that_ranks_cannot_reach_is_refused() {
    assert!(std::thread::spawn(|| run_on_ranks(2, || ())).join().is_err());
    let named = std::thread::Builder::new().name("worker".into());
    assert!(named.spawn(|| run_on_ranks(2, || ())).unwrap().join().is_err());
}
