//! Kitware's build of CMake, for the recipes that cannot do without.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
