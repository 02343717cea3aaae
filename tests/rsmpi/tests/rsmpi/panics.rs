//! A panic on one rank ends the job, and one that is caught does not.

use crate::Settings;
use hpc_src_tests::assert_mentions;
use std::process::Command;
use std::thread;

const PANICS: &str = env!("CARGO_BIN_EXE_panics");

on_both_layers!(
    ends_the_job,
    ends_the_job_from_a_waiting_destructor,
    may_be_caught,
    is_plain_alone
);

#[track_caller]
fn ends_with(code: i32, command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{command:?}:\n{text}");
    text
}

fn job(ranks: &str, settings: Settings, how: &str) -> Command {
    let mut mpirun = openmpi_src::mpirun();
    mpirun.args(["--oversubscribe", "--timeout", "60", "-n", ranks, PANICS, how]);
    mpirun.env("OMPI_MCA_mpi_yield_when_idle", "1").envs(settings.iter().copied());
    mpirun
}

fn ends_the_job(settings: Settings) {
    let named = ["a bug on one rank", "rank 2 of 3 panicked, so"];
    for how in [
        "while-others-receive",
        "on-the-thread-of-mpi",
        "resumed",
        "in-a-scoped-thread",
        "with-communicators",
        "with-a-cancel-guard",
    ] {
        assert_mentions(&ends_with(101, &mut job("3", settings, how)), &named);
    }
    assert_mentions(&ends_with(7, &mut job("3", settings, "turned-into-an-exit-code")), &named);
}

fn ends_the_job_from_a_waiting_destructor(settings: Settings) {
    // Each takes five seconds.
    thread::scope(|threads| {
        for (how, call) in [
            ("with-a-wait-guard", "in MPI_Wait"),
            ("with-a-buffered-send", "in MPI_Buffer_detach"),
            ("with-an-intercommunicator", "in MPI_Comm_disconnect"),
            ("with-a-window", "in MPI_Win_free"),
            ("with-a-collective", "in MPI_Bcast"),
        ] {
            threads.spawn(move || {
                let text = ends_with(101, &mut job("2", settings, how));
                assert_mentions(&text, &["a bug on one rank", "rank 1 of 2 panicked", call]);
            });
        }
    });
}

fn may_be_caught(settings: Settings) {
    for how in ["caught-inside-mpi", "caught-outside-mpi"] {
        let text = ends_with(0, &mut job("2", settings, how));
        assert_eq!(text.matches("carried on").count(), 2, "{text}");
    }
}

fn is_plain_alone(settings: Settings) {
    for (how, code) in [("plain", 101), ("turned-into-an-exit-code", 7), ("caught-outside-mpi", 0)]
    {
        let text = ends_with(code, Command::new(PANICS).arg(how).envs(settings.iter().copied()));
        assert!(!text.contains("job") && !text.contains("MPI_ABORT"), "{text}");
    }
}

/// rsmpi panics again when a request is dropped, and Rust then aborts.
#[test]
fn a_pending_request_ends_the_job() {
    let text = ends_with(134, &mut job("2", &[], "with-a-request"));
    assert_mentions(&text, &["a bug on one rank", "rank 1"]);
}

#[test]
#[should_panic(expected = "as planned")]
fn a_test_of_one_rank_may_panic() {
    let _universe = mpi::initialize().unwrap();
    panic!("as planned");
}
