//! A crate's `patches/*.patch`: each gives its reason, then a unified diff.

use crate::{Context, Result, files};
use diffy::patch_set::{ParseOptions, PatchSet};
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
    /// Its file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The change alone: rewording the reason rebuilds nothing.
    pub fn diff(&self) -> &str {
        self.text.find("--- a/").map_or("", |start| &self.text[start..])
    }

    /// Changes all of its files or none, and returns their paths.
    pub fn apply(&self, tree: &Path) -> Result<Vec<PathBuf>> {
        let patched = self.results(tree, diffy::apply)?;
        patched.into_iter().map(|(path, text)| files::write(&path, text).map(|()| path)).collect()
    }

    /// Whether the tree has this change already.
    pub fn is_in(&self, tree: &Path) -> bool {
        self.results(tree, |text, diff| diffy::apply(text, &diff.reverse())).is_ok()
    }

    /// Each file, and what `change` makes of it.
    fn results(
        &self,
        tree: &Path,
        change: impl Fn(&str, &diffy::Patch<'_, str>) -> Result<String, diffy::ApplyError>,
    ) -> Result<Vec<(PathBuf, String)>> {
        let mut results = Vec::new();
        for part in PatchSet::parse(self.diff(), ParseOptions::unidiff()) {
            let part = part.context(&self.name)?;
            let diff = part.patch().as_text().context(format_args!("{} is binary", self.name))?;
            let file = diff.original().and_then(|file| file.strip_prefix("a/"));
            let file = file.context(format_args!("{} names no file", self.name))?;
            let path = tree.join(file);
            let changed = change(&files::read(&path)?, diff);
            let failure = format_args!("{} does not apply to {file}", self.name);
            results.push((path, changed.context(failure)?));
        }
        Ok(results)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_changes_all_of_its_files_or_none() {
        let part =
            |file| format!("--- a/{file}\n+++ b/{file}\n@@ -1,2 +1,2 @@\n top\n-old\n+new\n");
        let text = format!("The reason.\n\n{}{}", part("a.c"), part("b.c"));
        let (patch, tree) =
            (Patch { name: "both.patch".into(), text }, tempfile::tempdir().unwrap());
        let [a, b] = ["a.c", "b.c"].map(|file| tree.path().join(file));
        files::write(&a, "top\nold\n").unwrap();
        files::write(&b, "top\nother\n").unwrap();
        let error = patch.apply(tree.path()).unwrap_err().to_string();
        assert!(error.starts_with("both.patch does not apply to b.c"), "{error}");
        assert_eq!(files::read(&a).unwrap(), "top\nold\n");

        files::write(&b, "top\nold\n").unwrap();
        assert!(!patch.is_in(tree.path()));
        assert_eq!(patch.apply(tree.path()).unwrap(), [a, b.clone()]);
        assert_eq!(files::read(&b).unwrap(), "top\nnew\n");
        assert!(patch.is_in(tree.path()));
    }
}
