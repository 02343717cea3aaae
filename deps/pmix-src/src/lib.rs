//! PMIx, built from pinned source. Ranks find each other through it.

// rustc drops the link flags of a crate that nothing names.
#[cfg(linked_statically)]
extern crate hwloc_src;
#[cfg(linked_statically)]
extern crate libevent_src;
#[cfg(linked_statically)]
extern crate zlib_src;

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
