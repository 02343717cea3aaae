//! Building a CMake project, with the engine's own CMake.

use super::child;
use super::step::Step;
use crate::context::Build;
use crate::texts::strings;
use crate::tool::Tool;
use crate::toolchain::Toolchain;
use hpc_store::store::Inputs;
use hpc_store::{Result, files};
use std::path::{Path, PathBuf};

/// A step that configures, builds and installs a CMake project, as a release with shared
/// libraries in `lib`. The recipe must say [`shared_only`](crate::Recipe::shared_only).
#[derive(Default, Clone)]
pub struct CMake {
    definitions: Vec<String>,
    target: Option<String>,
    variables: Vec<(String, String)>,
    bytes_per_job: Option<u64>,
}

impl CMake {
    /// Where it builds, from the source tree.
    pub const BUILD_DIR: &str = "hpc-src/build";

    /// A build with upstream's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets cache variables, each given as `NAME=value`.
    pub fn define(mut self, definitions: impl IntoIterator<Item: ToString>) -> Self {
        self.definitions.extend(strings(definitions));
        self
    }

    /// Builds this target in place of `install`. With `help`, the step only configures.
    pub fn target(mut self, target: &str) -> Self {
        self.target = Some(target.to_owned());
        self
    }

    /// Sets a variable for CMake and all that it runs.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.to_owned(), value.to_string()));
        self
    }

    /// Says that each compiler takes this much memory, so that fewer run than Cargo would allow.
    pub fn gibibytes_per_job(mut self, gibibytes: u64) -> Self {
        self.bytes_per_job = Some(gibibytes << 30);
        self
    }

    fn defaults(build: &Build) -> Result<Vec<String>> {
        let flags = build.flags_line()?;
        let linking = build.library_flags().join(" ");
        let mut definitions = vec![
            format!("CMAKE_INSTALL_PREFIX={}", build.prefix.display()),
            "CMAKE_INSTALL_LIBDIR=lib".to_owned(),
            "CMAKE_INSTALL_RPATH=$ORIGIN;$ORIGIN/../lib;$ORIGIN/..".to_owned(),
            "BUILD_SHARED_LIBS=ON".to_owned(),
        ];
        definitions.extend(["C", "CXX", "ASM"].map(|it| format!("CMAKE_{it}_FLAGS={flags}")));
        let kinds = ["EXE", "SHARED", "MODULE"];
        definitions.extend(kinds.map(|it| format!("CMAKE_{it}_LINKER_FLAGS={linking}")));
        Ok(definitions)
    }
}

impl Step for CMake {
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("cmake", Tool::CMake.pin().map(|pin| pin.version));
        inputs.add("define", &self.definitions).add("target", &self.target);
        inputs
            .add("variables", self.variables.iter().map(|(name, value)| format!("{name}={value}")));
    }

    fn programs(&self, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(vec!["make".into(), toolchain.cxx()?])
    }

    fn tools(&self, _: &Path) -> Vec<Tool> {
        vec![Tool::CMake]
    }

    fn run(&self, build: &Build) -> Result {
        let mut cmake = child::command(build, child::CMAKE)?;
        cmake.arg(build.tree.join(Self::BUILD_DIR.trim_end_matches("/build")));
        cmake.arg(self.target.as_deref().unwrap_or("install")).args(Self::defaults(build)?);
        cmake.args(self.definitions.iter().map(|definition| build.expand(definition)));
        let roots = Vec::from_iter(build.dependencies.iter().map(|it| it.root().to_owned()));
        cmake.env("CMAKE_PREFIX_PATH", files::search_path(&roots)).env("DESTDIR", build.destdir);
        cmake.envs(self.variables.iter().map(|(name, value)| (name, build.expand(value))));
        match self.bytes_per_job {
            Some(bytes) => _ = cmake.env("NUM_JOBS", build.jobs.fixed_count(bytes).to_string()),
            None => build.jobs.share_with(&mut cmake),
        }
        child::run(build, "cmake", &mut cmake)
    }
}
