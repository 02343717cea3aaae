//! How `run_on_ranks` starts ranks and reports their fate.

use hpc_src_tests::{assert_mentions, fails, succeeds, with_mpi};
use openmpi_src::{ffi, mpirun, run_on_ranks};
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const CALLER: &str = env!("CARGO_BIN_EXE_caller");
const TWO_RANKS: &[&str] = &["rank 0 of 2", "rank 1 of 2"];

fn caller(how: &str) -> Command {
    let mut caller = Command::new(CALLER);
    caller.env("HOW", how);
    caller
}

fn launcher(ranks: &str, program: impl AsRef<OsStr>) -> Command {
    let mut mpirun = mpirun();
    mpirun.args(["--oversubscribe", "-n", ranks]).arg(program);
    mpirun
}

#[test]
fn there_may_be_more_ranks_than_cores() {
    let ranks = (thread::available_parallelism().unwrap().get() + 2).min(34);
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
    assert!(thread::spawn(|| run_on_ranks(2, || ())).join().is_err());
    let named = thread::Builder::new().name("worker".into());
    assert!(named.spawn(|| run_on_ranks(2, || ())).unwrap().join().is_err());
}

#[test]
#[should_panic(expected = "cannot be nested")]
fn a_nested_call_is_refused() {
    run_on_ranks(1, || run_on_ranks(1, || ()));
}

#[test]
#[should_panic(expected = "cannot be nested")]
fn a_nested_call_on_another_thread_is_refused() {
    run_on_ranks(1, || _ = thread::spawn(|| run_on_ranks(1, || ())).join());
}

/// The tests that others run again, in other surroundings.
mod sized {
    use super::*;

    #[test]
    fn two() {
        with_mpi(2, &[], |world| println!("one of {} ranks", world.size));
    }

    #[test]
    fn three() {
        with_mpi(3, &[], |world| println!("one of {} ranks", world.size));
    }
}

/// Its thread has the name of a program's first.
#[test]
fn main() {
    let has_only_this_test = || assert_eq!(env::args().nth(1).unwrap(), "main");
    run_on_ranks(1, has_only_this_test);
}

#[track_caller]
fn assert_both_get_their_ranks(tests: &mut Command) {
    let output = succeeds(tests.args(["sized::", "--nocapture"]));
    assert_mentions(&output, &["one of 2 ranks", "one of 3 ranks", "2 passed"]);
}

#[test]
fn a_test_under_a_launcher_gets_the_ranks_that_it_asks_for() {
    // Only the harness shows that a copy is a test.
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    succeeds(Command::new("cp").arg(env::current_exe().unwrap()).arg(dir.path().join("copy")));
    assert_both_get_their_ranks(&mut launcher("1", dir.path().join("copy")));
}

#[test]
fn two_tests_run_under_a_runner() {
    for threads in ["--test-threads=1", "--test-threads=2"] {
        assert_both_get_their_ranks(launcher("2", env::current_exe().unwrap()).arg(threads));
    }
}

#[test]
fn so_do_doctests_and_tests_with_no_harness() {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::create_dir(dir.path().join("deps")).unwrap();
    for name in ["rust_out", "deps/own-0123456789abcdef"] {
        succeeds(Command::new("cp").arg(CALLER).arg(dir.path().join(name)));
        let output = succeeds(launcher("1", dir.path().join(name)).env("HOW", "greet"));
        assert_mentions(&output, TWO_RANKS);
    }
}

#[test]
fn an_ordinary_program_under_a_launcher_runs_the_closure_in_place() {
    let output = succeeds(launcher("3", CALLER).env("HOW", "greet"));
    assert_eq!(output.matches(" of 3 has").count(), 3, "{output}");
    assert_mentions(&fails(launcher("1", CALLER).env("HOW", "twice")), &["cannot start again"]);
}

#[test]
fn the_variables_of_a_job_that_has_ended_change_nothing() {
    let all = succeeds(&mut launcher("1", "env"));
    let all = all.lines().filter_map(|line| line.split_once('='));
    let all = all.filter(|(name, _)| name.starts_with("PMIX_") || name.starts_with("OMPI_"));
    for stale in [all.collect(), vec![("PMIX_RANK", "0")]] {
        assert_mentions(&succeeds(caller("greet").envs(stale.clone())), TWO_RANKS);
        assert_both_get_their_ranks(Command::new(env::current_exe().unwrap()).envs(stale));
    }
}

#[test]
fn ranks_stay_on_this_machine_in_any_allocation() {
    let allocations = [
        ("SLURM_JOBID", "7"),
        ("SLURM_NODELIST", "other.invalid"),
        ("SLURM_TASKS_PER_NODE", "4"),
        ("PBS_ENVIRONMENT", "PBS_BATCH"),
        ("PBS_JOBID", "7"),
        ("COBALT_JOBID", "7"),
        ("LSB_JOBID", "7"),
        ("LSB_MCPU_HOSTS", "other.invalid 4"),
        ("FLUX_JOB_ID", "7"),
    ];
    assert_mentions(&succeeds(caller("greet").envs(allocations)), TWO_RANKS);
}

#[test]
fn a_named_thread_of_an_ordinary_program_is_refused() {
    for name in ["worker", "main"] {
        let output = fails(&mut caller(name));
        assert_mentions(&output, &["not from a thread that they start"]);
        assert!(!output.contains("rank 0"), "{output}");
    }
}

#[test]
fn a_rank_that_reaches_another_closure_fails() {
    assert_mentions(&fails(&mut caller("diverge")), &["was started for caller::greet"]);
}

#[test]
fn arguments_reach_the_ranks_unchanged() {
    let words = ["a", ":", "echo", "--mca", "x", "y", "-n", "5", "", "it's \"$HOME\" *\n\\", "--"];
    let mut arguments = words.map(OsStr::new).to_vec();
    arguments.extend([OsStr::from_bytes(b"\xff\x81\x88"), OsStr::new("--help")]);
    let dir = tempfile::TempDir::with_prefix("it's a:b ").unwrap();
    succeeds(Command::new("cp").arg(CALLER).arg(dir.path()));
    let mut copy = Command::new(dir.path().join("caller"));
    let output = succeeds(copy.env("HOW", "greet").args(&arguments));
    assert_mentions(&output, &[&format!("rank 1 of 2 has {arguments:?}")]);
}

#[test]
fn a_child_of_a_rank_gets_ranks_of_its_own() {
    assert_mentions(&succeeds(&mut caller("start-a-child")), TWO_RANKS);
}

#[test]
fn a_spawned_copy_runs_the_closure_too() {
    assert_mentions(&succeeds(&mut caller("spawn")), &["spawned 1"]);
}

fn is_running(process: &str) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// `whom` is `-` for the caller's whole group, as when a terminal or a time limit ends it.
fn assert_nothing_outlives(how: &str, signal: &str, whom: &str) {
    let dir = tempfile::tempdir().unwrap();
    let mut command = caller(how);
    command.env("TMPDIR", dir.path()).process_group(0).stdin(Stdio::null());
    // A shell makes a background job ignore SIGINT.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut caller = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut output = BufReader::new(caller.stdout.take().unwrap()).lines();
    let lines: Vec<String> = output.by_ref().take(2).map(Result::unwrap).collect();
    let processes: Vec<&str> =
        lines.iter().flat_map(|line| line.split(' ').skip(1).step_by(2)).collect();
    assert!(processes.len() == 4 && processes.iter().all(|process| is_running(process)));

    let kill = format!("kill -s {signal} -- {whom}{}", caller.id());
    succeeds(Command::new("bash").args(["-c", &kill]));
    assert!(!caller.wait().unwrap().success());
    let start = Instant::now();
    while processes.iter().any(|process| is_running(process))
        || dir.path().read_dir().unwrap().next().is_some()
    {
        assert!(start.elapsed().as_secs() < 60, "`{kill}` left files or some of {processes:?}");
        thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn the_job_ends_with_its_caller() {
    for signal in ["TERM", "INT", "KILL"] {
        assert_nothing_outlives("stay", signal, "");
    }
}

#[test]
fn the_job_ends_with_its_callers_group() {
    for signal in ["INT", "KILL"] {
        assert_nothing_outlives("stay-without-mpi", signal, "-");
    }
}
