//! Choosing the cache directory and the private scratch directory.

use crate::error::{Context, Result, bail};
use crate::{digest, env, files};
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Survives reboots, unlike `/tmp`, which matters when it stands in for the cache.
const LASTING_TMP: &str = "/var/tmp";

pub fn cache_dir() -> Result<PathBuf> {
    let dir = match env::path("HPC_SRC_CACHE")? {
        Some(dir) => {
            files::create_dir(&dir).context("HPC_SRC_CACHE")?;
            dir
        }
        None => match default_cache()?.filter(|dir| is_writable(dir)) {
            Some(dir) => dir,
            None => private_in(Path::new(LASTING_TMP))?.join("cache"),
        },
    };
    if is_plain(&dir) { Ok(dir) } else { plain_alias(&dir) }
}

/// This user's own directory on local disk, for build trees and locks.
pub fn private_dir() -> Result<PathBuf> {
    let tmp = std::env::temp_dir();
    private_in(if is_plain(&tmp) { &tmp } else { Path::new("/tmp") })
}

pub fn user_on_host() -> Result<String> {
    let host = files::read(Path::new("/proc/sys/kernel/hostname"))?;
    let host: String = host.chars().filter(char::is_ascii_alphanumeric).collect();
    Ok(format!("{}-{host}", user_id()?))
}

fn default_cache() -> Result<Option<PathBuf>> {
    let xdg = env::text("XDG_CACHE_HOME")?.map(PathBuf::from);
    let home = env::text("HOME")?.map(PathBuf::from).or_else(std::env::home_dir);
    let mut bases = xdg.into_iter().chain(home.map(|home| home.join(".cache")));
    Ok(bases.find(|base| base.is_absolute()).map(|base| base.join("hpc-src")))
}

fn is_writable(dir: &Path) -> bool {
    super::temporary_name(&dir.join("probe"))
        .is_ok_and(|probe| files::write(&probe, "").and_then(|()| files::remove(&probe)).is_ok())
}

/// Whether autotools, make, pkg-config and a run path can all carry this path.
fn is_plain(path: &Path) -> bool {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(&byte);
    path.is_absolute() && path.as_os_str().as_encoded_bytes().iter().copied().all(plain)
}

/// The data stays where the user wants it; builds see it through a link with a plain name.
fn plain_alias(dir: &Path) -> Result<PathBuf> {
    let id = digest::of_text(&dir.to_string_lossy())?;
    let alias = private_in(Path::new(LASTING_TMP))?.join(format!("cache-{}", &id[..12]));
    if fs::read_link(&alias).ok().as_deref() != Some(dir) {
        let fresh = super::temporary_name(&alias)?;
        files::symlink(dir, &fresh)?;
        files::rename(&fresh, &alias)?;
    }
    Ok(alias)
}

fn user_id() -> Result<u32> {
    Ok(fs::metadata("/proc/self").context("cannot read /proc/self")?.uid())
}

/// We run code from this directory, so nobody else may own it or write to it.
fn private_in(shared: &Path) -> Result<PathBuf> {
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
