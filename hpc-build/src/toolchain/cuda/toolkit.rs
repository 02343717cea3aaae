//! Finding the host's CUDA toolkit, and asking its compiler about itself.

use crate::toolchain::environment::clean_command;
use hpc_store::process::capture;
use hpc_store::{Context, Result, bail, settings};
use std::path::{Path, PathBuf};

/// Where headers and libraries are in the standard, wheel, conda and Debian layouts.
const LAYOUTS: [(&str, &str); 5] = [
    ("include", "lib64"),
    ("targets/x86_64-linux/include", "targets/x86_64-linux/lib"),
    ("targets/sbsa-linux/include", "targets/sbsa-linux/lib"),
    ("include", "lib"),
    ("include", "lib/x86_64-linux-gnu"),
];

/// A toolkit on this machine.
#[derive(Debug)]
pub struct Installed {
    /// The directory that has `bin/nvcc`.
    pub root: PathBuf,
    /// Its headers, relative to `root`.
    pub include: &'static str,
    /// Its libraries, relative to `root`.
    pub lib: &'static str,
}

impl Installed {
    /// From `CUDA_HOME`, `CUDA_PATH`, `nvcc` on `PATH`, or the usual places, in that order.
    pub fn find() -> Result<Option<Self>> {
        for variable in ["CUDA_HOME", "CUDA_PATH"] {
            if let Some(root) = settings::path(variable)? {
                return Self::at(&root)
                    .context(format_args!("{variable}={}", root.display()))
                    .map(Some);
            }
        }
        let mut compilers = ["nvcc", "/usr/local/cuda/bin/nvcc", "/opt/cuda/bin/nvcc"]
            .into_iter()
            .flat_map(settings::programs);
        let Some(nvcc) = compilers.next() else { return Ok(None) };
        let beside = |nvcc: &Path| Self::at(nvcc.ancestors().nth(2).unwrap_or(nvcc));
        let found = beside(&nvcc.canonicalize().cannot("read", &nvcc)?).or_else(|_| beside(&nvcc));
        found
            .context(format_args!(
                "{} is not part of a whole toolkit; set CUDA_HOME to one",
                nvcc.display()
            ))
            .map(Some)
    }

    fn at(root: &Path) -> Result<Self> {
        let nvcc = root.join("bin/nvcc");
        if !nvcc.is_file() {
            bail!("it has no bin/nvcc");
        }
        settings::consult(&nvcc);
        let is_whole = |(include, lib): &(&str, &str)| {
            root.join(include).join("cuda_runtime.h").is_file()
                && root.join(lib).join("libcudart_static.a").is_file()
        };
        let (include, lib) = LAYOUTS
            .into_iter()
            .find(is_whole)
            .context("it lacks cuda_runtime.h or libcudart_static.a")?;
        Ok(Self { root: root.canonicalize().cannot("read", root)?, include, lib })
    }
}

/// A CUDA compiler.
pub struct Nvcc {
    path: PathBuf,
    /// Such as `13.0.88`.
    pub release: String,
    /// Major and minor version.
    pub version: (u32, u32),
}

impl Nvcc {
    /// The compiler of the toolkit at `root`.
    pub fn of(root: &Path) -> Result<Self> {
        let path = root.join("bin/nvcc");
        let banner = capture(clean_command(&path).arg("--version"))?;
        let release = banner
            .split_once(", V")
            .and_then(|(_, rest)| rest.split_whitespace().next())
            .unwrap_or_default();
        let mut numbers = release.split('.').filter_map(|number| number.parse().ok());
        let version =
            numbers.next().zip(numbers.next()).context("`nvcc --version` names no release")?;
        Ok(Self { release: release.to_owned(), version, path })
    }

    /// The compute capabilities that it can compile for, such as 90.
    pub(super) fn capabilities(&self) -> Result<Vec<u32>> {
        let listing = capture(clean_command(&self.path).arg("--list-gpu-code"))?;
        Ok(listing
            .lines()
            .filter_map(|line| line.trim().strip_prefix("sm_")?.parse().ok())
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hpc_store::files;

    #[test]
    fn each_layout_is_recognised_and_a_partial_one_is_not() {
        for (include, lib) in LAYOUTS {
            let root = tempfile::tempdir().unwrap();
            for file in [
                "bin/nvcc",
                &format!("{include}/cuda_runtime.h"),
                &format!("{lib}/libcudart_static.a"),
            ] {
                assert!(Installed::at(root.path()).is_err());
                files::write(&root.path().join(file), "").unwrap();
            }
            let found = Installed::at(root.path()).unwrap();
            assert_eq!((found.include, found.lib), (include, lib));
        }
    }
}
