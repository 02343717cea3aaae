//! What every step has.

use crate::context::Build;
use crate::tool::Tool;
use crate::toolchain::Toolchain;
use hpc_store::Result;
use hpc_store::store::Inputs;
use std::path::{Path, PathBuf};

/// One part of a build. A recipe may bring its own:
///
/// ```
/// use hpc_build::{Build, Inputs, Result, Step};
///
/// struct Generate(&'static str);
///
/// impl Step for Generate {
///     fn describe(&self, inputs: &mut Inputs) {
///         inputs.add("generate", [self.0]);
///     }
///
///     fn run(&self, build: &Build) -> Result {
///         let mut perl = build.command("perl");
///         build.phase("generate", || build.run(perl.arg(self.0))).map(drop)
///     }
/// }
/// ```
pub trait Step {
    /// Adds all that decides what it makes. The store's key is a digest of this, so a step that
    /// does something new must also say something new, or it will not run again. What
    /// is nested under `fast` does not count for the plain build.
    fn describe(&self, inputs: &mut Inputs);

    /// The host's programs that it needs. All are looked for before any work starts.
    fn programs(&self, _: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// The engine's tools that it needs for this source tree. They come first on its `PATH`.
    fn tools(&self, _tree: &Path) -> Vec<Tool> {
        Vec::new()
    }

    /// Does the work.
    fn run(&self, build: &Build) -> Result;
}
