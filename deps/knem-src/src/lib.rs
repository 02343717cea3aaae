//! KNEM's header, from pinned source. Programs talk to the kernel module directly, so there is nothing to link.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
