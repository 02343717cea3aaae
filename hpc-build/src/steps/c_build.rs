//! Building C and C++ without upstream's build system, where that needs a tool that hosts lack.

use super::step::Step;
use crate::context::Build;
use crate::native::{self, Graph, Source, Target, Tuning};
use crate::texts::strings;
use crate::toolchain::Toolchain;
use hpc_store::store::Inputs;
use hpc_store::{Result, files};
use std::path::PathBuf;

/// A step that compiles and installs libraries and programs from lists of source files.
#[derive(Debug, Default)]
pub struct CBuild {
    flags: Vec<String>,
    helpers: Vec<String>,
    excluded: Vec<String>,
    targets: Vec<CTarget>,
    tuning: Tuning,
}

/// One library or program of a [`CBuild`].
#[derive(Debug, Default)]
pub struct CTarget {
    output: Target,
    sources: Vec<String>,
    objects: Vec<String>,
    uses: Vec<String>,
    exports: Option<String>,
}

impl CTarget {
    /// `lib/lib<name>.so.<version>`. The version's first number goes into the SONAME.
    pub fn library(name: &str, version: &str) -> Self {
        Self {
            output: Target::library("lib".as_ref(), name, &format!("lib{name}"), Some(version)),
            ..Self::default()
        }
    }

    /// A module at `path` in the prefix, known to [`crate::Recipe::plugins`] as `name`.
    pub fn plugin(name: &str, path: &str) -> Self {
        let soname = Some(files::name(path.as_ref()).to_owned());
        Self {
            output: Target { name: name.into(), path: path.into(), soname, ..Target::default() },
            ..Self::default()
        }
    }

    /// `bin/<name>`.
    pub fn program(name: &str) -> Self {
        Self { output: Target::program(format!("bin/{name}").into()), ..Self::default() }
    }

    /// Adds the files that fit `patterns`.
    pub fn sources(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.sources.extend(strings(patterns));
        self
    }

    /// Adds objects, or archives to take members from, that an earlier step or a dependency has made.
    pub fn objects(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.objects.extend(strings(patterns));
        self
    }

    /// Links libraries of this step, of a dependency or of the C library.
    pub fn uses(mut self, libraries: impl IntoIterator<Item: ToString>) -> Self {
        self.uses.extend(strings(libraries));
        self
    }

    /// The linker version script that says which symbols it exports.
    pub fn exports(mut self, script: &str) -> Self {
        self.exports = Some(script.to_owned());
        self
    }
}

impl CBuild {
    /// A build with these compiler flags for every file.
    pub fn new(flags: impl IntoIterator<Item: ToString>) -> Self {
        Self { flags: strings(flags).collect(), ..Self::default() }
    }

    /// Files from which each target takes only what it refers to.
    pub fn helpers(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.helpers.extend(strings(patterns));
        self
    }

    /// Files to leave out of every target. Here `*` also spans directories.
    pub fn exclude(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.excluded.extend(strings(patterns));
        self
    }

    /// Adds targets, each after those that it uses.
    pub fn targets(mut self, targets: impl IntoIterator<Item = CTarget>) -> Self {
        self.targets.extend(targets);
        self
    }

    /// How the files are compiled.
    pub fn tuning(mut self, tuning: Tuning) -> Self {
        self.tuning = tuning;
        self
    }

    fn add_sources(
        &self,
        build: &Build,
        graph: &mut Graph,
        patterns: &[String],
    ) -> Result<Vec<usize>> {
        let flags: Vec<String> =
            self.flags.iter().map(|flag| build.expand(flag)).chain(build.include_flags()).collect();
        let mut paths = build.matching(patterns)?;
        paths.retain(|path| !native::fits_any(&self.excluded, path, &build.tree));
        let add =
            |path| graph.add_source(Source { path, dir: build.tree.clone(), flags: flags.clone() });
        Ok(paths.into_iter().map(add).collect())
    }
}

impl Step for CBuild {
    fn describe(&self, inputs: &mut Inputs) {
        inputs
            .add("flags", &self.flags)
            .add("helpers", &self.helpers)
            .add("exclude", &self.excluded);
        for CTarget { output, sources, objects, uses, exports } in &self.targets {
            let mut target = Inputs::default();
            target
                .add("names", [&output.name])
                .add("names", &output.aliases)
                .add("sources", sources);
            target.add("objects", objects).add("uses", uses).add("exports", exports);
            inputs.nest(&output.path.to_string_lossy(), target);
        }
        self.tuning.describe(inputs);
    }

    fn programs(&self, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(native::programs(toolchain))
    }

    fn run(&self, build: &Build) -> Result {
        let mut graph = Graph::default();
        let helpers = self.add_sources(build, &mut graph, &self.helpers)?;
        for recipe in &self.targets {
            let mut target = recipe.output.clone();
            target.sources = self.add_sources(build, &mut graph, &recipe.sources)?;
            target.helpers = helpers.clone();
            target.objects = build.matching(&recipe.objects)?;
            for name in &recipe.uses {
                match graph.targets.iter().position(|earlier| earlier.name == *name) {
                    Some(index) => target.needs.push(index),
                    None => target.flags.push(format!("-l{name}")),
                }
            }
            let script = recipe.exports.iter().map(|script| build.path(script));
            target
                .flags
                .extend(script.map(|script| format!("-Wl,--version-script={}", script.display())));
            target.flags.extend(["-pthread", "-Wl,--no-undefined"].map(String::from));
            graph.targets.push(target);
        }
        native::build(build, &graph, &self.tuning)
    }
}
