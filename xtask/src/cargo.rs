//! Asking Cargo what a crate's build script produced.

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

/// The messages of one Cargo run.
pub struct Messages(Vec<Value>);

impl Messages {
    pub fn of_check(sh: &Shell, args: impl IntoIterator<Item = String>) -> Result<Self> {
        let output =
            cmd!(sh, "cargo check --message-format json-render-diagnostics {args...}").read()?;
        Ok(Self(output.lines().map(serde_json::from_str).collect::<Result<_, _>>()?))
    }

    /// A variable that the build script of `package` set for its crate.
    pub fn script_variable(&self, package: &str, name: &str) -> Result<&str> {
        let is_ours = |message: &&Value| {
            message["package_id"].as_str().is_some_and(|id| id.contains(&format!("/{package}#")))
        };
        let mut pairs =
            self.0.iter().filter(is_ours).filter_map(|message| message["env"].as_array()).flatten();
        let value = pairs.find(|pair| pair[0] == name).and_then(|pair| pair[1].as_str());
        value.with_context(|| format!("the build script of {package} did not set {name}"))
    }
}
