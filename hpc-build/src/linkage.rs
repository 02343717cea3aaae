//! The libraries that a Rust program links, and the forms in which a prefix offers them.

use std::path::{Path, PathBuf};

/// Within a prefix's library directory. It holds only names of our own, so no other crate's
/// library can replace ours, and ours cannot replace another crate's.
pub const LINK_DIR: &str = "hpc-src";

#[derive(Default)]
pub struct Linkage {
    pub libraries: Vec<Library>,
    /// Linked by a dependency, unless a site's install takes the place of both.
    pub reexported: Vec<String>,
    pub system: Vec<String>,
    pub private: bool,
    pub shared_only: bool,
}

pub struct Library {
    pub name: String,
    pub plugin: bool,
}

/// The forms in which a prefix offers each library to rustc.
#[derive(Clone, Copy)]
pub enum Flavor {
    /// The archive for the stack; for a private library, with renamed symbols.
    Archive,
    /// A private library's archive under its usual symbol names.
    PlainArchive,
    /// Stands in for the shared library.
    Stub,
}

impl Flavor {
    pub fn link_name(self, library: &str) -> String {
        let suffix = match self {
            Self::Archive => "",
            Self::PlainArchive => "_plain",
            Self::Stub => "_shared",
        };
        format!("hpcsrc_{library}{suffix}")
    }

    pub fn path(self, dir: &Path, library: &str) -> PathBuf {
        let extension = if matches!(self, Self::Stub) { "so" } else { "a" };
        dir.join(format!("lib{}.{extension}", self.link_name(library)))
    }
}

impl Linkage {
    /// The libraries that a dynamically linked program names.
    pub fn public(&self) -> Vec<&str> {
        self.libraries
            .iter()
            .filter(|library| !library.plugin)
            .map(|library| library.name.as_str())
            .collect()
    }

    /// The libraries that a site's install must have.
    pub fn required(&self) -> Vec<&str> {
        self.public().into_iter().chain(self.reexported.iter().map(String::as_str)).collect()
    }
}
