//! Running a closure on several local ranks, by starting this program again under `mpirun`.

mod harness;
mod job;
mod rank;
mod scratch;
mod variables;

use crate::ffi;
use rank::Rank;
use std::cell::Cell;
use std::ffi::OsString;
use std::panic::Location;
use std::{any, env, thread};

/// Runs `body` on `ranks` processes of this machine, and returns when all have finished.
///
/// Call it from `main` or from a `#[test]`, on the thread that runs that function. `body`
/// initialises and finalises MPI itself. There may be more ranks than cores. If the caller is
/// killed, the ranks end too.
///
/// Each rank is this program started afresh. It repeats the code before this call, skips earlier
/// calls of this function, runs `body` and exits; code after the call runs only in the caller.
///
/// If a launcher started an ordinary program, it is a rank already, and `body` simply runs here.
/// A test always gets a job of its own, with the number of ranks that it asks for.
///
/// # Panics
/// If any thread of any rank panics, with that rank's message, or if a rank ends in any other way
/// than by returning from `body`. Also if it is called from another thread, or from `body`.
#[track_caller]
pub fn run_on_ranks(ranks: usize, body: impl FnOnce()) {
    thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });
    assert!(ranks > 0, "run_on_ranks needs at least one rank");
    let call = Call {
        number: CALLS.replace(CALLS.get() + 1),
        site: format!("{} at {}", any::type_name_of_val(&body), Location::caller()),
    };
    if let Some(rank) = Rank::of_this_process() {
        assert!(!rank::is_running_its_closure(), "calls of run_on_ranks cannot be nested");
        Origin::of_this_thread();
        rank.reach(&call, body);
    } else if variables::name_a_live_launcher() && !rank::is_ancestor() && !harness::is_test() {
        assert!(
            !mpi_has_ended(),
            "a launcher started this program, so run_on_ranks runs its closure in this process, \
             where MPI has ended and cannot start again. Start the program without a launcher"
        );
        body();
    } else if let Err(failure) = job::run(ranks, &call, &Origin::of_this_thread()) {
        panic!("{failure}");
    }
}

/// One call of [`run_on_ranks`], as both the caller and its ranks see it.
struct Call {
    /// How many calls its thread has made before.
    number: usize,
    /// The closure's name and the place of the call.
    site: String,
}

/// The function that a rank must run to reach a call.
enum Origin {
    Main,
    Test(String),
}

impl Origin {
    #[track_caller]
    fn of_this_thread() -> Self {
        match thread::current().name() {
            _ if harness::is_main_thread() => Self::Main,
            // The harness names each test's thread after the test.
            Some(test) if harness::is_linked() => Self::Test(test.into()),
            _ => panic!(
                "call run_on_ranks from `main` or a #[test], not from a thread that they start. \
                 A harness such as libtest-mimic needs --test-threads=1"
            ),
        }
    }

    fn arguments(&self) -> Vec<OsString> {
        match self {
            Self::Main => env::args_os().skip(1).collect(),
            Self::Test(name) => {
                [name, "--exact", "--include-ignored", "--nocapture", "--quiet", "--test-threads=1"]
                    .map(OsString::from)
                    .into()
            }
        }
    }
}

fn mpi_has_ended() -> bool {
    let mut finalized = 0;
    // SAFETY: any thread may call it at any time.
    unsafe { ffi::PMPI_Finalized(&mut finalized) };
    finalized != 0
}
