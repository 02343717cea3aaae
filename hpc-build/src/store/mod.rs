//! The store: finished prefixes, shared by every profile and project.
//!
//! ```text
//! <cache>/archives/<file>                    verified source archives
//! <cache>/store/<name>-<version>-<key>/      prefixes; complete once they exist
//! <cache>/bytecode/                          compiled Python
//! <cache>/staging/                           prefixes on their way in
//! <cache>/resumable/<entry>/                 slow objects of an unfinished build
//! <cache>/logs/<entry>.log
//! <cache>/.hpc-src/made/<kind>/<name>        one for each of the above; touched on each use
//! <cache>/.hpc-src/held/<user>-<host>.<pid>  the entries that a running Cargo needs
//! <cache>/.hpc-src/locks/<entry>
//! ```

mod location;
mod upkeep;

use crate::error::{Context, Result};
use crate::files;
pub use location::private_dir;
pub(crate) use location::user_on_host;
use std::fs::File;
use std::path::{Path, PathBuf};
pub(crate) use upkeep::discard;
pub use upkeep::{Item, Removal, record_making, record_use};

/// The store's own records, under a name that nothing else in the cache directory has.
const RECORDS: &str = ".hpc-src";

/// The file that Cargo watches, so that it notices a deleted store.
pub(crate) const MARKER: &str = ".hpc-src/complete";

/// Where a prefix records the phases of its build, one a line: name, start and end in seconds
/// since 1970, CPU seconds, and the seconds of its longest parallel job.
pub const PHASES: &str = ".hpc-src/phases";

/// Where `cargo xtask` keeps the compiled Python of each set of packages.
pub const BYTECODE: &str = "bytecode";

/// The cache directory.
pub struct Store {
    root: PathBuf,
}

/// One library's place in the store.
pub(crate) struct Entry<'a> {
    store: &'a Store,
    pub name: String,
    pub prefix: PathBuf,
}

/// The right to build an entry, with the directories to do it in. Dropping it removes them.
pub(crate) struct Claim {
    pub scratch: PathBuf,
    pub destdir: PathBuf,
    _locks: [File; 2],
}

/// Whether `prefix` is one that the engine built, and not a site's install.
pub fn is_entry(prefix: &Path) -> bool {
    prefix.join(MARKER).is_file()
}

impl Store {
    /// The store that the environment selects.
    pub fn locate() -> Result<Self> {
        Ok(Self { root: location::cache_dir()? })
    }

    /// The cache directory itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where verified archives are kept.
    pub fn archives(&self) -> PathBuf {
        self.root.join("archives")
    }

    fn records(&self) -> PathBuf {
        self.root.join(RECORDS)
    }

    pub(crate) fn entry(&self, name: String) -> Entry<'_> {
        Entry { store: self, prefix: self.root.join("store").join(&name), name }
    }
}

impl Entry<'_> {
    pub fn is_complete(&self) -> bool {
        is_entry(&self.prefix)
    }

    pub fn log_path(&self) -> PathBuf {
        self.store.root.join(format!("logs/{}.log", self.name))
    }

    pub fn resumable_dir(&self) -> PathBuf {
        self.store.root.join("resumable").join(&self.name)
    }

    /// Waits until no other process on this machine is building the entry, then clears away what
    /// a killed one left. Another machine may still race us; `publish` settles that.
    pub fn claim(&self) -> Result<Claim> {
        let private = private_dir()?;
        let root_id = &crate::digest::of_text(&self.store.root.to_string_lossy())?[..8];
        let local_name = format!("{}-{root_id}", self.name);
        let local_lock = lock(&private.join("locks").join(&local_name))?;
        let shared_lock = lock(&self.store.records().join("locks").join(&self.name))
            .context("the store is not writable; set HPC_SRC_CACHE to a directory that is")?;
        let staging_name = format!("{}-{}", self.name, user_on_host()?);
        let claim = Claim {
            scratch: fresh_dir(&private.join("build"), &local_name)?,
            destdir: fresh_dir(&self.store.root.join("staging"), &staging_name)?,
            _locks: [local_lock, shared_lock],
        };
        let made = [&self.prefix, &claim.destdir, &self.log_path(), &self.resumable_dir()];
        made.into_iter().try_for_each(|item| record_making(item))?;
        Ok(claim)
    }

    pub fn publish(&self, staged: &Path) -> Result {
        let marker = staged.join(MARKER);
        files::write(&marker, "")?;
        files::backdate_path(&marker)?;
        if self.prefix.exists() && !self.is_complete() {
            files::remove(&self.prefix)?;
        }
        // Losing the race is fine: the winner built the same thing.
        files::rename(staged, &self.prefix)
            .or_else(|error| self.is_complete().then_some(()).ok_or(error))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        _ = files::remove(&self.scratch);
        _ = discard(&self.destdir);
    }
}

/// Waits for an exclusive lock. Some cluster file systems have no locks; there, builds race.
pub(crate) fn lock(path: &Path) -> Result<File> {
    files::create_parent(path)?;
    let file = File::create(path).cannot("create", path)?;
    _ = file.lock();
    Ok(file)
}

/// Clears away what a killed run left under `name`, for which the caller holds a lock. That run's
/// children may still be writing there, so the directory returned is a new one.
pub(crate) fn fresh_dir(parent: &Path, name: &str) -> Result<PathBuf> {
    for stale in files::glob(parent, &format!("{name}.*"))? {
        _ = files::remove(&stale);
    }
    let dir = parent.join(format!("{name}.{}", std::process::id()));
    files::create_dir(&dir)?;
    Ok(dir)
}

/// A name beside `path` that no other process, on any machine, is using.
pub(crate) fn temporary_name(path: &Path) -> Result<PathBuf> {
    let (name, owner) = (files::name(path), user_on_host()?);
    Ok(path.with_file_name(format!(".{name}.{owner}.{}", std::process::id())))
}
