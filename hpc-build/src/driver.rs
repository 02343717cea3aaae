//! A build script's run, from settings to link metadata.

use crate::builder::Build;
use crate::error::{Context, Result, bail};
use crate::linkage::{BUILT_CFG, STATIC_CFG};
use crate::prefix::Prefix;
use crate::recipe::Recipe;
use crate::source::{Origins, Pin, Replacement, patch};
use crate::toolchain::{self, Toolchain};
use crate::{cargo, env, jobs};
use std::path::{Path, PathBuf};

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
    let reason_to_skip = reason_to_skip()?;
    if reason_to_skip.is_none() {
        toolchain::require_supported_target()?;
    }
    let mut recipe = Recipe {
        skipped: reason_to_skip.is_some(),
        version: pin.version.clone(),
        dependencies: Prefix::dependencies(),
        ..Recipe::default()
    };
    describe(&mut recipe)?;

    if let Some(reason) = reason_to_skip {
        Prefix::absent(&reason).export();
        return recipe.bindings.map_or(Ok(()), |bindings| bindings.use_committed(&crate_dir));
    }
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
        if recipe.from_wheels && replacement.is_some() {
            bail!(
                "{} is set, but these features build from wheels, not source",
                variable("SOURCE")
            );
        }
        let patches = if recipe.from_wheels { Vec::new() } else { patch::read_all(&crate_dir)? };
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
    let Some(bindings) = recipe.bindings else { return Ok(()) };
    let present = recipe.dependencies.iter().filter(|prefix| prefix.require_present().is_ok());
    let includes: Vec<&Path> = [&prefix].into_iter().chain(present).map(Prefix::include).collect();
    bindings.provide(&crate_dir, &includes, &toolchain, is_pinned)
}

/// A parent crate turns on our feature `part-of-<parent>`. When a site's install replaces that
/// parent, we are not needed, unless the user named us too and so left `default` on, or another
/// crate turned on `needed`.
fn reason_to_skip() -> Result<Option<String>> {
    if env::text("DOCS_RS")?.is_some() {
        return Ok(Some("DOCS_RS is set".to_owned()));
    }
    let features = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for parent in
        features.filter_map(|name| name.strip_prefix("CARGO_FEATURE_PART_OF_").map(str::to_owned))
    {
        let variable = format!("{parent}_SRC_PREFIX");
        if !env::feature("default") && !env::feature("needed") && env::text(&variable)?.is_some() {
            return Ok(Some(format!("{variable} is set")));
        }
    }
    Ok(None)
}
