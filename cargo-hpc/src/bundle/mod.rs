//! A directory that holds programs, the launcher and all that they load, and runs from any path.
//!
//! ```text
//! bin/<program>, bin/mpirun     lib/, lib/<plugins>/     share/licenses/
//! libexec/                      share/, etc/             .hpc-src-bundle
//! ```

mod contents;
mod patchelf;

use crate::own_dir::{self, FORMAT};
use anyhow::{Result, bail};
pub use contents::Contents;
use contents::Entry;
use fs_err as fs;
use patchelf::Patchelf;
pub use patchelf::pin as patchelf_pin;
use std::collections::{BTreeSet, HashMap};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Lists the bundle's files. Our Open MPI and `openmpi_src::prefix` know a bundle by it.
const MARKER: &str = ".hpc-src-bundle";
const INCOMING: &str = ".hpc-src-incoming";

/// One run path serves `bin`, `libexec`, `lib` and the plugin directories in it.
const RUN_PATH: &str = "$ORIGIN:$ORIGIN/../lib:$ORIGIN/..:$ORIGIN/libibverbs";

/// Refuses a directory that holds anything but a bundle, and returns that bundle's files.
pub fn claim(dir: &Path) -> Result<Vec<String>> {
    own_dir::claim(dir, MARKER, "cargo hpc bundle")
}

/// Writes a bundle in place of the one in `dir`. Files that someone has added there stay.
pub fn write(contents: &Contents, dir: &Path) -> Result<()> {
    let old: BTreeSet<String> = claim(dir)?.into_iter().collect();
    let new: BTreeSet<String> = contents.entries.keys().cloned().collect();
    if let Some(taken) = new.difference(&old).find(|name| dir.join(name).symlink_metadata().is_ok())
    {
        bail!("{} is in the way, and is not part of the bundle", dir.join(taken).display());
    }
    // Everything that can fail happens before the old bundle is touched.
    let incoming = dir.join(INCOMING);
    if incoming.exists() {
        fs::remove_dir_all(&incoming)?;
    }
    fill(contents, &incoming)?;

    record(dir, old.union(&new))?;
    for name in &new {
        create_parent(&dir.join(name))?;
        fs::rename(incoming.join(name), dir.join(name))?;
    }
    for stale in old.difference(&new).map(|name| dir.join(name)) {
        if stale.symlink_metadata().is_ok() {
            fs::remove_file(stale)?;
        }
    }
    fs::remove_dir_all(incoming)?;
    record(dir, &new)
}

/// Makes an ELF file look for its libraries in `dirs` alone.
pub fn set_run_path(file: &Path, dirs: &str) -> Result<()> {
    Patchelf::obtain()?.set_run_path(file, dirs)
}

fn fill(contents: &Contents, dir: &Path) -> Result<()> {
    let patchelf = Patchelf::obtain()?;
    let mut first_names: HashMap<&Path, &str> = HashMap::new();
    for (name, entry) in &contents.entries {
        let path = dir.join(name);
        create_parent(&path)?;
        match entry {
            Entry::Text(text) => fs::write(&path, text)?,
            Entry::Verbatim(source) => _ = fs::copy(source, &path)?,
            // A library that is loaded under two names must still be loaded once.
            Entry::Linked(source) if first_names.contains_key(source.as_path()) => {
                let up = "../".repeat(name.matches('/').count());
                fs::os::unix::fs::symlink(up + first_names[source.as_path()], &path)?;
                continue;
            }
            Entry::Linked(source) => _ = fs::copy(source, &path)?,
        }
        let is_data = name.starts_with("share/") || name.starts_with("etc/");
        fs::set_permissions(&path, Permissions::from_mode(if is_data { 0o644 } else { 0o755 }))?;
        if let Entry::Linked(source) = entry {
            first_names.insert(source, name);
            patchelf.set_run_path(&path, RUN_PATH)?;
        }
    }
    Ok(())
}

fn record<'a>(dir: &Path, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let lines: String = names.into_iter().map(|name| format!("{name}\n")).collect();
    let next = dir.join(format!("{MARKER}.next"));
    fs::write(&next, format!("{FORMAT}\n{lines}"))?;
    Ok(fs::rename(next, dir.join(MARKER))?)
}

fn create_parent(path: &Path) -> Result<()> {
    Ok(path.parent().map_or(Ok(()), fs::create_dir_all)?)
}
