//! A crate's `patches/*.patch`: each gives its reason, then a unified diff of one file.

use crate::error::{Context, Result};
use crate::files;
use std::path::{Path, PathBuf};

/// One patch file.
#[derive(Debug)]
pub struct Patch {
    name: String,
    text: String,
}

/// A crate's patches, in name order.
pub fn read_all(crate_dir: &Path) -> Result<Vec<Patch>> {
    let read = |path: &PathBuf| {
        // A checkout made with `core.autocrlf` has other line ends than the source it patches.
        Ok(Patch {
            name: files::name(path).to_owned(),
            text: files::read(path)?.replace("\r\n", "\n"),
        })
    };
    files::glob(crate_dir, "patches/*.patch")?.iter().map(read).collect()
}

impl Patch {
    /// The change alone: rewording the reason rebuilds nothing.
    pub fn diff(&self) -> &str {
        self.text.find("--- a/").map_or("", |start| &self.text[start..])
    }

    /// Changes the file, and returns its path.
    pub fn apply(&self, tree: &Path) -> Result<PathBuf> {
        let (diff, path) = self.parse(tree)?;
        let patched = diffy::apply(&files::read(&path)?, &diff);
        files::write(&path, patched.context(format_args!("{} does not apply", self.name))?)?;
        Ok(path)
    }

    /// Whether the tree has this change already.
    pub fn is_in(&self, tree: &Path) -> bool {
        self.parse(tree).is_ok_and(|(diff, path)| {
            files::read(&path).is_ok_and(|text| diffy::apply(&text, &diff.reverse()).is_ok())
        })
    }

    fn parse(&self, tree: &Path) -> Result<(diffy::Patch<'_, str>, PathBuf)> {
        let diff = diffy::Patch::from_str(self.diff()).context(&self.name)?;
        let file = diff.original().and_then(|file| file.strip_prefix("a/"));
        let path = tree.join(file.context(format_args!("{} names no file", self.name))?);
        Ok((diff, path))
    }
}
