//! An ordinary program that calls `run_on_ranks` for two ranks, in the way that `HOW` names.

use openmpi_src::{ffi::*, run_on_ranks};
use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::process::{self, Command};
use std::ptr::null_mut;
use std::time::Duration;
use std::{env, thread};

fn with_world(body: impl FnOnce(i32, i32)) {
    let (mut rank, mut size) = (0, 0);
    unsafe {
        MPI_Init(null_mut(), null_mut());
        MPI_Comm_rank(MPI_COMM_WORLD, &mut rank);
        MPI_Comm_size(MPI_COMM_WORLD, &mut size);
        body(rank, size);
        MPI_Finalize();
    }
}

fn greet() {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    with_world(|rank, size| println!("rank {rank} of {size} has {arguments:?}"));
}

fn stay() {
    println!("process {} under {}", process::id(), std::os::unix::process::parent_id());
    thread::sleep(Duration::from_secs(100));
}

/// Starts one more copy of this program, unless this is that copy.
fn spawn() {
    let program = CString::new(env::current_exe().unwrap().into_os_string().into_vec()).unwrap();
    let (world, mut others) = (MPI_COMM_WORLD, MPI_COMM_NULL);
    with_world(|_, size| unsafe {
        MPI_Comm_get_parent(&mut others);
        if others == MPI_COMM_NULL {
            let (program, info) = (program.as_ptr(), MPI_INFO_NULL);
            MPI_Comm_spawn(program, null_mut(), 1, info, 0, world, &mut others, null_mut());
        } else {
            println!("spawned {size}");
        }
        MPI_Comm_disconnect(&mut others);
    });
}

fn main() {
    match env::var("HOW").unwrap().as_str() {
        "greet" => run_on_ranks(2, greet),
        "twice" => (0..2).for_each(|_| run_on_ranks(2, greet)),
        "stay" => run_on_ranks(2, || with_world(|_, _| stay())),
        "stay-without-mpi" => run_on_ranks(2, stay),
        "spawn" => run_on_ranks(2, spawn),
        "start-a-child" => run_on_ranks(1, || {
            let mut child = Command::new(env::current_exe().unwrap());
            with_world(|_, _| assert!(child.env("HOW", "greet").status().unwrap().success()));
        }),
        "diverge" if env::var_os("PMIX_RANK").is_some() => run_on_ranks(2, || ()),
        "diverge" => run_on_ranks(2, greet),
        name => {
            let thread = thread::Builder::new().name(name.into());
            thread.spawn(|| run_on_ranks(2, greet)).unwrap().join().unwrap()
        }
    }
}
