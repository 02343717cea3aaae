//! uv and setuptools, so that a user's environment needs neither.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
