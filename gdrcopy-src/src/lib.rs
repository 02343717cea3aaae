//! GDRCopy's user-space library, built from pinned source and linked dynamically.
//!
//! Without the `gdrdrv` kernel module, `gdr_open` returns null, and UCX and NCCL go on without it.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
