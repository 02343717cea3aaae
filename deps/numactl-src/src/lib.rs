//! libnuma from numactl, built from pinned source. The library is under the LGPL.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
