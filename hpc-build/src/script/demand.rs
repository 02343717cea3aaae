//! Building a library only when something that is really built needs it.
//!
//! A site's install may replace any crate above this one, and a build script cannot see who
//! depends on it. So while any `*_SRC_PREFIX` is set, a crate that only recipes depend on leaves
//! its build for later. Each recipe that does build runs the scripts of such dependencies again,
//! this time in earnest. No crate names another, and none can be left out that a recipe needs.

use super::{cargo, metadata};
use crate::notices;
use crate::prefix::Prefix;
use hpc_store::{Context, Error, Result, files, process, settings};
use std::env;
use std::path::Path;
use std::process::Command;

/// The argument of a script that is run again.
const DEMANDED: &str = "--hpc-src-demanded";

/// The starts of the variables through which Cargo tells a script which crate it serves.
const OF_THE_CRATE: [&str; 5] =
    ["CARGO_FEATURE_", "CARGO_MANIFEST_", "CARGO_PKG_", "DEP_", "OUT_DIR"];

pub fn is_demanded() -> bool {
    env::args().nth(1).as_deref() == Some(DEMANDED)
}

pub fn may_wait() -> Result<bool> {
    if is_demanded() || cargo::is_standalone() || cargo::feature("bindgen") {
        return Ok(false);
    }
    let mut is_any_set = false;
    for name in variables().map(|(name, _)| name).filter(|name| name.ends_with("_SRC_PREFIX")) {
        is_any_set |= settings::text(&name)?.is_some();
    }
    Ok(is_any_set)
}

fn variables() -> impl Iterator<Item = (String, String)> {
    env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
}

fn of_the_crate() -> impl Iterator<Item = (String, String)> {
    variables().filter(|(name, _)| OF_THE_CRATE.iter().any(|start| name.starts_with(start)))
}

/// Tells the crates above how to run this script again.
pub fn offer() -> Result {
    let script = env::current_exe().context("cannot find the build script")?;
    let fields = of_the_crate().map(|(name, value)| format!("\0{name}={value}"));
    let file = cargo::out_dir()?.join("on-demand");
    files::write(&file, format!("{}{}", script.display(), String::from_iter(fields)))?;
    cargo::emit("metadata", format_args!("on_demand={}", file.display()));
    Ok(())
}

/// Builds those of the dependencies that have waited.
pub fn fulfil(dependencies: &[Prefix], tokens: &jobserver::Client) -> Result {
    for offer in dependencies.iter().filter_map(|it| metadata::field(&it.name, "ON_DEMAND")) {
        let offer = files::read(Path::new(&offer))?;
        let mut fields = offer.split('\0');
        let mut script = Command::new(fields.next().unwrap_or_default());
        of_the_crate().for_each(|(name, _)| _ = script.env_remove(name));
        script.arg(DEMANDED).envs(fields.filter_map(|field| field.split_once('=')));
        tokens.configure(&mut script);
        let output = process::output(&mut script)?;
        if !output.status.success() {
            let report = String::from_utf8_lossy(&output.stderr);
            return Err(Error::new(report.trim().trim_start_matches("error: ")));
        }
        // What it depends on, we now do. Of its other lines, Cargo has had a copy.
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            match line.split_once('=') {
                Some(("cargo::warning", notice)) => notices::warn(notice),
                Some(("cargo::rerun-if-changed", path)) => settings::consult(Path::new(path)),
                _ => {}
            }
        }
    }
    Ok(())
}
