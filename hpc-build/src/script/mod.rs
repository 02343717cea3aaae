//! A build script's run, from settings to link metadata.

mod cargo;
mod demand;
mod existing;
mod ffi;
mod link;
mod metadata;

use crate::audited::AUDITED;
use crate::builder::{self, Builder, Source};
use crate::prefix::Prefix;
use crate::recipe::Recipe;
use crate::toolchain::{self, Toolchain};
use crate::{notices, steps};
pub use cargo::feature;
use hpc_store::source::{Pin, Replacement};
use hpc_store::store::{Entry, MANIFEST, Store};
use hpc_store::{Context, Result, bail, files, settings};
use std::path::{Path, PathBuf};

/// The whole of a build script: builds what `describe` describes, unless the store has it, and
/// tells Cargo how to link it. On failure it prints a short report and exits.
pub fn run(describe: impl FnOnce(&mut Recipe) -> Result) {
    steps::serve_if_child();
    if let Err(error) = try_run(describe) {
        eprintln!("error: {error}");
        notices::so_far().iter().for_each(|notice| eprintln!("warning: {notice}"));
        std::process::exit(1);
    }
    if !demand::is_demanded() {
        cargo::show_hidden_notices();
    }
    cargo::flush();
}

fn try_run(describe: impl FnOnce(&mut Recipe) -> Result) -> Result {
    let (tokens, crate_dir) = (toolchain::tokens()?, cargo::crate_dir()?);
    let inputs = ["pin.toml", "patches", AUDITED].map(|input| crate_dir.join(input));
    inputs.iter().filter(|input| input.exists()).for_each(|input| settings::consult(input));
    let pin = Pin::read(&crate_dir)?;
    let mut recipe = Recipe {
        version: pin.version.clone(),
        is_plain: settings::choice("HPC_SRC_BUILD", &[("fast", false), ("plain", true)])?,
        dependencies: metadata::dependencies(),
        ..Recipe::default()
    };
    if settings::text("DOCS_RS")?.is_some() {
        recipe.skipped = true;
        describe(&mut recipe)?;
        metadata::export(&Prefix::default(), Path::new(""));
        recipe.bindings.map_or(Ok(()), |_| ffi::use_committed())?;
    } else {
        require_supported_target()?;
        let script = Script { tokens, waits: demand::may_wait()? };
        let result = script.provide(pin, recipe, describe);
        if !script.waits {
            result?;
        } else {
            // Whatever is wrong or worth a warning comes up again if the library is needed.
            notices::so_far().clear();
            if result.is_err() {
                cargo::retract();
                metadata::export(&Prefix::default(), Path::new(""));
            }
            demand::offer()?;
        }
    }
    let settings = [link::BUILT_CFG, link::STATIC_CFG, ffi::CFG].join(", ");
    cargo::emit("rustc-check-cfg", format_args!("cfg({settings})"));
    Ok(())
}

/// Refuses, before any work, a target that the recipes cannot serve.
fn require_supported_target() -> Result {
    let (target, host) = (cargo::variable("TARGET")?, cargo::variable("HOST")?);
    if !target.ends_with("-linux-gnu") {
        bail!("cannot build for {target}: this stack needs Linux with glibc (*-linux-gnu)");
    }
    if target != host {
        bail!(
            "cannot cross-compile from {host} to {target}: the build runs the programs that it \
             makes, to check them. Build on a {target} machine."
        );
    }
    Ok(())
}

struct Script {
    tokens: jobserver::Client,
    /// The build is left to whichever recipe needs it: see [`demand`].
    waits: bool,
}

impl Script {
    fn provide(
        &self,
        pin: Pin,
        mut recipe: Recipe,
        describe: impl FnOnce(&mut Recipe) -> Result,
    ) -> Result {
        let [source_variable, prefix_variable] = ["SOURCE", "PREFIX"]
            .map(|it| format!("{}_SRC_{it}", settings::constant_case(&pin.name)));
        let (name, toolchain) = (pin.name.clone(), Toolchain::detect(feature("native"))?);
        let mut source = Source::pinned(pin)?;
        let replacement = Replacement::from_env(&source_variable, &source.origins)?;
        let site = settings::path(&prefix_variable)?;
        if site.is_some() && replacement.is_some() {
            bail!("{source_variable} and {prefix_variable} are both set; unset one");
        }
        let is_pinned = site.is_none() && replacement.is_none();
        recipe.skipped = site.is_some();
        if site.is_none() && !self.waits {
            demand::fulfil(&recipe.dependencies, &self.tokens)?;
        }
        describe(&mut recipe)?;

        let prefix = if let Some(root) = &site {
            let found = existing::find(root, &recipe);
            let prefix = found.context(format_args!("{prefix_variable}={}", root.display()))?;
            link::existing(&recipe, &prefix, &toolchain)?;
            prefix
        } else {
            if recipe.from_wheels && replacement.is_some() {
                bail!("{source_variable} is set, but these features build from wheels, not source");
            }
            if !recipe.from_wheels && source.pin.archive.is_some() {
                source.replacement = replacement;
                source.add_from(&cargo::crate_dir()?, recipe.is_plain)?;
            }
            self.build(Builder {
                source,
                recipe: &recipe,
                toolchain: &toolchain,
                tokens: &self.tokens,
            })?
        };
        if demand::is_demanded() {
            return Ok(());
        }
        let is_there = site.is_none() && !self.waits;
        let manifest = if is_there { prefix.root.join(MANIFEST) } else { outline(&name, &recipe)? };
        metadata::export(&prefix, &manifest);
        self.provide_ffi(&recipe, &prefix, &toolchain, is_pinned)
    }

    fn build(&self, builder: Builder) -> Result<Prefix> {
        let recipe = builder.recipe;
        let root = match self.waits {
            true => builder.entry(&Store::locate()?)?.prefix,
            false => builder.find_or_build()?,
        };
        let prefix = Prefix::built(&root, &recipe.dependencies);
        link::built(recipe, &prefix);
        if self.waits {
            link::advice_if_never_built(recipe)?;
        } else {
            link::withdraw_advice()?;
            Entry::vital_files(&root).iter().for_each(|file| settings::consult(file));
        }
        Ok(prefix)
    }

    fn provide_ffi(
        &self,
        recipe: &Recipe,
        prefix: &Prefix,
        toolchain: &Toolchain,
        is_pinned: bool,
    ) -> Result {
        let Some(bindings) = &recipe.bindings else { return Ok(()) };
        let all = [prefix].into_iter().chain(&recipe.dependencies);
        let includes: Vec<&Path> = all.map(Prefix::include).filter(|dir| dir.is_dir()).collect();
        if feature("bindgen") {
            ffi::use_generated(bindings, &includes, toolchain)
        } else if ffi::are_known_to_fit(is_pinned, toolchain) {
            ffi::use_committed()
        } else if self.waits {
            Ok(())
        } else {
            // A crate that only recipes use does without its `ffi`.
            let result = ffi::use_if_they_fit(bindings, &includes, toolchain);
            if cargo::is_standalone() { result } else { Ok(()) }
        }
    }
}

/// Writes the manifest of a library that has none in its prefix, and returns its path.
fn outline(name: &str, recipe: &Recipe) -> Result<PathBuf> {
    let path = cargo::out_dir()?.join("manifest.toml");
    files::write(&path, builder::outline(name, recipe).to_string()).map(|()| path)
}
