//! Compiling and linking a graph of C and C++ targets.

mod archive;
mod audit;
mod compile;
mod graph;
mod link;
mod merge;
mod scan;
pub mod stub;
mod tuning;

use crate::context::Build;
use crate::toolchain::Toolchain;
pub use graph::{Exported, Graph, Source, Target};
use hpc_store::Result;
use std::path::PathBuf;
pub use tuning::{Tuning, fits_any};

pub fn programs(toolchain: &Toolchain) -> Vec<PathBuf> {
    ["ar", "nm", "objcopy", "readelf"].map(|name| toolchain.binutil(name)).into()
}

/// Builds `graph` into the staged prefix.
pub fn build(build: &Build, graph: &Graph, tuning: &Tuning) -> Result {
    let objects = build.phase("compile", || compile::compile(build, graph, tuning))?;
    build.phase("link", || link::link(build, graph, &objects))
}
