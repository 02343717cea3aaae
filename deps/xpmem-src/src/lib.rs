//! XPMEM's user-space library, built from pinned source. The library is under the LGPL.
//!
//! Without the kernel module, UCX and Open MPI go on without it.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
