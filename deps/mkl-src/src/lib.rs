//! Intel's MKL as static archives: the host's, or Intel's wheels. With neither, the prefix is empty.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
