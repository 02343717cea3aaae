//! Asserting that a staged prefix has what was asked for. Configure scripts often only warn.

use crate::context::Build;
use hpc_store::{Context, Result, bail};

pub enum Check {
    File(String),
    Output { command: String, features: Vec<String> },
}

impl Check {
    pub fn describe(&self) -> String {
        match self {
            Self::File(path) => format!("has {path}"),
            Self::Output { command, features } => {
                format!("{command} prints {}", features.join(", "))
            }
        }
    }

    pub fn run(&self, build: &Build) -> Result {
        match self {
            Self::File(path) if build.stage.join(path).exists() => Ok(()),
            Self::File(path) => bail!("the build did not produce {path}"),
            Self::Output { command, features } => {
                let mut words = command.split(' ');
                let program = build.stage.join(words.next().context("empty command")?);
                let mut program = build.command(program);
                // What upstream links looks for its libraries in the prefix, which is not there yet.
                if build.is_plain || build.linkage.shared_only {
                    let mut dirs = vec![build.stage.join("lib")];
                    dirs.extend(std::env::var_os("LD_LIBRARY_PATH").map(Into::into));
                    program.env("LD_LIBRARY_PATH", hpc_store::files::search_path(&dirs));
                }
                let output = build.run(program.args(words))?;
                let output = output.split_whitespace().collect::<Vec<_>>().join(" ");
                let missing: Vec<_> =
                    features.iter().filter(|text| !output.contains(*text)).collect();
                if !missing.is_empty() {
                    bail!(
                        "a requested feature was not built: `{command}` does not report {missing:?}"
                    );
                }
                Ok(())
            }
        }
    }
}
