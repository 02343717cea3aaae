//! The engine that every `*-src` crate's build script calls.
//!
//! A crate holds a `pin.toml`, optional `patches/`, and a `build.rs` that describes a [`Recipe`]:
//!
//! ```no_run
//! use hpc_build::Autotools;
//!
//! hpc_build::run(|recipe| {
//!     recipe.step(Autotools::new().args(["--disable-tests"]));
//!     recipe.link(["example"]).expect_files(["include/example.h"]);
//!     Ok(())
//! });
//! ```
//!
//! The engine knows no library by name. It takes each one along the same path:
//!
//! ```text
//! pin -> verified archive -> patched tree -> steps -> checked prefix in the store -> link metadata
//! ```

mod builder;
mod cargo;
mod check;
pub mod cuda;
pub mod digest;
mod driver;
mod env;
mod error;
mod ffi;
mod files;
mod jobs;
mod linkage;
mod log;
mod native;
mod prefix;
mod progress;
mod recipe;
mod site;
pub mod source;
mod steps;
pub mod store;
mod toolchain;

pub use cargo::warn;
pub use driver::run;
pub use env::{feature, path as path_setting, text as setting};
pub use error::{Error, Result};
pub use ffi::{Bindings, c_assertions};
pub use native::Tuning;
pub use prefix::Prefix;
pub use progress::PROGRESS;
pub use recipe::Recipe;
pub use steps::{Autotools, CBuild, CTarget, Files, Kernels, Make, Run, Wheel};
pub use toolchain::cxx_compiler;
