//! Building a Python wheel with compiled extensions.

use super::step::Step;
use crate::context::Build;
use crate::prefix::Prefix;
use crate::tool::Tool;
use crate::toolchain::Toolchain;
use hpc_store::store::Inputs;
use hpc_store::{Context, Result, files, settings};
use std::path::{Path, PathBuf};

/// A file that includes a framework's headers takes this much to compile.
const BYTES_PER_JOB: u64 = 2 << 30;

/// Older C++ counts on other headers to bring these along, which from GCC 13 they do not.
const FORGOTTEN_HEADERS: &str = "-include cstdint -include stdexcept";

/// A step that builds the source tree's wheel into the prefix, against the packages of a virtual
/// environment. Nothing is installed there.
pub struct Wheel {
    tools: Vec<Tool>,
    environment: PathBuf,
    identity: String,
    variables: Vec<(String, String)>,
}

impl Wheel {
    /// The setting that names the virtual environment.
    pub const ENVIRONMENT: &str = "HPC_SRC_VENV";
    /// The setting that stands for it in the key: its Python's ABI and its frameworks' builds.
    pub const IDENTITY: &str = "HPC_SRC_VENV_IDENTITY";

    /// A build for the environment that the two settings describe.
    pub fn new() -> Result<Self> {
        let unset = "`cargo xtask` builds this crate, for one Python environment at a time";
        Ok(Self {
            tools: vec![Tool::Python],
            environment: settings::path(Self::ENVIRONMENT)?.context(unset)?,
            identity: settings::text(Self::IDENTITY)?.context(unset)?,
            variables: Vec::new(),
        })
    }

    /// Where an environment keeps its own copy of the MPI in `prefix`, below `site-packages`.
    pub fn stack_dir(prefix: &Path) -> String {
        format!("hpc-src/{}", files::name(prefix))
    }

    /// Puts a tool on the build's `PATH`.
    pub fn needs(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Sets a variable for the build.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.to_owned(), value.to_string()));
        self
    }

    /// Links extensions that lie two directories below `site-packages` to the environment's copy of
    /// `mpi`, or to a site's install where it is. What they take from archives stays private.
    pub fn link(self, mpi: &Prefix, other_flags: &str) -> Self {
        let run_path = match hpc_store::store::is_entry(mpi.root()) {
            true => format!("$ORIGIN/../../{}/lib", Self::stack_dir(mpi.root())),
            false => mpi.lib().display().to_string(),
        };
        let private = "-Wl,--as-needed,--disable-new-dtags,--exclude-libs,ALL";
        self.env("LDFLAGS", format!("{private} -Wl,-rpath,{run_path} {other_flags}"))
    }
}

impl Step for Wheel {
    fn describe(&self, inputs: &mut Inputs) {
        // Not the environment's path, so that environments with the same packages share a wheel.
        inputs
            .add("wheel-for", [&self.identity])
            .add("uv", Tool::Python.pin().map(|pin| pin.version));
        inputs
            .add("variables", self.variables.iter().map(|(name, value)| format!("{name}={value}")));
    }

    fn programs(&self, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(vec!["make".into(), toolchain.cxx()?])
    }

    fn tools(&self, _: &Path) -> Vec<Tool> {
        self.tools.clone()
    }

    fn run(&self, build: &Build) -> Result {
        // Build scripts split the frameworks' paths at spaces, so they see the environment by a link.
        let environment = build.scratch.join("venv");
        files::symlink(&self.environment, &environment)?;
        // A checkout's own objects would look newer than its backdated sources.
        files::remove(&build.tree.join("build"))?;

        let tools = build.tool(Tool::Python)?;
        let mut uv = build.command(tools.join("bin/uv"));
        uv.args(["build", "--wheel", "--no-build-isolation", "--offline", "--no-config"]);
        uv.args(["--no-cache", "--python"]).arg(environment.join("bin/python"));
        uv.arg("--out-dir").arg(&build.stage).env("PYTHONPATH", tools.join("python"));
        // These take the place of the compiler and flags that Python itself was built with.
        let (cxx, flags) = (build.toolchain.cxx()?, build.flags_line()?);
        let linker = format!("{} -shared", cxx.display());
        uv.env("CC", &build.toolchain.cc).env("CXX", &cxx);
        uv.env("LDSHARED", &linker).env("LDCXXSHARED", &linker);
        uv.env("CFLAGS", format!("{flags} -DNDEBUG"));
        uv.env("CXXFLAGS", format!("{flags} -DNDEBUG {FORGOTTEN_HEADERS}"));
        uv.env("NVCC_PREPEND_FLAGS", FORGOTTEN_HEADERS);
        // Python closes the jobserver's descriptors in its children.
        uv.env("MAKEFLAGS", format!("-j{}", build.jobs.fixed_count(BYTES_PER_JOB)));
        uv.envs(self.variables.iter().map(|(name, value)| (name, build.expand(value))));
        build.phase("compile", || build.run(&mut uv)).map(drop)
    }
}
