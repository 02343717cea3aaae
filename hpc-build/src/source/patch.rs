//! A crate's `patches/*.patch`: each gives its reason, then a unified diff of one file.

use crate::error::{Context, Result};
use crate::files;
use std::path::Path;

#[derive(Debug)]
pub struct Patch {
    pub name: String,
    text: String,
}

pub fn read_all(crate_dir: &Path) -> Result<Vec<Patch>> {
    let read = |path: &std::path::PathBuf| {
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

    pub fn apply(&self, tree: &Path) -> Result {
        let diff = diffy::Patch::from_str(self.diff()).context(&self.name)?;
        let file = diff.original().and_then(|file| file.strip_prefix("a/"));
        let path = tree.join(file.context(format_args!("{} names no file", self.name))?);
        let patched = diffy::apply(&files::read(&path)?, &diff);
        files::write(&path, patched.context(format_args!("{} does not apply", self.name))?)?;
        files::backdate_path(&path)
    }
}
