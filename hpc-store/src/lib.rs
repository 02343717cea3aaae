//! The two lowest layers of hpc-src's engine, which its commands share with its build scripts.
//!
//! [`source`] turns a pin into a verified, unpacked tree. [`store`] keeps finished prefixes, each
//! with its manifest. Neither knows Cargo or a compiler; `hpc-build` adds those.

pub mod digest;
mod error;
pub mod files;
pub mod process;
pub mod scratch;
pub mod settings;
pub mod source;
pub mod store;
pub mod table;

pub use error::{Context, Error, Result};
