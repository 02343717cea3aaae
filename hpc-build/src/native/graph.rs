//! What is to be compiled and linked.

use crate::context::Language;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Graph {
    pub sources: Vec<Source>,
    /// Each after the targets that it needs.
    pub targets: Vec<Target>,
}

pub struct Source {
    pub path: PathBuf,
    /// What relative paths in `flags` start from.
    pub dir: PathBuf,
    pub flags: Vec<String>,
}

impl Source {
    /// Assembly counts as C: the same driver takes it.
    pub fn language(&self) -> Language {
        let is_cxx =
            self.path.extension().is_some_and(|extension| extension == "cc" || extension == "cpp");
        if is_cxx { Language::Cxx } else { Language::C }
    }
}

/// A shared library or a program.
#[derive(Debug, Default, Clone)]
pub struct Target {
    /// As in `-l<name>`.
    pub name: String,
    /// Relative to the prefix.
    pub path: PathBuf,
    pub soname: Option<String>,
    /// Names of links beside `path`.
    pub aliases: Vec<String>,
    pub sources: Vec<usize>,
    /// Sources that are linked only if something refers to them.
    pub helpers: Vec<usize>,
    /// Objects and archives that something else has made.
    pub objects: Vec<PathBuf>,
    pub needs: Vec<usize>,
    pub flags: Vec<String>,
    pub exported: Option<Exported>,
}

/// The only symbols that a library exports, in the two ways that Libtool is told.
#[derive(Debug, Clone)]
pub enum Exported {
    ListedIn(PathBuf),
    /// An extended regular expression.
    Matching(String),
}

impl Graph {
    pub fn add_source(&mut self, source: Source) -> usize {
        self.sources.push(source);
        self.sources.len() - 1
    }
}

impl Target {
    pub fn library(dir: &Path, name: &str, stem: &str, version: Option<&str>) -> Self {
        let versioned = |version: Option<&str>| {
            version.map_or(format!("{stem}.so"), |number| format!("{stem}.so.{number}"))
        };
        let soname = versioned(version.and_then(|version| version.split('.').next()));
        let aliases = vec![soname.clone(), format!("{stem}.so")];
        Self {
            name: name.into(),
            path: dir.join(versioned(version)),
            soname: Some(soname),
            aliases,
            ..Self::default()
        }
    }

    pub fn also_named(mut self, stem: &str) -> Self {
        self.aliases.push(format!("{stem}.so"));
        self
    }

    pub fn program(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }
}
