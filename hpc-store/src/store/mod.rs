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
//! <cache>/.hpc-src/held/<user>-<host>.<pid>  the entries that a running build needs
//! <cache>/.hpc-src/locks/<entry>
//! ```

mod entry;
mod inventory;
mod location;
mod manifest;
mod records;
mod upkeep;

use crate::Result;
use crate::source::{Archive, Fetched, Origins};
pub use entry::{Claim, Entry};
pub use inventory::is_entry;
pub use manifest::{Contents, Inputs, Loader, MANIFEST, Manifest};
pub use records::{discard, record_making, record_use};
use std::path::{Path, PathBuf};
pub use upkeep::{Item, Removal};

/// Where a prefix records the phases of its build, one a line: name, start and end in seconds
/// since 1970, CPU seconds, and the seconds of its longest parallel job.
pub const PHASES: &str = ".hpc-src/phases";

/// Where a prefix keeps the configuration headers that it was compiled with.
pub const CONFIGURATION: &str = ".hpc-src/configuration";

/// Where `cargo xtask` keeps the compiled Python of each set of packages.
pub const BYTECODE: &str = "bytecode";

/// The cache directory.
pub struct Store {
    root: PathBuf,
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

    /// The path of a verified copy of `archive`. The store keeps what had to be downloaded.
    pub fn fetch(&self, origins: &Origins, archive: &Archive) -> Result<PathBuf> {
        match origins.fetch(archive, &self.root.join("archives"))? {
            Fetched::Downloaded(path) => record_making(&path).map(|()| path),
            Fetched::Found(path) => {
                record_use(&path);
                Ok(path)
            }
        }
    }

    /// The place of the prefix that `manifest` describes.
    pub fn entry(&self, manifest: Manifest) -> Entry {
        Entry::new(&self.root, manifest)
    }

    fn records(&self) -> PathBuf {
        self.root.join(records::RECORDS)
    }
}
