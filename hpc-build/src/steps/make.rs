//! Running a hand-written Makefile.

use super::step::Step;
use crate::context::Build;
use crate::texts::strings;
use crate::toolchain::Toolchain;
use hpc_store::Result;
use hpc_store::store::Inputs;
use std::path::PathBuf;

/// A step that runs `make` in the source tree, within Cargo's jobs.
///
/// The compilers and flags go in the environment, where a Makefile can add to them.
#[derive(Debug)]
pub struct Make {
    args: Vec<String>,
    run_path: Option<String>,
    programs: Option<String>,
    bytes_per_job: Option<u64>,
}

impl Make {
    /// Runs `make` with these goals and assignments.
    pub fn new(args: impl IntoIterator<Item: ToString>) -> Self {
        Self { args: strings(args).collect(), run_path: None, programs: None, bytes_per_job: None }
    }

    /// A directory of the tree to put first on `PATH`.
    pub fn programs_in(mut self, dir: &str) -> Self {
        self.programs = Some(dir.to_owned());
        self
    }

    /// Says that each compiler takes this much memory, so that fewer run than Cargo would allow.
    pub fn gibibytes_per_job(mut self, gibibytes: u64) -> Self {
        self.bytes_per_job = Some(gibibytes << 30);
        self
    }

    /// Where the results look for libraries, as directories between colons.
    pub fn run_path(mut self, dirs: String) -> Self {
        self.run_path = Some(dirs);
        self
    }
}

impl Step for Make {
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("make", ["make"]).add("make", &self.args);
        inputs.add("run-path", &self.run_path).add("programs-in", &self.programs);
    }

    fn programs(&self, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(vec!["make".into(), toolchain.cxx()?])
    }

    fn run(&self, build: &Build) -> Result {
        let mut make = build.command("make");
        make.args(self.args.iter().map(|arg| build.expand(arg)));
        make.env("CC", &build.toolchain.cc).env("CXX", build.toolchain.cxx()?);
        make.env("PATH", build.program_path(self.programs.iter().map(|dir| build.path(dir))));
        make.env("CFLAGS", build.flags_line()?);
        make.envs(self.run_path.iter().map(|dirs| ("LD_RUN_PATH", dirs)));
        match self.bytes_per_job {
            Some(bytes) => _ = make.arg(format!("-j{}", build.jobs.fixed_count(bytes))),
            None => build.jobs.share_with(&mut make),
        }
        build.phase("make", || build.run(&mut make)).map(drop)
    }
}
