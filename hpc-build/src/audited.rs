//! `audited.toml`: which source the merge audit has passed. No other source is merged.

use hpc_store::table::{Table, list};
use hpc_store::{Context, Result, digest, files};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The record's name in a crate, and in the `.hpc-src` of a prefix that was built with the audit.
pub const AUDITED: &str = "audited.toml";

/// The files that can change what a C file means.
const SOURCES: [&str; 5] = ["*.c", "*.h", "*.inl", "*.in", "configure"];

/// How a build may compile its C files.
pub enum Merging {
    Off,
    /// The tree has the source that this record describes.
    On(Audited),
    /// Everything is merged and checked. This is the tree as it was before any step ran.
    Audit(Snapshot),
}

/// Paths start at the tree. The digest covers contents, not an archive, so that it holds for
/// any form of the source that differs only in files which nothing compiles.
pub struct Audited {
    digest: String,
    /// The directories of all that the merged files include.
    read: Vec<String>,
    /// The directories of the files that were compiled.
    compiled: Vec<String>,
    /// The files in those that were not.
    except: Vec<String>,
}

/// The digest of each source file, by its path in the tree.
pub struct Snapshot(BTreeMap<String, String>);

impl Audited {
    pub fn parse(text: &str) -> Result<Self> {
        let read = |table: &mut Table| {
            Ok(Self {
                digest: table.string("digest")?,
                read: table.strings("read")?,
                compiled: table.strings("compiled")?,
                except: table.strings("except")?,
            })
        };
        Table::parse(text, read).context(AUDITED)
    }

    pub fn describes(&self, tree: &Path) -> Result<bool> {
        let listings = self.read.iter().map(|dir| files::list(&tree.join(dir)));
        let snapshot = Snapshot::of_files(tree, listings.collect::<Result<Vec<_>>>()?.concat())?;
        Ok(snapshot.digest(&self.read) == self.digest)
    }

    pub fn covers(&self, file: &Path, tree: &Path) -> bool {
        let name = relative(file, tree);
        self.compiled.iter().any(|dir| dir == dir_of(&name)) && !self.except.contains(&name)
    }
}

impl Snapshot {
    pub fn of(tree: &Path) -> Result<Self> {
        Self::of_files(tree, files::walk(tree, &|_| false)?)
    }

    fn of_files(tree: &Path, paths: Vec<PathBuf>) -> Result<Self> {
        let is_source = |path: &&PathBuf| {
            SOURCES.iter().any(|pattern| files::matches(pattern, files::name(path)))
                && path.is_file()
        };
        let row = |path: &PathBuf| Ok((relative(path, tree), digest::of_file(path)?));
        paths.iter().filter(is_source).map(row).collect::<Result<_>>().map(Self)
    }

    fn digest(&self, dirs: &[String]) -> String {
        let dirs: BTreeSet<&str> = dirs.iter().map(String::as_str).collect();
        let inside = self.0.iter().filter(|(name, _)| dirs.contains(dir_of(name)));
        digest::of_text(&String::from_iter(inside.map(|(name, sum)| format!("{sum} {name}\n"))))
    }

    /// The record of an audit that compiled and read these files.
    pub fn record(
        &self,
        tree: &Path,
        compiled: &[&Path],
        read: &BTreeSet<PathBuf>,
    ) -> Result<String> {
        let compiled: BTreeSet<String> = compiled.iter().map(|file| relative(file, tree)).collect();
        let read: BTreeSet<String> = read.iter().map(|file| relative(file, tree)).collect();
        // A step may have copied a header, or linked to it, from where the source has it.
        let placed = read.iter().filter(|name| !self.0.contains_key(*name));
        let copies: BTreeSet<String> =
            placed.filter_map(|name| digest::of_file(&tree.join(name)).ok()).collect();
        let originals =
            self.0.iter().filter(|(_, sum)| copies.contains(*sum)).map(|(name, _)| name);
        let configure = "configure".to_owned();
        let read = dirs_of(read.iter().chain(originals).chain(&compiled).chain([&configure]));

        let dirs = dirs_of(compiled.iter());
        let is_left_out = |name: &&String| {
            name.ends_with(".c")
                && !compiled.contains(*name)
                && dirs.iter().any(|it| it == dir_of(name))
        };
        let except: Vec<String> = self.0.keys().filter(is_left_out).cloned().collect();
        Ok(format!(
            "# Written by a build with HPC_SRC_MERGE=audit.\ndigest = \"{}\"\n{}{}{}",
            self.digest(&read),
            list("read", &read),
            list("compiled", &dirs),
            list("except", &except)
        ))
    }
}

fn relative(file: &Path, tree: &Path) -> String {
    file.strip_prefix(tree).unwrap_or(file).to_string_lossy().into_owned()
}

fn dir_of(name: &str) -> &str {
    name.rsplit_once('/').map_or(".", |(dir, _)| dir)
}

fn dirs_of<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    BTreeSet::from_iter(names.map(|name| dir_of(name).to_owned())).into_iter().collect()
}
