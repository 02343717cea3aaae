//! Choosing the cache directory.

use crate::scratch::{is_plain, private_in, temporary_name};
use crate::{Context, Result, digest, files, settings};
use std::fs;
use std::path::{Path, PathBuf};

/// Survives reboots, unlike `/tmp`, which matters when it stands in for the cache.
const LASTING_TMP: &str = "/var/tmp";

pub fn cache_dir() -> Result<PathBuf> {
    let dir = match settings::path("HPC_SRC_CACHE")? {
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

fn default_cache() -> Result<Option<PathBuf>> {
    let xdg = settings::text("XDG_CACHE_HOME")?.map(PathBuf::from);
    let home = settings::text("HOME")?.map(PathBuf::from).or_else(std::env::home_dir);
    let mut bases = xdg.into_iter().chain(home.map(|home| home.join(".cache")));
    Ok(bases.find(|base| base.is_absolute()).map(|base| base.join("hpc-src")))
}

fn is_writable(dir: &Path) -> bool {
    temporary_name(&dir.join("probe"))
        .is_ok_and(|probe| files::write(&probe, "").and_then(|()| files::remove(&probe)).is_ok())
}

/// The data stays where the user wants it; builds see it through a link with a plain name.
fn plain_alias(dir: &Path) -> Result<PathBuf> {
    let id = digest::of_text(&dir.to_string_lossy());
    let alias = private_in(Path::new(LASTING_TMP))?.join(format!("cache-{}", &id[..12]));
    if fs::read_link(&alias).ok().as_deref() != Some(dir) {
        let fresh = temporary_name(&alias)?;
        files::symlink(dir, &fresh)?;
        files::rename(&fresh, &alias)?;
    }
    Ok(alias)
}
