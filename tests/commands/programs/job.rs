//! An rsmpi program that checks what it is sent, and then does what its first argument says.

use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive_into;
use mpi::traits::*;
use std::time::Duration;
use std::{env, fs, process, thread};

fn megabyte(seed: i32) -> Vec<u32> {
    (0..1 << 18).map(|at| at * 31 + seed as u32).collect()
}

fn main() {
    let universe = mpi::initialize().unwrap();
    let world = universe.world();
    let (rank, size) = (world.rank(), world.size());
    let (previous, next) = ((rank + size - 1) % size, (rank + 1) % size);
    let mut received = megabyte(0);
    send_receive_into(
        &megabyte(rank + 1)[..],
        &world.process_at_rank(next),
        &mut received[..],
        &world.process_at_rank(previous),
    );
    assert!(received == megabyte(previous + 1));
    let mut sum = 0;
    world.all_reduce_into(&(rank + 1), &mut sum, SystemOperation::sum());
    assert_eq!(sum, size * (size + 1) / 2);

    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let cores = thread::available_parallelism().unwrap();
    println!("rank {rank} of {size} on {}, with {cores} cores", host.trim());
    let args: Vec<String> = env::args().skip(1).collect();
    match args.first().map(String::as_str) {
        Some("exit") if rank == 1 => {
            drop(universe);
            process::exit(args[1].parse().unwrap());
        }
        Some("maps") if rank == size - 1 => print!("{}", fs::read_to_string("/proc/self/maps").unwrap()),
        Some("echo") => println!("{:?}", &args[1..]),
        Some("wait") => {
            println!("pid {}", process::id());
            loop {
                world.barrier();
                thread::sleep(Duration::from_millis(10));
            }
        }
        _ => {}
    }
}
