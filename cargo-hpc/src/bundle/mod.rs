//! A directory that holds programs, the launcher and all that they load, and runs from any path.
//!
//! ```text
//! bin/<program>, bin/mpirun     lib/, lib/<plugins>/     share/licenses/
//! libexec/                      share/, etc/             .hpc-src-bundle
//! ```

mod contents;
mod dependencies;
mod patchelf;
mod update;

use crate::own_dir;
use anyhow::Result;
pub use contents::Contents;
use contents::Entry;
use fs_err as fs;
use patchelf::Patchelf;
pub use patchelf::pin as patchelf_pin;
use std::collections::HashMap;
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

/// Writes a bundle over the one in `dir`. What someone has added, edited or bundled there stays.
pub fn write(contents: &Contents, dir: &Path) -> Result<()> {
    let old = claim(dir)?.into_iter().collect();
    // Everything that can fail happens before the old bundle is touched.
    let incoming = dir.join(INCOMING);
    if incoming.exists() {
        fs::remove_dir_all(&incoming)?;
    }
    let new = contents.entries.keys().cloned().collect();
    let result = fill(contents, &incoming).and_then(|()| update::apply(dir, &old, &incoming, &new));
    result.and(fs::remove_dir_all(incoming).map_err(Into::into))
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

fn create_parent(path: &Path) -> Result<()> {
    Ok(path.parent().map_or(Ok(()), fs::create_dir_all)?)
}
