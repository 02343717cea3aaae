//! Choosing a Python, and what is known about it.

use super::UNFINISHED;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// An interpreter, as `python/describe.py` reports it.
#[derive(Deserialize)]
pub struct Python {
    version: (u32, u32),
    /// Such as `cpython-312-x86_64-linux-gnu`.
    pub abi: String,
    include: PathBuf,
    pub is_venv: bool,
    pub prefix: PathBuf,
    /// The interpreter that the environment was made from.
    pub base: PathBuf,
    /// Where packages are installed.
    pub site: PathBuf,
    /// Where they are found.
    pub search_path: Vec<PathBuf>,
    /// By normalised name. Outside a virtual environment there are none, since we will make one.
    pub packages: BTreeMap<String, Distribution>,
}

#[derive(Deserialize)]
pub struct Distribution {
    pub version: String,
    /// The file that it was installed from, if not from an index.
    pub url: String,
    /// For a framework, a digest of its compiled files.
    pub binaries: String,
}

impl Distribution {
    pub fn is_from_the_store(&self, name: &str) -> bool {
        self.url.starts_with("file://") && self.url.contains(&format!("/store/{name}-"))
    }
}

impl Python {
    pub fn describe(program: &Path) -> Result<Self> {
        let (sh, script) = (Shell::new()?, include_str!("../../../python/describe.py"));
        // Isolated, so that the description does not depend on this shell's PYTHONPATH.
        let output = cmd!(sh, "{program} -I -").stdin(script).ignore_status().output()?;
        serde_json::from_slice(&output.stdout).with_context(|| {
            let said = String::from_utf8_lossy(&output.stderr);
            let said = said.lines().last().unwrap_or_default();
            format!(
                "{} is not Python 3.9 or later; name one with --python. {said}",
                program.display()
            )
        })
    }

    /// The environment to update, or else the interpreter to make one from. `home` is where an
    /// earlier run in `dir` left its environment.
    pub fn choose(named: Option<&Path>, dir: &Path, home: &Path) -> Result<Self> {
        let is_venv =
            |dir: &Path| dir.join("pyvenv.cfg").exists() && !dir.join(UNFINISHED).exists();
        let in_dir = [home, dir].into_iter().find(|dir| is_venv(dir));
        let is_free = !home.exists() || home.join(UNFINISHED).exists();
        ensure!(is_venv(home) || is_free, "{} is in the way", home.display());
        let existing =
            in_dir.map(|venv| Self::describe(&real_home(venv).join("bin/python"))).transpose()?;
        let Some(named) = named else {
            return existing.map_or_else(Self::default_python, Ok);
        };
        let program = if named.is_dir() { named.join("bin/python") } else { named.to_owned() };
        let named = Self::describe(&program)?;
        let Some(existing) = existing else { return Ok(named) };
        let is_same = if named.is_venv {
            fs_err::canonicalize(&named.prefix)? == fs_err::canonicalize(&existing.prefix)?
        } else {
            named.abi == existing.abi
        };
        match () {
            () if is_same => Ok(existing),
            () if named.is_venv && home.is_symlink() => Ok(named),
            () => bail!(
                "{} has an environment already, with Python {}.{}, and --python names another. \
                 Choose another --dir.",
                dir.display(),
                existing.version.0,
                existing.version.1
            ),
        }
    }

    /// An active environment counts as given, unless it is only active from another run's env file.
    fn default_python() -> Result<Self> {
        let python = Self::describe(Path::new("python3"))?;
        let is_ours =
            ["horovod-venv", "bluefog-venv"].iter().any(|name| python.prefix.ends_with(name));
        if is_ours { Self::describe(&python.base) } else { Ok(python) }
    }

    /// Fails now for what would otherwise fail after the downloads and the stack's build.
    pub fn require_buildable(&self) -> Result<()> {
        let (base, include) = (self.base.display(), &self.include);
        ensure!(
            self.version >= (3, 9) && self.abi.starts_with("cpython"),
            "{base} is not CPython 3.9 or later"
        );
        ensure!(
            include.join("Python.h").exists(),
            "{base} has no Python.h. Install its development package, or name another with --python."
        );
        let (sh, cxx) = (
            Shell::new()?,
            hpc_build::Toolchain::detect(false).and_then(|toolchain| toolchain.cxx())?,
        );
        let probe =
            cmd!(sh, "{cxx} -std=c++20 -fsyntax-only -xc++ -").stdin("#include <concepts>\n");
        probe.quiet().ignore_stderr().run().ok().with_context(|| {
            format!("{} cannot compile C++20. Set CC and CXX to GCC 10 or later.", cxx.display())
        })
    }

    pub fn executable(&self) -> PathBuf {
        self.prefix.join("bin/python")
    }

    /// The compiled modules in a directory below `site-packages`.
    pub fn extensions(&self, dir: &str) -> impl Iterator<Item = PathBuf> + use<> {
        let files = std::fs::read_dir(self.site.join(dir)).into_iter().flatten().flatten();
        files.map(|file| file.path()).filter(|file| file.extension().is_some_and(|end| end == "so"))
    }

    pub fn has_extension(&self, dir: &str) -> bool {
        self.extensions(dir).next().is_some()
    }
}

/// The user's environment under its own path, which its scripts and our env file then share.
fn real_home(venv: &Path) -> PathBuf {
    venv.read_link().unwrap_or_else(|_| venv.to_owned())
}
