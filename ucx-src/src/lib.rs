//! UCX, built from pinned source: shared memory, CMA and TCP, and with `verbs` also InfiniBand and RoCE.

// rustc drops the link flags of a crate that nothing names.
#[cfg(all(linked_statically, feature = "verbs"))]
extern crate rdma_core_src;
#[cfg(all(linked_statically, feature = "xpmem"))]
extern crate xpmem_src;

#[cfg(has_ffi)]
pub mod ffi;

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
