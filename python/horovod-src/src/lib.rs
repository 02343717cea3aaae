//! A wheel of Horovod, built by `cargo xtask horovod` for one Python environment.

/// The directory that holds the wheel.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
