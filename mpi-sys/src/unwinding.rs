//! Ending the job when a rank panics.
//!
//! Destructors make MPI calls that wait for other ranks, which may be waiting for the rank that
//! panicked. The panic may yet be caught, so the job is not ended before it has to be.

use openmpi_src::ffi as raw;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// How long a panicking rank may wait in one call.
const PATIENCE: Duration = Duration::from_secs(5);
/// The exit code of a Rust program that panics.
const PANICKED: c_int = 101;

static FINALIZES_AT_EXIT: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    fn write(descriptor: c_int, bytes: *const u8, length: usize) -> isize;
    safe fn _exit(code: c_int) -> !;
}

/// During a panic in a job of several ranks, this is put off until the process exits, when its exit
/// code shows whether the panic was fatal.
///
/// # Safety
/// As for the C function.
pub unsafe extern "C" fn MPI_Finalize() -> c_int {
    if thread::panicking() && world().is_some_and(|world| world.size > 1) {
        let is_registered = FINALIZES_AT_EXIT.load(Ordering::Relaxed);
        // SAFETY: the handler ignores its argument.
        if is_registered || unsafe { on_exit(finalize_or_abort, null_mut()) } == 0 {
            FINALIZES_AT_EXIT.store(true, Ordering::Relaxed);
            return raw::MPI_SUCCESS as c_int;
        }
    }
    // SAFETY: the caller vouches for the state of MPI.
    limit_wait("MPI_Finalize", || unsafe { raw::MPI_Finalize() })
}

/// # Safety
/// As for the C function.
pub unsafe extern "C" fn MPI_Finalized(flag: *mut c_int) -> c_int {
    // SAFETY: the caller vouches for the pointer.
    unsafe {
        let result = raw::MPI_Finalized(flag);
        if FINALIZES_AT_EXIT.load(Ordering::Relaxed) {
            *flag = 1;
        }
        result
    }
}

extern "C" fn finalize_or_abort(code: c_int, _: *mut c_void) {
    if let Some(world) = world() {
        if code != 0 {
            end_job(world, code, "panicked");
        }
        // SAFETY: MPI is running, and the program has finished with it.
        watch("MPI_Finalize", &|| unsafe { raw::MPI_Finalize() });
    }
}

/// Makes a call. If this thread is panicking and the call does not return soon, ends the job.
#[inline(always)]
pub(crate) fn limit_wait(name: &'static str, call: impl Fn() -> c_int + Copy) -> c_int {
    if thread::panicking() { watch(name, &{ call }) } else { call() }
}

#[cold]
fn watch(name: &'static str, call: &dyn Fn() -> c_int) -> c_int {
    let Some(world) = world() else { return call() };
    let (returned, has_returned) = mpsc::channel::<()>();
    let watcher = thread::Builder::new().spawn(move || {
        if has_returned.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            end_job(world, PANICKED, &format!("panicked, then waited {PATIENCE:?} in {name}"));
        }
    });
    let Ok(watcher) = watcher else { end_job(world, PANICKED, "panicked") };
    let result = call();
    drop(returned);
    _ = watcher.join();
    result
}

fn end_job(World { rank, size }: World, code: c_int, cause: &str) -> ! {
    let message = format!("error: rank {rank} of {size} {cause}, so the whole job ends\n");
    // SAFETY: the bytes are live. Rust's own stream may be captured, or locked by the stuck thread.
    unsafe { write(2, message.as_ptr(), message.len()) };
    // Not every launcher ends a job because one rank has exited.
    if is_running() {
        // SAFETY: it only tells the launcher, and exits.
        unsafe { raw::MPI_Abort(raw::MPI_COMM_WORLD, code) };
    }
    _exit(code)
}

#[derive(Clone, Copy)]
struct World {
    rank: c_int,
    size: c_int,
}

fn world() -> Option<World> {
    let mut world = World { rank: 0, size: 0 };
    // SAFETY: MPI is running, and the pointers are to live integers.
    is_running().then(|| unsafe {
        raw::PMPI_Comm_rank(raw::MPI_COMM_WORLD, &mut world.rank);
        raw::PMPI_Comm_size(raw::MPI_COMM_WORLD, &mut world.size);
        world
    })
}

fn is_running() -> bool {
    let (mut initialized, mut finalized) = (0, 0);
    // SAFETY: any thread may call these at any time.
    unsafe {
        raw::PMPI_Initialized(&mut initialized);
        raw::PMPI_Finalized(&mut finalized);
    }
    initialized != 0 && finalized == 0
}
