//! Directories that a command fills and later rewrites.

use anyhow::{Result, bail};
use fs_err as fs;
use std::path::Path;

/// The first line of a marker file. Raise it only with a migration from the formats before it.
pub const FORMAT: &str = "format 1";

/// Makes `dir` ours by putting `marker` in it, unless it holds someone else's files. Returns the
/// lines after the first of the marker that was there.
pub fn claim(dir: &Path, marker: &str, command: &str) -> Result<Vec<String>> {
    let marker = dir.join(marker);
    if marker.exists() {
        let text = fs::read_to_string(&marker)?;
        let mut lines = text.lines().map(str::to_owned);
        if lines.next().as_deref() != Some(FORMAT) {
            bail!("{} was written by a later version of `{command}`", dir.display());
        }
        return Ok(lines.collect());
    }
    fs::create_dir_all(dir)?;
    if fs::read_dir(dir)?.next().is_some() {
        bail!(
            "{} is not empty, and `{command}` did not write it. Name a new or empty directory.",
            dir.display()
        );
    }
    fs::write(marker, format!("{FORMAT}\n"))?;
    Ok(Vec::new())
}
