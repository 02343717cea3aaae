//! The `debian` origin: `apt-get source` against the host's own mirror, with private state and no root.

use crate::process::capture;
use crate::{Context, Result, bail, files, scratch};
use std::path::Path;
use std::process::Command;

/// Downloads the archives of `suite/component/package` into `dir`.
pub fn download(locator: &str, dir: &Path) -> Result {
    let Some((index, package)) = locator.rsplit_once('/') else {
        bail!("`{locator}` is not of the form suite/component/package");
    };
    let state = scratch::private_dir()?.join("apt").join(index);
    let get = || {
        let mut apt = apt(&state);
        apt.args(["source", "--download-only", "--tar-only", "--only-source", package]);
        capture(apt.current_dir(dir)).map(drop)
    };
    let was_fresh = update(&state, index, false)?;
    // An index left by an earlier build may name a revision that the mirror has dropped.
    get().or_else(|error| {
        if was_fresh { Err(error) } else { update(&state, index, true).and_then(|_| get()) }
    })
}

/// Fetches the source index unless it is there. Returns whether it did.
fn update(state: &Path, index: &str, force: bool) -> Result<bool> {
    let _lock = scratch::lock(&state.join("update.lock"))?;
    if !force && !files::glob(state, "lists/*Sources*")?.is_empty() {
        return Ok(false);
    }
    let keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
    let line =
        format!("deb-src [signed-by={keyring}] {} {}\n", host_mirror()?, index.replace('/', " "));
    files::write(&state.join("sources.list"), line)?;
    for dir in ["lists/partial", "cache", "parts"] {
        files::create_dir(&state.join(dir))?;
    }
    capture(apt(state).args(["update", "-o", "APT::Update::Error-Mode=any"]))?;
    Ok(true)
}

fn apt(state: &Path) -> Command {
    let mut apt = Command::new("apt-get");
    apt.arg("-qq").env("LC_ALL", "C");
    for (option, path) in [
        ("Dir::Etc::SourceList", "sources.list"),
        ("Dir::Etc::SourceParts", "parts"),
        ("Dir::State::Lists", "lists"),
        ("Dir::State::status", "status"),
        ("Dir::Cache", "cache"),
    ] {
        apt.arg("-o").arg(format!("{option}={}", state.join(path).display()));
    }
    // Under root, apt would hand the download to a user who cannot enter our private directory.
    apt.args(["-o", "APT::Sandbox::User=root", "-o", "Acquire::Retries=2"]);
    apt
}

fn host_mirror() -> Result<String> {
    let release = files::read(Path::new("/etc/os-release")).unwrap_or_default();
    let field =
        |key: &str| release.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
    if field("ID=") != "debian" {
        bail!("this is not a Debian host");
    }
    let format = "$(RELEASE) $(COMPONENT) $(REPO_URI)";
    let targets = capture(Command::new("apt-get").args([
        "indextargets",
        "--no-release-info",
        "--format",
        format,
    ]))?;
    [field("VERSION_CODENAME="), "unstable", "sid", "testing", "stable", "oldstable"]
        .iter()
        .find_map(|suite| {
            targets.lines().find_map(|line| line.strip_prefix(&format!("{suite} main ")))
        })
        .map(str::to_owned)
        .context("apt's sources name no Debian mirror")
}
