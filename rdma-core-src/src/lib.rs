//! libibverbs, librdmacm and every verbs provider of rdma-core, built from pinned source.

// rustc drops the link flags of a crate that nothing names.
#[cfg(linked_statically)]
extern crate libnl_src;

#[cfg(has_ffi)]
pub mod ffi;

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
