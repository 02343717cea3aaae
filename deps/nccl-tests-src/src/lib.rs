//! NVIDIA's NCCL benchmarks with MPI, built from pinned source. `cargo xtask nccl-tests` builds this crate.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
