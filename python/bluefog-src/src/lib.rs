//! A wheel of BlueFog, built by `cargo xtask bluefog` for one Python environment.

/// The directory that holds the wheel.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
