//! Open MPI over UCX and RDMA, built from pinned source and linked into your program.
//!
//! ```no_run
//! use openmpi_src::{ffi, run_on_ranks};
//! use std::ptr::null_mut;
//!
//! run_on_ranks(4, || unsafe {
//!     ffi::MPI_Init(null_mut(), null_mut());
//!     let mut rank = 0;
//!     ffi::MPI_Comm_rank(ffi::MPI_COMM_WORLD, &mut rank);
//!     println!("hello from rank {rank}");
//!     ffi::MPI_Finalize();
//! });
//! ```

// rustc drops the link flags of a crate that nothing names.
#[cfg(built_from_source)]
extern crate libmpi_src;

pub mod ffi;
mod ranks;
#[cfg(built_from_source)]
mod spawning;

pub use ranks::run_on_ranks;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const ROOT: &str = env!("HPC_SRC_ROOT");

/// The install directory, with `mpicc`, `mpirun` and the other tools in `bin`. For a program that
/// `cargo hpc bundle` has copied, it is the bundle, which has the launcher but no compiler.
pub fn prefix() -> &'static Path {
    static BUNDLE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let program = std::env::current_exe().ok()?;
        let root = program.parent()?.parent()?;
        root.join(".hpc-src-bundle").exists().then(|| root.to_owned())
    });
    BUNDLE.as_deref().unwrap_or(Path::new(ROOT))
}

/// Tells `cargo hpc run`, when it is Cargo's runner, which launcher belongs to this program.
#[used]
#[unsafe(link_section = ".hpc-src.mpi")]
static ROOT_FOR_THE_RUNNER: [u8; ROOT.len()] = *ROOT.as_bytes().first_chunk().unwrap();

/// The launcher that matches the linked library. It may run as root, as in a container.
pub fn mpirun() -> Command {
    let mut mpirun = Command::new(prefix().join("bin/mpirun"));
    mpirun.envs(hpc_host::launch::ALLOW_ROOT);
    mpirun
}
