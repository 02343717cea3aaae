//! What a `build.rs` says about its library.

use crate::check::Check;
use crate::error::{Context, Result};
use crate::ffi::Bindings;
use crate::linkage::{Library, Linkage};
use crate::prefix::Prefix;
use crate::steps::Step;

/// The steps that build a library, what they must produce, and what a Rust program links.
///
/// A recipe is data: nothing runs until it is complete, and only if the store lacks its result.
/// In any text, `{prefix}` stands for the final install directory and `{stage}` for the directory
/// that becomes it; `{tree}` for the source; `{cc}` and `{cxx}` for the compilers; and
/// `{library_path}` for the dependencies' library directories.
#[derive(Default)]
pub struct Recipe {
    pub(crate) version: String,
    pub(crate) skipped: bool,
    pub(crate) from_wheels: bool,
    pub(crate) dependencies: Vec<Prefix>,
    pub(crate) steps: Vec<Box<dyn Step>>,
    pub(crate) checks: Vec<Check>,
    pub(crate) linkage: Linkage,
    pub(crate) header: Option<String>,
    pub(crate) bindings: Option<Bindings>,
}

pub(crate) fn strings(items: impl IntoIterator<Item: ToString>) -> impl Iterator<Item = String> {
    items.into_iter().map(|item| item.to_string())
}

impl Recipe {
    /// The pinned version.
    pub fn version(&self) -> String {
        self.version.clone()
    }

    /// The prefix of a `*-src` crate that this one depends on, by its library's name.
    pub fn dependency(&self, name: &str) -> Result<Prefix> {
        self.optional_dependency(name)
            .context(format_args!("this crate does not depend on {name}-src"))
    }

    /// As [`Self::dependency`], for one that a feature turns on.
    pub fn optional_dependency(&self, name: &str) -> Option<Prefix> {
        self.dependencies.iter().find(|prefix| prefix.is_named(name)).cloned()
    }

    /// Whether nothing will be built or linked, as on docs.rs. Dependencies may then be absent too.
    pub fn is_skipped(&self) -> bool {
        self.skipped
    }

    /// Starts from the pin's wheels, unpacked into one tree, in place of its source.
    pub fn use_wheels(&mut self) -> &mut Self {
        self.from_wheels = true;
        self
    }

    /// Appends a step.
    pub fn step(&mut self, step: impl Step + 'static) -> &mut Self {
        self.steps.push(Box::new(step));
        self
    }

    /// Libraries that a Rust program links, in the order in which they must initialise.
    pub fn link(&mut self, names: impl IntoIterator<Item: ToString>) -> &mut Self {
        self.linkage.libraries.extend(strings(names).map(|name| Library { name, plugin: false }));
        self
    }

    /// Modules that the shared libraries load by themselves, and that a static program must carry.
    pub fn plugins(&mut self, names: impl IntoIterator<Item: ToString>) -> &mut Self {
        self.linkage.libraries.extend(strings(names).map(|name| Library { name, plugin: true }));
        self
    }

    /// Libraries that a dependency links on this crate's behalf.
    pub fn reexport(&mut self, names: impl IntoIterator<Item: ToString>) -> &mut Self {
        self.linkage.reexported.extend(strings(names));
        self
    }

    /// Says that the steps install only shared libraries, so programs link those.
    pub fn shared_only(&mut self) -> &mut Self {
        self.linkage.shared_only = true;
        self
    }

    /// Libraries of the host, such as `stdc++`, that the static form needs.
    pub fn system_libraries(&mut self, names: impl IntoIterator<Item: ToString>) -> &mut Self {
        self.linkage.system.extend(strings(names));
        self
    }

    /// Renames this library's symbols in the static stack, because programs often have a copy already.
    pub fn private_symbols(&mut self) -> &mut Self {
        self.linkage.private = true;
        self
    }

    /// The header that every install has. It locates the include directory of a site's install.
    pub fn header(&mut self, header: &str) -> &mut Self {
        self.header = Some(header.to_owned());
        self.expect_files([format!("include/{header}")])
    }

    /// How the crate's `ffi` module is generated.
    pub fn bindings(&mut self, bindings: Bindings) -> &mut Self {
        self.bindings = Some(bindings);
        self
    }

    /// Fails the build unless the prefix has these files.
    pub fn expect_files(&mut self, paths: impl IntoIterator<Item: ToString>) -> &mut Self {
        self.checks.extend(strings(paths).map(Check::File));
        self
    }

    /// Fails the build unless a program of the prefix, given as its path and arguments, prints each
    /// of `features`. Runs of white space count as one space.
    pub fn expect_output(
        &mut self,
        command: &str,
        features: impl IntoIterator<Item: ToString>,
    ) -> &mut Self {
        self.checks.push(Check::Output {
            command: command.to_owned(),
            features: strings(features).collect(),
        });
        self
    }
}
