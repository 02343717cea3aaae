//! Open MPI's libraries and tools, without the launcher. Programs depend on `openmpi-src`.
//!
//! This is a crate of its own so that Cargo builds it beside PRRTE, not after it.

// rustc drops the link flags of a crate that nothing names.
#[cfg(linked_statically)]
extern crate hwloc_src;
#[cfg(linked_statically)]
extern crate libevent_src;
#[cfg(all(linked_statically, feature = "ofi"))]
extern crate libfabric_src;
#[cfg(linked_statically)]
extern crate pmix_src;
#[cfg(all(linked_statically, feature = "ucx"))]
extern crate ucx_src;
#[cfg(all(linked_statically, feature = "xpmem"))]
extern crate xpmem_src;

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
