//! The kinds of step that a recipe is made of.

mod autotools;
mod c_build;
mod kernels;
mod make;
mod place;
mod run;
mod wheel;

use crate::error::Result;
use crate::site::Site;
use crate::toolchain::Toolchain;
pub use autotools::Autotools;
pub use c_build::{CBuild, CTarget};
pub use kernels::Kernels;
pub use make::Make;
pub use place::Files;
pub use run::Run;
use std::path::PathBuf;
pub use wheel::Wheel;

/// One step. Its `Debug` form goes into the store key, so that must show all that it will do.
pub trait Step: std::fmt::Debug {
    /// The host programs that it needs; all are looked for before any work starts.
    fn programs(&self, _: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    fn run(&self, site: &Site) -> Result;
}
