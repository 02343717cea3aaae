//! Initialises MPI, and then does what its argument says.

use openmpi_src::ffi::*;
use std::ffi::c_int;
use std::hint::black_box;
use std::ptr::null_mut;

unsafe extern "C" {
    safe fn raise(signal: c_int) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
}

fn descend(depth: u64) -> u64 {
    if black_box(true) { black_box([descend(depth + 1); 64])[0] } else { depth }
}

fn main() {
    let (mut rank, mut size) = (0, 0);
    unsafe {
        MPI_Init(null_mut(), null_mut());
        MPI_Comm_rank(MPI_COMM_WORLD, &mut rank);
        MPI_Comm_size(MPI_COMM_WORLD, &mut size);
    }
    match std::env::args().nth(1).as_deref() {
        Some("rank") => println!("rank {rank} of {size}"),
        Some("overflow") => _ = descend(0),
        Some("hang-up") => {
            // Under `nohup` the signal starts out ignored; any other handler is the libraries' doing.
            const DEFAULT: usize = 0;
            const IGNORE: usize = 1;
            assert!(matches!(unsafe { signal(1, DEFAULT) }, DEFAULT | IGNORE));
            raise(1);
        }
        other => panic!("asked for {other:?}"),
    }
    unsafe { MPI_Finalize() };
}
