//! What a `build.rs` says about its library.

use crate::bindings::Bindings;
use crate::check::Check;
use crate::linkage::{Library, Linkage};
use crate::prefix::Prefix;
use crate::steps::Step;
use crate::texts::strings;
use hpc_store::store::{Contents, Loader};
use hpc_store::{Context, Result};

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
    pub(crate) is_plain: bool,
    pub(crate) from_wheels: bool,
    pub(crate) dependencies: Vec<Prefix>,
    pub(crate) steps: Vec<Box<dyn Step>>,
    pub(crate) checks: Vec<Check>,
    pub(crate) linkage: Linkage,
    pub(crate) header: Option<String>,
    pub(crate) header_mark: Option<(String, String)>,
    pub(crate) package: Option<String>,
    pub(crate) contents: Contents,
    pub(crate) bindings: Option<Bindings>,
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

    /// Whether the steps will not run: on docs.rs, or because a site's install is used. The
    /// dependencies may then be absent.
    pub fn is_skipped(&self) -> bool {
        self.skipped
    }

    pub(crate) fn is_shared_only(&self) -> bool {
        self.is_plain || self.linkage.shared_only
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

    /// Appends a step that stands in for upstream's own build, and so is no part of the plain one.
    pub fn fast_step(&mut self, step: impl Step + 'static) -> &mut Self {
        if self.is_plain { self } else { self.step(step) }
    }

    /// Appends a step of upstream's own build, for `HPC_SRC_BUILD=plain` alone.
    pub fn plain_step(&mut self, step: impl Step + 'static) -> &mut Self {
        if self.is_plain { self.step(step) } else { self }
    }

    /// Says that people build against it, so that `cargo hpc env` puts it on their search paths
    /// and sets `variables`: each `NAME=value`, with `{prefix}` and `{lib}` for its directories.
    pub fn offer(&mut self, variables: &[&str]) -> &mut Self {
        self.contents.is_offered = true;
        self.contents.variables.extend(strings(variables));
        self
    }

    /// Files that it reads at run time however it is linked, and that a bundle must therefore
    /// have. Each path starts at the prefix, and stands for all paths that start so.
    pub fn reads(&mut self, paths: &[&str]) -> &mut Self {
        self.contents.data.extend(strings(paths));
        self
    }

    /// Libraries of its dependencies that it opens at run time, by the starts of their names.
    pub fn opens(&mut self, files: &[&str]) -> &mut Self {
        self.contents.opens.extend(strings(files));
        self
    }

    /// What a bundle must have beside one of its shared libraries.
    pub fn loader(&mut self, loader: Loader) -> &mut Self {
        self.contents.loaders.push(loader);
        self
    }

    /// The programs that every bundle has, from `libexec` or `bin`; the `command=program` pairs
    /// that it offers; and shell assignments for those, in which `$root` is the bundle.
    pub fn launcher(
        &mut self,
        programs: &[&str],
        commands: &[&str],
        variables: &[&str],
    ) -> &mut Self {
        self.contents.programs.extend(strings(programs));
        self.contents.commands.extend(strings(commands));
        self.contents.command_variables.extend(strings(variables));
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

    /// The header that every install has. A site's install must have it too.
    pub fn header(&mut self, header: &str) -> &mut Self {
        self.header = Some(header.to_owned());
        self.expect_files([format!("include/{header}")])
    }

    /// Refuses a site's install whose header lacks `text`, with this advice. Other libraries may
    /// have a header of the same name.
    pub fn header_has(&mut self, text: &str, advice: &str) -> &mut Self {
        self.header_mark = Some((text.to_owned(), advice.to_owned()));
        self
    }

    /// The pkg-config package through which a site's install is found.
    pub fn package(&mut self, name: &str) -> &mut Self {
        self.package = Some(name.to_owned());
        self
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
