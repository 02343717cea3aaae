//! The plugin through which NCCL uses libfabric, built from pinned source. NCCL opens it at run time.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
