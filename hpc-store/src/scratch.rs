//! Places to work in that no other user or process disturbs.

use crate::{Context, Result, bail, files};
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// This user's own directory on local disk, for build trees and locks.
pub fn private_dir() -> Result<PathBuf> {
    let tmp = std::env::temp_dir();
    private_in(if is_plain(&tmp) { &tmp } else { Path::new("/tmp") })
}

pub(crate) fn user_on_host() -> Result<String> {
    let host = files::read(Path::new("/proc/sys/kernel/hostname"))?;
    let host: String = host.chars().filter(char::is_ascii_alphanumeric).collect();
    Ok(format!("{}-{host}", user_id()?))
}

/// Whether autotools, make, pkg-config and a run path can all carry this path.
pub(crate) fn is_plain(path: &Path) -> bool {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(&byte);
    path.is_absolute() && path.as_os_str().as_encoded_bytes().iter().copied().all(plain)
}

fn user_id() -> Result<u32> {
    Ok(fs::metadata("/proc/self").context("cannot read /proc/self")?.uid())
}

/// We run code from this directory, so nobody else may own it or write to it.
pub(crate) fn private_in(shared: &Path) -> Result<PathBuf> {
    let user = user_id()?;
    let dir = shared.join(format!("hpc-src-{user}"));
    let created = DirBuilder::new().mode(0o700).create(&dir);
    let found = dir.symlink_metadata().map_err(|error| created.err().unwrap_or(error));
    let found = found.cannot("create", &dir)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o022 != 0 {
        bail!(
            "{} must be a directory that only you can write to. Remove it, or set TMPDIR and \
             HPC_SRC_CACHE to directories of your own.",
            dir.display()
        );
    }
    Ok(dir)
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
pub fn temporary_name(path: &Path) -> Result<PathBuf> {
    let (name, owner) = (files::name(path), user_on_host()?);
    Ok(path.with_file_name(format!(".{name}.{owner}.{}", std::process::id())))
}
