//! libnl and libnl-route, built from pinned source. The libraries are under the LGPL.
//!
//! libnl-route has links, addresses, neighbours, routes and rules, and no traffic-control modules.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
