//! Running one of `python/checks` as a user would: from the env file's text, through the package's
//! own launcher.

use anyhow::{Context, Result};
use cargo_hpc::variables::Variables;
use std::path::Path;
use std::process::{Command, Stdio};

/// Importing a framework from a cold network disk can take minutes.
const SECONDS: &str = "300";

pub struct Check<'a> {
    pub script: &'a str,
    pub launcher: &'a str,
    pub variables: &'a Variables,
    pub dir: &'a Path,
}

impl Check<'_> {
    /// Returns what the script says that it checked.
    pub fn run(&self, ranks: usize, option: Option<&str>) -> Result<String> {
        let mut job = Command::new("timeout");
        job.args(["--foreground", "--kill-after=10", SECONDS, "sh", "-c"]);
        job.arg(self.variables.for_sh() + r#"exec "$@""#).args(["sh", self.launcher]);
        job.args(["-np", &ranks.to_string(), "-H", &format!("localhost:{ranks}"), "python"]);
        job.arg(xtask::checkout().join("python/checks").join(self.script));
        job.arg(ranks.to_string()).args(option).current_dir(self.dir).stdin(Stdio::null());
        // Inside an allocation, the launcher would refuse a host that is not part of it.
        hpc_host::launch::ALLOCATION.iter().for_each(|name| _ = job.env_remove(name));
        // This would leave every later start slow.
        job.env_remove("PYTHONDONTWRITEBYTECODE");
        let output = job.output().context("cannot start `timeout`")?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let passed = text.lines().find_map(|line| line.split_once("check passed: "));
        let (_, what) = passed.filter(|_| output.status.success()).with_context(|| match output
            .status
            .code()
        {
            Some(124) => format!("the check did not finish in {SECONDS} s:\n{text}"),
            _ => format!("the check failed:\n{text}"),
        })?;
        Ok(what.to_owned())
    }
}
