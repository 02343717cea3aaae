//! Making environments and installing packages, with our pinned uv.

use super::interpreter::Python;
use anyhow::{Context, Result, bail};
use fs_err as fs;
use serde::Deserialize;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Once, OnceLock};

/// uv does not read pip's settings, and clusters name their mirrors there.
const PIP_SETTINGS: [(&str, &str); 4] = [
    ("index-url", "UV_DEFAULT_INDEX"),
    ("extra-index-url", "UV_EXTRA_INDEX_URL"),
    ("proxy", "ALL_PROXY"),
    ("cert", "SSL_CERT_FILE"),
];

pub struct Uv {
    program: PathBuf,
    from_pip: OnceLock<Vec<(&'static str, String)>>,
}

#[derive(Deserialize)]
struct Plan {
    changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
    name: String,
    version: String,
}

impl Uv {
    pub fn new(tools: &Path) -> Self {
        Self { program: tools.join("bin/uv"), from_pip: OnceLock::new() }
    }

    pub fn create_venv(&self, python: &Python, dir: &Path) -> Result<Python> {
        let mut uv = Command::new(&self.program);
        uv.args(["venv", "--quiet", "--no-project", "--allow-existing", "--python"]);
        run(uv.arg(&python.base).arg(dir), "")?;
        Python::describe(&dir.join("bin/python"))
    }

    /// An environment that sees the packages of `below` after its own.
    pub fn create_overlay(&self, below: &Python, dir: &Path) -> Result<Python> {
        let overlay = self.create_venv(below, dir)?;
        // By links, so that a build which is given a plain path to the overlay sees only plain paths.
        let mut lines = String::new();
        for (index, packages) in below.search_path.iter().enumerate() {
            fs::os::unix::fs::symlink(packages, overlay.site.join(format!("below-{index}")))?;
            lines += &format!("below-{index}\n");
        }
        fs::write(overlay.site.join("below.pth"), lines)?;
        Python::describe(&overlay.executable())
    }

    /// Exact versions of what `requirements` would add, given that nothing installed may change.
    pub fn plan(&self, venv: &Python, requirements: &[&str]) -> Result<Vec<String>> {
        if requirements.is_empty() {
            return Ok(Vec::new());
        }
        let kept = venv.packages.iter().map(|(name, found)| format!("{name}=={}\n", found.version));
        let mut uv = self.pip_install(venv, true);
        uv.args(["--dry-run", "--output-format=json", "--constraints=-"]).args(requirements);
        let plan = run(&mut uv, &kept.collect::<String>()).with_context(|| {
            format!(
                "cannot add {} to {} and leave its packages as they are",
                requirements.join(" "),
                venv.prefix.display()
            )
        })?;
        let Plan { changes } = serde_json::from_slice(&plan)?;
        // uv does not see the system's packages, which an environment may be sharing.
        let new = changes.into_iter().filter(|change| !venv.packages.contains_key(&change.name));
        Ok(new.map(|Change { name, version }| format!("{name}=={version}")).collect())
    }

    /// Installs exactly these.
    pub fn install(&self, venv: &Python, packages: &[String]) -> Result<()> {
        if !packages.is_empty() {
            run(
                self.pip_install(venv, true)
                    .args(["--no-deps", "--compile-bytecode"])
                    .args(packages),
                "",
            )?;
        }
        Ok(())
    }

    /// Installs a wheel in place of any other build of `name`.
    pub fn replace(&self, venv: &Python, name: &str, wheel: &Path) -> Result<()> {
        let mut uv = self.pip_install(venv, false);
        // Copied: uv's cache knows a wheel by its path and time, and the store may make it again.
        uv.args(["--no-deps", "--no-cache", "--link-mode=copy", "--reinstall-package", name]);
        run(uv.arg(wheel), "").map(drop)
    }

    fn pip_install(&self, venv: &Python, needs_index: bool) -> Command {
        let mut uv = Command::new(&self.program);
        // From the environment, not from whichever project's pyproject.toml we happen to be in.
        uv.current_dir(&venv.prefix).args(["pip", "install", "--system-certs"]);
        uv.arg("--python").arg(venv.executable());
        if needs_index {
            uv.envs(self.from_pip.get_or_init(pip_settings).iter().cloned());
        }
        uv
    }
}

fn run(uv: &mut Command, input: &str) -> Result<Vec<u8>> {
    uv.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if IGNORING_INTERRUPTIONS.is_completed() {
        // uv handles Ctrl-C itself, so it must be out of the terminal's reach.
        std::os::unix::process::CommandExt::process_group(uv, 0);
    }
    let mut child = uv.spawn().context("cannot start uv")?;
    let written = child.stdin.take().context("no pipe")?.write_all(input.as_bytes());
    let output = child.wait_with_output()?;
    if !output.status.success() {
        bail!("uv failed:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    }
    Ok(written.map(|()| output.stdout)?)
}

static IGNORING_INTERRUPTIONS: Once = Once::new();

/// For the rest of this process, and for the installs that it starts.
pub fn ignore_interruptions() {
    IGNORING_INTERRUPTIONS.call_once(|| {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: ignoring a signal runs no code of ours.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
    });
}

fn pip_settings() -> Vec<(&'static str, String)> {
    let listing = Command::new("python3").args(["-m", "pip", "config", "list"]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let mut settings = for_uv(&String::from_utf8_lossy(&listing));
    settings.retain(|(variable, _)| std::env::var_os(variable).is_none());
    settings
}

/// From lines such as `global.index-url='…'`. pip's variables, listed under `:env:`, override its files.
fn for_uv(listing: &str) -> Vec<(&'static str, String)> {
    let value = |key: &str| {
        [":env:", "install", "global"].iter().find_map(|section| {
            listing.lines().find_map(|line| line.strip_prefix(&format!("{section}.{key}=")))
        })
    };
    let translate = |(key, variable)| {
        Some((
            variable,
            value(key)?.trim_matches(['\'', '"']).replace("\\n", " ").trim().to_owned(),
        ))
    };
    PIP_SETTINGS.into_iter().filter_map(translate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pips_index_settings_carry_over() {
        let listing = ":env:.index-url='https://a.invalid/simple'\nglobal.index-url='https://b.invalid/simple'\n\
                       global.extra-index-url='\\nhttps://c.invalid\\nhttps://d.invalid'\nglobal.timeout='5'\n";
        let expected = [
            ("UV_DEFAULT_INDEX", "https://a.invalid/simple"),
            ("UV_EXTRA_INDEX_URL", "https://c.invalid https://d.invalid"),
        ];
        assert_eq!(for_uv(listing), expected.map(|(name, value)| (name, value.to_owned())));
    }
}
