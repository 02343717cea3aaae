//! The frameworks, and the versions of them that are tested.

use super::interpreter::{Distribution, Python};
use anyhow::{Context, Result, bail};

/// TensorFlow allows numpy 2.6, but does not import with it.
pub const NUMPY: &str = "numpy<2.6";

#[derive(Clone, Copy)]
pub enum Framework {
    TensorFlow,
    Torch,
}

impl Framework {
    /// As in features, Horovod's modules and the checks' file names.
    pub fn name(self) -> &'static str {
        match self {
            Self::TensorFlow => "tensorflow",
            Self::Torch => "torch",
        }
    }

    /// Under whichever name it was installed.
    pub fn installed(self, python: &Python) -> Option<(&'static str, &Distribution)> {
        let names: &[&str] = match self {
            Self::TensorFlow => &["tensorflow", "tensorflow-cpu", "tf-nightly", "tf-nightly-cpu"],
            Self::Torch => &["torch"],
        };
        names.iter().find_map(|name| Some((*name, python.packages.get(*name)?)))
    }

    /// What to install: nothing if the user has a version of their own.
    pub fn requirements(self, python: &Python, for_gpu: bool) -> Vec<&'static str> {
        match self {
            _ if self.installed(python).is_some() => Vec::new(),
            Self::Torch => vec!["torch==2.16.0"],
            Self::TensorFlow => {
                let tensorflow =
                    if for_gpu { "tensorflow[and-cuda]==2.22.1" } else { "tensorflow-cpu==2.22.1" };
                let keras =
                    if python.packages.contains_key("keras") { "keras" } else { "keras==3.16.0" };
                vec![tensorflow, keras, NUMPY]
            }
        }
    }

    /// Changes whenever an extension must be built again.
    pub fn identity(self, python: &Python) -> Result<String> {
        let (name, found) =
            self.installed(python).with_context(|| format!("{} is not installed", self.name()))?;
        Ok(format!("{name} {} ({})", found.version, found.binaries))
    }

    pub fn require_gpu_build(self, python: &Python) -> Result<()> {
        match self.installed(python) {
            Some((name, found)) if name.ends_with("-cpu") || found.version.ends_with("+cpu") => {
                bail!(
                    "--nccl needs a build for CUDA, and the installed {name} {} is not",
                    found.version
                )
            }
            _ => Ok(()),
        }
    }
}
