//! A checked all-reduce on four ranks, in safe Rust: `cargo run --example sum`.

use mpi::collective::SystemOperation;
use mpi::traits::*;

fn main() {
    openmpi_src::run_on_ranks(4, || {
        let universe = mpi::initialize().expect("MPI starts once in each rank");
        let world = universe.world();
        let (rank, size, mut sum) = (world.rank(), world.size(), 0);
        world.all_reduce_into(&(rank + 1), &mut sum, SystemOperation::sum());
        assert_eq!(sum, size * (size + 1) / 2);
        println!("rank {rank} of {size}: the sum is {sum}");
    });
}
