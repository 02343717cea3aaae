//! Running one of upstream's own scripts.

use super::step::Step;
use crate::context::Build;
use crate::texts::strings;
use crate::toolchain::Toolchain;
use hpc_store::Result;
use hpc_store::store::Inputs;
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
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("run", [&self.program]).add("run", &self.args);
    }

    fn programs(&self, _: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(vec![self.program.clone().into()])
    }

    fn run(&self, build: &Build) -> Result {
        let args = self.args.iter().map(|arg| build.expand(arg));
        build.phase("generate", || build.run(build.command(&self.program).args(args))).map(drop)
    }
}
