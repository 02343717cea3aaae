//! Times three exchanges between two ranks, and prints seconds for each. With an argument, it only
//! starts and stops.

use library::ffi::*;
use std::ptr::null_mut;
use std::time::Instant;

/// The median over batches, which ignores the moments in which the host took a core away.
fn time(name: &str, rank: i32, repeats: u32, mut exchange: impl FnMut()) {
    let mut batches = [0.0; 15];
    for batch in &mut batches {
        unsafe { MPI_Barrier(MPI_COMM_WORLD) };
        let start = Instant::now();
        (0..repeats).for_each(|_| exchange());
        *batch = start.elapsed().as_secs_f64() / f64::from(repeats);
    }
    batches.sort_by(f64::total_cmp);
    if rank == 0 {
        println!("{name}: {}", batches[batches.len() / 2]);
    }
}

fn main() {
    unsafe {
        let (mut rank, world) = (0, MPI_COMM_WORLD);
        MPI_Init(null_mut(), null_mut());
        MPI_Comm_rank(world, &mut rank);
        if std::env::args().len() == 1 {
            let (mut ones, mut sums) = (vec![1f64; 1 << 19], vec![0f64; 1 << 19]);
            let (ones, sums) = (ones.as_mut_ptr().cast(), sums.as_mut_ptr().cast());
            for (name, bytes, repeats) in [("8-byte ping-pong", 8, 10_000), ("4 MiB ping-pong", 4 << 20, 10)] {
                time(name, rank, repeats, || {
                    for sender in [0, 1] {
                        if rank == sender {
                            MPI_Send(ones, bytes, MPI_BYTE, 1 - rank, 0, world);
                        } else {
                            MPI_Recv(sums, bytes, MPI_BYTE, sender, 0, world, MPI_STATUS_IGNORE);
                        }
                    }
                });
            }
            for (name, count, repeats) in [("8-byte all-reduce", 1, 10_000), ("4 MiB all-reduce", 1 << 19, 5)] {
                time(name, rank, repeats, || _ = MPI_Allreduce(ones, sums, count, MPI_DOUBLE, MPI_SUM, world));
            }
        }
        MPI_Finalize();
    }
}
