//! An installed library: one that the engine built, or a site's.

use crate::linkage::{Flavor, LINK_DIR};
use hpc_store::store::{self, MANIFEST, Manifest};
use hpc_store::{files, settings};
use std::fmt;
use std::path::{Path, PathBuf};

/// Where a library is installed. It displays as its root directory.
#[derive(Debug, Clone, Default)]
pub struct Prefix {
    /// As in variable names: `RDMA_CORE`.
    pub(crate) name: String,
    pub(crate) root: PathBuf,
    pub(crate) include: PathBuf,
    /// Its own library directory, then those of everything below it.
    pub(crate) library_path: Vec<PathBuf>,
    /// Changes whenever the install does.
    pub(crate) key: String,
}

impl Prefix {
    /// The install directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The directory of its headers.
    pub fn include(&self) -> &Path {
        &self.include
    }

    /// The directory of its libraries.
    pub fn lib(&self) -> &Path {
        self.library_path.first().map_or(&self.root, |lib| lib)
    }

    /// The archive of one of its libraries, for a build that is not Cargo's. A site's install
    /// must have `site_name` in its library directory.
    pub fn archive(&self, library: &str, site_name: &str) -> PathBuf {
        match is_in_store(self.lib()) {
            true => Flavor::Archive.path(&self.lib().join(LINK_DIR), library),
            false => self.lib().join(site_name),
        }
    }

    /// `--with-<option>=<root>` and `--with-<option>-libdir=<lib>`, for a configure script.
    pub fn with(&self, option: &str) -> [String; 2] {
        [
            format!("--with-{option}={self}"),
            format!("--with-{option}-libdir={}", self.lib().display()),
        ]
    }

    /// The root of a library that the engine built under this one, by the name in its pin.
    pub fn built_below(&self, name: &str) -> Option<&Path> {
        let is_it =
            |root: &&Path| Manifest::read(&root.join(MANIFEST)).is_ok_and(|it| it.name == name);
        self.library_path.iter().skip(1).filter_map(|lib| lib.parent()).find(is_it)
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name == settings::constant_case(name)
    }

    pub(crate) fn built(root: &Path, dependencies: &[Prefix]) -> Self {
        Self {
            root: root.to_owned(),
            include: root.join("include"),
            library_path: [vec![root.join("lib")], library_path(dependencies)].concat(),
            key: files::name(root).to_owned(),
            ..Self::default()
        }
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.display().fmt(f)
    }
}

/// Every library directory below these prefixes, once. Ours come first, since a site's directory
/// may hold other copies of our libraries.
pub(crate) fn library_path(dependencies: &[Prefix]) -> Vec<PathBuf> {
    let mut dirs: Vec<PathBuf> =
        dependencies.iter().flat_map(|prefix| prefix.library_path.clone()).collect();
    dirs.sort_by_key(|dir| (!is_in_store(dir), dir.clone()));
    dirs.dedup();
    dirs
}

pub(crate) fn is_in_store(library_dir: &Path) -> bool {
    library_dir.parent().is_some_and(store::is_entry)
}
