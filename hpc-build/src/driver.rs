//! A build script's run, from settings to link metadata.

use crate::error::{Context, Error, Result, bail};
use crate::jobs::{self, Jobs};
use crate::linkage::{BUILT_CFG, STATIC_CFG};
use crate::log::{Log, likely_fix};
use crate::prefix::{self, Prefix};
use crate::recipe::Recipe;
use crate::site::Site;
use crate::source::patch::{self, Patch};
use crate::source::{Origins, Pin, Replacement, Selection, unpack};
use crate::store::{self, Claim, Entry, Store};
use crate::toolchain::{self, Toolchain};
use crate::{cargo, digest, env, files};
use std::path::{Path, PathBuf};

/// Raise this when the engine starts to turn the same recipe into a different prefix.
const EPOCH: u32 = 1;

/// The whole of a build script: builds what `describe` describes, unless the store has it, and
/// tells Cargo how to link it. On failure it prints a short report and exits.
pub fn run(describe: impl FnOnce(&mut Recipe) -> Result) {
    match try_run(describe) {
        Ok(()) => cargo::flush(),
        Err(error) => {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }
}

fn try_run(describe: impl FnOnce(&mut Recipe) -> Result) -> Result {
    let tokens = jobs::tokens()?;
    let crate_dir = PathBuf::from(env::from_cargo("CARGO_MANIFEST_DIR")?);
    let pin = Pin::read(&crate_dir)?;
    for input in ["pin.toml", "patches"].into_iter().filter(|input| crate_dir.join(input).exists())
    {
        cargo::watch(Path::new(input));
    }
    cargo::emit("rustc-check-cfg", format_args!("cfg({BUILT_CFG}, {STATIC_CFG})"));
    let mut recipe = Recipe {
        version: pin.version.clone(),
        dependencies: Prefix::dependencies(),
        ..Recipe::default()
    };
    describe(&mut recipe)?;

    if let Some(reason) = reason_to_skip()? {
        Prefix::absent(&reason).export();
        return recipe.bindings.map_or(Ok(()), |bindings| bindings.use_committed(&crate_dir));
    }
    toolchain::require_supported_target()?;
    let variable = |suffix| format!("{}_SRC_{suffix}", env::constant_case(&pin.name));
    let toolchain = Toolchain::detect()?;
    let origins = Origins::from_env()?;
    let replacement = Replacement::from_env(&variable("SOURCE"), &origins)?;
    let existing = env::path(&variable("PREFIX"))?;
    let is_pinned = replacement.is_none() && existing.is_none();

    let prefix = if let Some(root) = existing {
        if replacement.is_some() {
            bail!("{} and {} are both set; unset one", variable("SOURCE"), variable("PREFIX"));
        }
        let prefix = Prefix::existing(
            &root,
            &pin.name,
            recipe.header.as_deref(),
            &recipe.linkage.required(),
        )
        .and_then(|prefix| {
            recipe.checks.iter().try_for_each(|check| check.on_existing(&root)).map(|()| prefix)
        })
        .context(format_args!("{}={}", variable("PREFIX"), root.display()))?;
        recipe.linkage.emit_existing(&prefix, &toolchain)?;
        prefix
    } else {
        let patches = patch::read_all(&crate_dir)?;
        let replacement = replacement.filter(|_| pin.archive.is_some());
        let build = Build {
            pin: &pin,
            recipe: &recipe,
            toolchain: &toolchain,
            origins,
            replacement,
            patches,
        };
        let root =
            build.find_or_build(tokens).context(format_args!("{} {}", pin.name, pin.version))?;
        let prefix = Prefix::built(&root, &recipe.dependencies);
        recipe.linkage.emit_built(&prefix);
        prefix
    };
    prefix.export();
    recipe
        .bindings
        .map_or(Ok(()), |bindings| bindings.provide(&crate_dir, &prefix, &toolchain, is_pinned))
}

/// A parent crate turns on our feature `part-of-<parent>`. When a site's install replaces that
/// parent, we are not needed, unless the user named us too and so left `default` on.
fn reason_to_skip() -> Result<Option<String>> {
    if env::text("DOCS_RS")?.is_some() {
        return Ok(Some("DOCS_RS is set".to_owned()));
    }
    let features = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for parent in
        features.filter_map(|name| name.strip_prefix("CARGO_FEATURE_PART_OF_").map(str::to_owned))
    {
        let variable = format!("{parent}_SRC_PREFIX");
        if !env::feature("default") && env::text(&variable)?.is_some() {
            return Ok(Some(format!("{variable} is set")));
        }
    }
    Ok(None)
}

struct Build<'a> {
    pin: &'a Pin,
    recipe: &'a Recipe,
    toolchain: &'a Toolchain,
    origins: Origins,
    replacement: Option<Replacement>,
    patches: Vec<Patch>,
}

impl Build<'_> {
    fn find_or_build(&self, tokens: jobserver::Client) -> Result<PathBuf> {
        self.recipe.dependencies.iter().try_for_each(Prefix::require_present)?;
        let store = Store::locate()?;
        let entry = store.entry(self.entry_name(&store)?);
        if !entry.is_complete() {
            let tools = self.recipe.steps.iter().map(|step| step.programs(self.toolchain));
            toolchain::require_programs(&tools.collect::<Result<Vec<_>>>()?.concat())?;
            let claim = entry.claim()?;
            if !entry.is_complete() {
                self.build(&store, &entry, &claim, tokens)?;
            }
        }
        entry.record_use();
        cargo::watch(&entry.prefix.join(store::MARKER));
        Ok(entry.prefix)
    }

    /// The key covers all that changes the output and nothing else: not the profile, not the project.
    /// The store's own path counts, because it is compiled in.
    fn entry_name(&self, store: &Store) -> Result<String> {
        let (version, source) = match (&self.replacement, &self.pin.archive) {
            (Some(replacement), _) => ("custom", replacement.identity()?),
            (None, archive) => {
                (&*self.pin.version, archive.as_ref().map(|pin| pin.identity()).unwrap_or_default())
            }
        };
        let Recipe { dependencies, steps, linkage, checks, .. } = self.recipe;
        let dependencies: Vec<&str> =
            dependencies.iter().map(|prefix| prefix.key.as_str()).collect();
        let patches: Vec<&str> = self.patches.iter().map(Patch::diff).collect();
        let Toolchain { flags, identity, .. } = self.toolchain;
        let inputs = (
            EPOCH,
            store.root(),
            source,
            patches,
            steps,
            linkage,
            checks,
            dependencies,
            flags,
            identity,
        );
        Ok(format!(
            "{}-{version}-{}",
            self.pin.name,
            &digest::of_text(&format!("{inputs:?}"))?[..16]
        ))
    }

    fn build(
        &self,
        store: &Store,
        entry: &Entry,
        claim: &Claim,
        tokens: jobserver::Client,
    ) -> Result {
        let log = Log::create(entry.log_path())?;
        let mut site = Site {
            tree: claim.scratch.clone(),
            scratch: &claim.scratch,
            prefix: &entry.prefix,
            destdir: &claim.destdir,
            stage: claim.destdir.join(entry.prefix.strip_prefix("/").unwrap_or(&entry.prefix)),
            dependencies: &self.recipe.dependencies,
            library_path: prefix::library_path(&self.recipe.dependencies),
            linkage: &self.recipe.linkage,
            pinned: self.replacement.is_none(),
            toolchain: self.toolchain,
            jobs: Jobs::new(tokens, &store::private_dir()?),
            log: &log,
        };
        let dir = claim.scratch.join("source");
        if let Some(replacement) = &self.replacement {
            site.tree = site.phase("unpack", || replacement.copy_into(&dir))?;
        } else if let Some(archive) = &self.pin.archive {
            let file = site.phase("fetch", || self.origins.fetch(archive, &store.archives()))?;
            let selection = Selection { subdir: &archive.subdir, skip: &archive.skip };
            site.tree = site.phase("unpack", || unpack(&file, &selection, &dir))?;
        }
        self.run_steps(&site).and_then(|()| entry.publish(&site.stage)).map_err(|error| {
            let fix = likely_fix(&error.to_string());
            Error::new(format!("{error}\n  log: {}\n  likely fix: {fix}", log.path.display()))
        })?;
        // The log of a finished build is megabytes of compiler commands that nobody needs.
        if env::text("HPC_SRC_MERGE")?.is_none() {
            files::remove(&log.path)?;
        }
        Ok(())
    }

    fn run_steps(&self, site: &Site) -> Result {
        for patch in &self.patches {
            match patch.apply(&site.tree) {
                // Another release may have the fix already.
                Err(error) if !site.pinned => cargo::warn(format_args!("skipped a patch: {error}")),
                result => result?,
            }
        }
        self.recipe.steps.iter().try_for_each(|step| step.run(site))?;
        keep_licences(site)?;
        site.phase("check", || self.recipe.checks.iter().try_for_each(|check| check.run(site)))
    }
}

/// Whoever ships a binary must ship these too.
fn keep_licences(site: &Site) -> Result {
    for pattern in ["LICENSE*", "COPYING*"] {
        for licence in files::glob(&site.tree, pattern)?.iter().filter(|path| path.is_file()) {
            files::copy(licence, &site.stage.join("share/licenses").join(files::name(licence)))?;
        }
    }
    Ok(())
}
