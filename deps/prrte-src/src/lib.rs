//! PRRTE, the launcher behind `mpirun`, built from pinned source. It has programs and nothing to link.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
