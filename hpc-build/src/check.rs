//! Asserting that a staged prefix has what was asked for. Configure scripts often only warn.

use crate::error::{Context, Result, bail};
use crate::site::Site;

#[derive(Debug)]
pub enum Check {
    File(String),
    Output { command: String, features: Vec<String> },
}

impl Check {
    /// A site's install has its own layout and features, but must have the programs.
    pub fn on_existing(&self, root: &std::path::Path) -> Result {
        match self {
            Self::File(path) if path.starts_with("bin/") && !root.join(path).exists() => {
                bail!("it has no {path}")
            }
            _ => Ok(()),
        }
    }

    pub fn run(&self, site: &Site) -> Result {
        match self {
            Self::File(path) if site.stage.join(path).exists() => Ok(()),
            Self::File(path) => bail!("the build did not produce {path}"),
            Self::Output { command, features } => {
                let mut words = command.split(' ');
                let program = site.stage.join(words.next().context("empty command")?);
                let output = site.log.run(site.command(program).args(words))?;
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
