//! One prefix's place in the store: claiming it, and publishing it whole.

use super::inventory;
use super::manifest::{MANIFEST, Manifest};
use super::records::{RECORDS, discard, record_making};
use crate::scratch::{fresh_dir, lock, private_dir, user_on_host};
use crate::{Context, Result, digest, files};
use std::fs::File;
use std::path::{Path, PathBuf};

/// One library's place in the store.
pub struct Entry {
    cache: PathBuf,
    name: String,
    /// Where it is, or will be.
    pub prefix: PathBuf,
    /// What it is made from, and what it holds.
    pub manifest: Manifest,
}

/// The right to build an entry, with the directories to do it in. Dropping it removes them.
pub struct Claim {
    /// On local disk.
    pub scratch: PathBuf,
    /// On the store's disk.
    pub destdir: PathBuf,
    _locks: [File; 2],
}

impl Entry {
    pub(super) fn new(cache: &Path, mut manifest: Manifest) -> Self {
        manifest.inputs.place_in(cache);
        let name = format!("{}-{}-{}", manifest.name, manifest.version, manifest.key());
        Self { cache: cache.to_owned(), prefix: cache.join("store").join(&name), name, manifest }
    }

    /// Whether it has been published, and still has every file as it was then.
    pub fn is_whole(&self) -> bool {
        inventory::is_whole(&self.prefix)
    }

    /// The files whose loss or change calls for another look at [`Self::is_whole`].
    pub fn vital_files(prefix: &Path) -> Vec<PathBuf> {
        inventory::vital_files(prefix)
    }

    /// Where a build of it writes its log.
    pub fn log_path(&self) -> PathBuf {
        self.cache.join(format!("logs/{}.log", self.name))
    }

    /// A directory that outlives an interrupted build, for the next attempt.
    pub fn resumable_dir(&self) -> PathBuf {
        self.cache.join("resumable").join(&self.name)
    }

    /// Waits until no other process on this machine is building the entry, then clears away what
    /// a killed one left. Another machine may still race us; `publish` settles that.
    pub fn claim(&self) -> Result<Claim> {
        let private = private_dir()?;
        let root_id = &digest::of_text(&self.cache.to_string_lossy())[..8];
        let local_name = format!("{}-{root_id}", self.name);
        let local_lock = lock(&private.join("locks").join(&local_name))?;
        let shared_lock = lock(&self.cache.join(RECORDS).join("locks").join(&self.name))
            .context("the store is not writable; set HPC_SRC_CACHE to a directory that is")?;
        let staging_name = format!("{}-{}", self.name, user_on_host()?);
        let claim = Claim {
            scratch: fresh_dir(&private.join("build"), &local_name)?,
            destdir: fresh_dir(&self.cache.join("staging"), &staging_name)?,
            _locks: [local_lock, shared_lock],
        };
        let made = [&self.prefix, &claim.destdir, &self.log_path(), &self.resumable_dir()];
        made.into_iter().try_for_each(|item| record_making(item))?;
        Ok(claim)
    }

    /// Moves a finished prefix into place, and a damaged one out of it.
    pub fn publish(&self, staged: &Path) -> Result {
        files::write(&staged.join(MANIFEST), self.manifest.to_string())?;
        inventory::write(staged)?;
        if !self.is_whole() {
            files::remove(&self.prefix)?;
        }
        // Losing the race is fine: the winner built the same thing.
        files::rename(staged, &self.prefix)
            .or_else(|error| self.is_whole().then_some(()).ok_or(error))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        _ = files::remove(&self.scratch);
        _ = discard(&self.destdir);
    }
}
