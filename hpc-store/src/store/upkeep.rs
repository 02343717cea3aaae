//! Recording what is in use, and removing what is not.

use super::Store;
use super::records::{discard, forget, record_making};
use crate::scratch::{temporary_name, user_on_host};
use crate::{Context, Result, files};
use std::fs::{File, OpenOptions, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// We cannot see another machine's processes, so its holds count for this long.
const LONGEST_BUILD: Duration = Duration::from_secs(24 * 3600);

/// Something in the cache that a build can make or fetch again.
pub struct Item {
    /// Its path below the cache directory, such as `store/zlib-1.3.1-0123456789abcdef`.
    pub name: String,
    /// The size of its files.
    pub bytes: u64,
    /// When a build or a launch last asked for it.
    pub last_used: SystemTime,
    path: PathBuf,
}

impl Item {
    /// Whether it was fetched, not built, so that a machine with no network cannot get it back.
    pub fn is_archive(&self) -> bool {
        self.name.starts_with("archives/")
    }
}

/// What became of an item that was to be removed.
#[derive(Debug, PartialEq)]
pub enum Removal {
    /// It is gone.
    Removed,
    /// A running build needs it.
    InUse,
}

impl Store {
    /// Keeps these prefixes from being cleaned until the process that started this one ends. A
    /// lock would end with a build script, before the crates above it are built.
    pub fn hold<'a>(&self, prefixes: impl Iterator<Item = &'a Path>) {
        let names: String = prefixes.map(|prefix| format!("{}\n", files::name(prefix))).collect();
        let record = || {
            let cargo = std::os::unix::process::parent_id();
            let path = self.records().join(format!("held/{}.{cargo}", user_on_host()?));
            if !path.exists() {
                self.live_holds()?;
                files::create_parent(&path)?;
            }
            let file = OpenOptions::new().create(true).append(true).open(&path);
            file.and_then(|mut file| file.write_all(names.as_bytes())).cannot("write", &path)
        };
        _ = record();
    }

    /// The names that running builds hold. Clears away the records of those that have ended.
    fn live_holds(&self) -> Result<Vec<String>> {
        let (here, mut names) = (format!("{}.", user_on_host()?), Vec::new());
        for record in files::list(&self.records().join("held"))? {
            let is_live = match files::name(&record).strip_prefix(&here) {
                Some(process) => is_running(process),
                None => is_recent(&record),
            };
            if is_live {
                names.extend(files::read(&record).unwrap_or_default().lines().map(str::to_owned));
            } else {
                _ = files::remove(&record);
            }
        }
        Ok(names)
    }

    /// Prefixes, archives, and what failed builds left.
    pub fn items(&self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for record in files::glob(&self.records(), "made/*/*")? {
            let kind = files::name(record.parent().unwrap_or(&record));
            let name = format!("{kind}/{}", files::name(&record));
            let path = self.root.join(&name);
            let inside = match path.symlink_metadata() {
                // A build may finish, and take its directories away, while we look.
                Ok(found) if found.is_dir() => files::walk(&path, &|_| false).unwrap_or_default(),
                Ok(_) => vec![path.clone()],
                Err(_) => continue,
            };
            let sizes = inside.iter().filter_map(|file| file.symlink_metadata().ok());
            let bytes = sizes.map(|file| file.len()).sum();
            let last_used = modified(&record).unwrap_or(SystemTime::now());
            items.push(Item { name, bytes, last_used, path });
        }
        Ok(items)
    }

    /// Removes an item, unless a running build needs it.
    pub fn remove(&self, item: &Item) -> Result<Removal> {
        let name = files::name(&item.path);
        let is_held = || -> Result<bool> {
            let held = self.live_holds()?;
            // Builds do not say which archives they will read.
            Ok(held.iter().any(|entry| item.is_archive() || name.starts_with(entry)))
        };
        // With the entry's lock, a build that finds it missing waits until we have decided.
        let lock = File::open(self.records().join("locks").join(name));
        let is_locked = |lock: &File| matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
        if lock.as_ref().is_ok_and(is_locked) || is_held()? {
            return Ok(Removal::InUse);
        }
        // Moved first, so that no build ever sees half of a prefix.
        let doomed = temporary_name(&self.root.join("staging").join(name))?;
        record_making(&doomed)?;
        files::rename(&item.path, &doomed)?;
        if is_held()? {
            files::rename(&doomed, &item.path)?;
            return discard(&doomed).map(|()| Removal::InUse);
        }
        forget(&item.path)?;
        discard(&doomed).map(|()| Removal::Removed)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|file| file.modified()).ok()
}

fn is_recent(path: &Path) -> bool {
    modified(path).is_some_and(|time| time.elapsed().unwrap_or_default() < LONGEST_BUILD)
}

/// A zombie has ended too; in a container with no init it may stay one for ever.
fn is_running(process: &str) -> bool {
    let stat = files::read(&Path::new("/proc").join(process).join("stat"));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}
