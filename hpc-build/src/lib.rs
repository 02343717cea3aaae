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
//! pin -> verified archive -> patched tree -> steps -> checked prefix with its manifest -> link metadata
//! ```
//!
//! `hpc-store` has the first two parts of that path, and the store.

// Each of these imports only those above it.

mod notices;

mod progress;

mod log;

mod texts;

mod toolchain;

mod tool;

mod linkage;

mod prefix;

mod audited;

mod context;

mod native;

mod steps;

mod bindings;

mod check;

mod recipe;

mod builder;

mod script;

pub use audited::AUDITED;
pub use bindings::{Bindings, c_assertions};
pub use builder::obtain_tool;
pub use context::{Build, Language};
pub use hpc_store::settings::{path as path_setting, text as setting};
pub use hpc_store::store::{Inputs, Loader};
pub use hpc_store::{Context, Error, Result, bail, files};
pub use native::Tuning;
pub use notices::warn;
pub use prefix::Prefix;
pub use progress::PROGRESS;
pub use recipe::Recipe;
pub use script::{feature, run};
pub use steps::{Autotools, CBuild, CMake, CTarget, Files, Kernels, Make, Run, Step, Wheel};
pub use tool::Tool;
pub use toolchain::{Toolchain, cuda};
