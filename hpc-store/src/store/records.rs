//! Which files in the cache directory are ours, and when each was last used.

use crate::{Result, files};
use std::path::{Path, PathBuf};

/// The store's own records, under a name that nothing else in the cache directory has.
pub const RECORDS: &str = ".hpc-src";

/// The file that says that we made `<cache>/<kind>/<name>`. Its time is the item's last use.
fn record_of(item: &Path) -> PathBuf {
    let kind = item.parent().unwrap_or(item);
    kind.with_file_name(RECORDS).join("made").join(files::name(kind)).join(files::name(item))
}

/// Records that we are making `<cache>/<kind>/<name>`. The cache may be a directory in which
/// someone keeps other things, so nothing without such a record is ever cleaned.
pub fn record_making(item: &Path) -> Result {
    files::write(&record_of(item), "\n")
}

/// Records that an item of ours was just used. A read-only store is still usable, so a failure
/// here is no error.
pub fn record_use(item: &Path) {
    if record_of(item).exists() {
        _ = record_making(item);
    }
}

/// Removes an item and its record.
pub fn discard(item: &Path) -> Result {
    files::remove(item)?;
    forget(item)
}

pub fn forget(item: &Path) -> Result {
    files::remove(&record_of(item))
}
