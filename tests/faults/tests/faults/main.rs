//! The faults that people meet when building, each shown on a fixture library.

mod archives;
mod fixture;
mod git;
mod origins;
mod replacements;
mod server;
mod store;
mod toolchain;
