//! What a recipe knows about its files that upstream's build does not say.

use crate::texts::strings;
use hpc_store::files;
use hpc_store::store::Inputs;
use std::path::Path;

/// How a step's C files are compiled. Patterns are paths in the source tree, and `*` spans directories.
#[derive(Debug, Default)]
pub struct Tuning {
    levels: Vec<(String, Vec<String>)>,
    apart: Vec<String>,
    clashing_headers: Vec<String>,
    pub(super) unguarded: Vec<String>,
    two_forms: Vec<String>,
    pub(super) shared_flags: Vec<String>,
    pub(super) static_flags: Vec<String>,
}

impl Tuning {
    /// Everything at `-O2`, and merged where it can be.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles the files that fit `patterns` at `level`, such as `-O3`. The first match counts.
    pub fn optimize(mut self, level: &str, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.levels.push((level.to_owned(), strings(patterns).collect()));
        self
    }

    /// Never merges these files with others.
    pub fn keep_apart(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.apart.extend(strings(patterns));
        self
    }

    /// Merges the files that include a header with this name only with one another, which saves
    /// the attempts that would fail.
    pub fn clashing_header(mut self, name: &str) -> Self {
        self.clashing_headers.push(name.to_owned());
        self
    }

    /// Headers that lack an include guard by oversight, and would keep their users from merging.
    pub fn unguarded_headers(mut self, paths: impl IntoIterator<Item: ToString>) -> Self {
        self.unguarded.extend(strings(paths));
        self
    }

    /// Compiles these files twice, with the flags of the shared form and of the static one.
    pub fn two_forms(
        mut self,
        patterns: impl IntoIterator<Item: ToString>,
        shared: &[&str],
        archived: &[&str],
    ) -> Self {
        self.two_forms.extend(strings(patterns));
        self.shared_flags.extend(strings(shared));
        self.static_flags.extend(strings(archived));
        self
    }

    pub(crate) fn describe(&self, inputs: &mut Inputs) {
        let Self {
            levels,
            apart,
            clashing_headers,
            unguarded,
            two_forms,
            shared_flags,
            static_flags,
        } = self;
        inputs.add(
            "optimize",
            levels.iter().map(|(level, paths)| format!("{level}: {}", paths.join(" "))),
        );
        inputs
            .add("apart", apart)
            .add("clashing-headers", clashing_headers)
            .add("unguarded", unguarded);
        inputs
            .add("two-forms", two_forms)
            .add("shared-flags", shared_flags)
            .add("static-flags", static_flags);
    }

    pub(super) fn level(&self, path: &Path, tree: &Path) -> &str {
        let found = self.levels.iter().find(|(_, patterns)| fits_any(patterns, path, tree));
        found.map_or("-O2", |(level, _)| level)
    }

    pub(super) fn clash_among(&self, includes: &[&str]) -> Option<usize> {
        self.clashing_headers
            .iter()
            .position(|name| includes.iter().any(|operand| operand.contains(name)))
    }

    pub(super) fn is_apart(&self, path: &Path, tree: &Path) -> bool {
        fits_any(&self.apart, path, tree)
    }

    pub(super) fn has_two_forms(&self, path: &Path, tree: &Path) -> bool {
        fits_any(&self.two_forms, path, tree)
    }
}

/// Whether `path`, taken relative to `root`, fits one of `patterns`.
pub fn fits_any(patterns: &[String], path: &Path, root: &Path) -> bool {
    let relative = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    patterns.iter().any(|pattern| files::matches(pattern, &relative))
}
