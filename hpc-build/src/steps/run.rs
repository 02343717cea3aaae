//! Running one of upstream's own scripts.

use super::Step;
use crate::error::Result;
use crate::recipe::strings;
use crate::site::Site;
use crate::toolchain::Toolchain;
use std::path::PathBuf;

/// A step that runs a program in the source tree.
#[derive(Debug)]
pub struct Run {
    program: String,
    args: Vec<String>,
}

impl Run {
    /// Runs a shell script with `args`.
    pub fn script(text: &str, args: impl IntoIterator<Item: ToString>) -> Self {
        Self::new("sh", strings(["-c", text, "script"]).chain(strings(args)))
    }

    /// Runs `program`, found on `PATH`, with `args`.
    pub fn new(program: &str, args: impl IntoIterator<Item: ToString>) -> Self {
        Self { program: program.to_owned(), args: strings(args).collect() }
    }
}

impl Step for Run {
    fn programs(&self, _: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(vec![self.program.clone().into()])
    }

    fn run(&self, site: &Site) -> Result {
        let args = self.args.iter().map(|arg| site.expand(arg));
        site.phase("generate", || site.log.run(site.command(&self.program).args(args))).map(drop)
    }
}
