//! The faults that people meet when building, each shown on a fixture library.

mod archives;
mod fixture;
mod git;
mod graph;
mod merging;
mod origins;
mod plain;
mod replacements;
mod server;
mod store;
mod toolchain;
