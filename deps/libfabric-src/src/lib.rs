//! libfabric with its tcp, shm, verbs and efa providers, built from pinned source.
//!
//! For Slingshot or Omni-Path, name the site's own in `LIBFABRIC_SRC_PREFIX`.

// rustc drops the link flags of a crate that nothing names.
#[cfg(linked_statically)]
extern crate rdma_core_src;

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
