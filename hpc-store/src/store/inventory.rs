//! The list of a prefix's files. Scratch file systems purge old files one by one, so a prefix
//! that was whole may not stay so.

use crate::{Context, Result, digest, files};
use filetime::FileTime;
use std::path::{Path, PathBuf};

/// A line `<digest> <size> <path>` for each file.
const INVENTORY: &str = ".hpc-src/complete";

/// Whether `prefix` is one that the engine built, and not a site's install.
pub fn is_entry(prefix: &Path) -> bool {
    prefix.join(INVENTORY).is_file()
}

pub fn write(prefix: &Path) -> Result {
    let mut lines = String::new();
    for path in files::walk(prefix, &|_| false)? {
        files::backdate(&path)?;
        let size = path.symlink_metadata().cannot("read", &path)?.len();
        let name = path.strip_prefix(prefix).unwrap_or(&path).display();
        lines += &format!("{} {size} {name}\n", digest::of_file_or_link(&path)?);
    }
    files::write(&prefix.join(INVENTORY), lines)?;
    files::backdate(&prefix.join(INVENTORY))
}

fn rows(text: &str) -> impl Iterator<Item = [&str; 3]> {
    text.lines().map(|line| Vec::from_iter(line.splitn(3, ' ')).try_into().unwrap_or_default())
}

/// Only a file whose time has changed is read.
pub fn is_whole(prefix: &Path) -> bool {
    let is_intact = |[digest, size, name]: [&str; 3]| {
        let path = prefix.join(name);
        let Ok(file) = path.symlink_metadata() else { return false };
        let is_untouched = FileTime::from_last_modification_time(&file) == files::LONG_AGO;
        // Settings are there to be edited.
        name.starts_with("etc/")
            || size.parse() == Ok(file.len())
                && (is_untouched || digest::of_file_or_link(&path).is_ok_and(|now| now == digest))
    };
    let text = files::read(&prefix.join(INVENTORY)).unwrap_or_default();
    !text.is_empty() && rows(&text).all(is_intact)
}

/// The list itself, the programs and the libraries, but no link to a directory.
pub fn vital_files(prefix: &Path) -> Vec<PathBuf> {
    let text = files::read(&prefix.join(INVENTORY)).unwrap_or_default();
    let names = rows(&text).map(|[.., name]| name);
    let vital = names.filter(|name| name.starts_with("bin/") || name.starts_with("lib/"));
    vital.chain([INVENTORY]).map(|name| prefix.join(name)).filter(|path| path.is_file()).collect()
}
