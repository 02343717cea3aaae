//! Four ranks add up their numbers, and each checks the sum.

use openmpi_src::ffi::*;
use std::ptr::null_mut;

fn main() {
    openmpi_src::run_on_ranks(4, || {
        let (mut rank, mut size, mut sum) = (0, 0, 0);
        // SAFETY: every pointer is to a live `i32`, which is what MPI_INT means.
        unsafe {
            MPI_Init(null_mut(), null_mut());
            MPI_Comm_rank(MPI_COMM_WORLD, &mut rank);
            MPI_Comm_size(MPI_COMM_WORLD, &mut size);
            let mine = rank + 1;
            MPI_Allreduce(
                (&raw const mine).cast(),
                (&raw mut sum).cast(),
                1,
                MPI_INT,
                MPI_SUM,
                MPI_COMM_WORLD,
            );
            MPI_Finalize();
        }
        assert_eq!(sum, size * (size + 1) / 2);
        println!("rank {rank} of {size}: 1 + ... + {size} = {sum}");
    });
}
