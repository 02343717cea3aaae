//! The last rank panics in the way that the argument names, while the others never help it.

use mpi::environment::Universe;
use mpi::request::{CancelGuard, WaitGuard, scope};
use mpi::topology::{InterCommunicator, SimpleCommunicator};
use mpi::{Threading, ffi, traits::*};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;
use std::{env, process, thread};

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)()
    }
}

fn start() -> (Universe, SimpleCommunicator) {
    let (universe, _) = mpi::initialize_with_threading(Threading::Serialized).unwrap();
    (universe, SimpleCommunicator::world())
}

/// Only the last rank returns. The others sleep, since waiting in MPI would take a core.
fn leave_last_rank_alone() {
    let world = SimpleCommunicator::world();
    if world.rank() + 1 < world.size() {
        thread::sleep(Duration::MAX);
    }
}

fn fail() {
    leave_last_rank_alone();
    panic!("a bug on one rank");
}

fn main() {
    let how = env::args().nth(1).unwrap();
    match how.as_str() {
        "on-the-thread-of-mpi" => return thread::spawn(|| run("plain")).join().unwrap(),
        "turned-into-an-exit-code" => process::exit(catch_unwind(|| run("plain")).map_or(7, |_| 0)),
        "caught-outside-mpi" => {
            let on_every_rank = thread::spawn(|| {
                let _mpi = start();
                panic!("expected")
            });
            assert!(on_every_rank.join().is_err() && mpi::is_finalized());
        }
        _ => run(&how),
    }
    println!("carried on");
}

fn run(how: &str) {
    let (mut universe, world) = start();
    let (first, last) = (world.process_at_rank(0), world.process_at_rank(world.size() - 1));
    let mut number = 0;
    match how {
        "plain" => fail(),
        "while-others-receive" if !last.is_self() => _ = last.receive::<i32>(),
        "while-others-receive" => fail(),
        "resumed" => resume_unwind(thread::spawn(fail).join().unwrap_err()),
        "in-a-scoped-thread" => thread::scope(|threads| _ = threads.spawn(fail)),
        "with-communicators" => {
            let _copies = (world.duplicate(), world.split_shared(0));
            fail()
        }
        "with-a-cancel-guard" => scope(|scope| {
            let _guard = CancelGuard::from(first.immediate_receive_into(scope, &mut number));
            fail()
        }),
        "with-a-request" => {
            let _request = first.immediate_receive::<i32>();
            fail()
        }
        "with-a-wait-guard" => scope(|scope| {
            let _guard = WaitGuard::from(first.immediate_receive_into(scope, &mut number));
            fail()
        }),
        "with-a-buffered-send" => {
            leave_last_rank_alone();
            universe.set_buffer_size(1 << 21);
            first.buffered_send(&vec![0u8; 1 << 20][..]);
            fail()
        }
        "with-an-intercommunicator" => unsafe {
            let (alone, mut both) = (ffi::RSMPI_COMM_SELF, ffi::RSMPI_COMM_NULL);
            ffi::MPI_Intercomm_create(alone, 0, world.as_raw(), 1 - world.rank(), 0, &mut both);
            let _both = InterCommunicator::from_raw(both);
            fail()
        },
        "with-a-window" => unsafe {
            let (mut base, mut window) = (0usize, ffi::RSMPI_WIN_NULL);
            let (info, base) = (ffi::RSMPI_INFO_NULL, (&raw mut base).cast());
            ffi::MPI_Win_allocate(8, 1, info, world.as_raw(), base, &mut window);
            let _free = OnDrop(|| _ = ffi::MPI_Win_free(&mut window));
            fail()
        },
        "with-a-collective" => {
            let _broadcast = OnDrop(|| first.broadcast_into(&mut number));
            fail()
        }
        "caught-inside-mpi" if first.is_self() => {
            last.receive::<i32>();
            last.send(&42);
        }
        "caught-inside-mpi" => {
            let caught = catch_unwind(AssertUnwindSafe(|| {
                scope(|scope| {
                    let _guard = WaitGuard::from(first.immediate_receive_into(scope, &mut number));
                    let _ask = OnDrop(|| first.send(&0));
                    panic!("expected")
                })
            }));
            assert!(caught.is_err() && number == 42);
        }
        other => unreachable!("no case {other}"),
    }
}
