//! GNU m4, a build tool. Debian's archive of libfabric has no `configure`, and this helps to make one.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
