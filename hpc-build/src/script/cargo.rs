//! What Cargo tells a build script, and what it is told in return.
//!
//! Lines are held back until the build has succeeded, because Cargo repeats a failed script's
//! whole output and they would bury the error.

use crate::notices;
use hpc_store::settings::{self, Consulted};
use hpc_store::{Context, Result};
use std::env;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Whether a Cargo feature of the crate being built is on.
pub fn feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{}", settings::constant_case(name))).is_some()
}

/// Whether a program may use the crate itself. A recipe's edge turns `on-demand` on, and any
/// other brings `standalone` with the default features.
pub fn is_standalone() -> bool {
    feature("standalone") || !feature("on-demand")
}

/// A variable that Cargo sets for every build script.
pub fn variable(name: &str) -> Result<String> {
    env::var(name).context(format_args!("{name} (is this running as a build script?)"))
}

pub fn crate_dir() -> Result<PathBuf> {
    variable("CARGO_MANIFEST_DIR").map(PathBuf::from)
}

pub fn out_dir() -> Result<PathBuf> {
    variable("OUT_DIR").map(PathBuf::from)
}

fn pending() -> MutexGuard<'static, Vec<String>> {
    static PENDING: Mutex<Vec<String>> = Mutex::new(Vec::new());
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn emit(key: &str, value: impl Display) {
    pending().push(format!("cargo::{key}={value}").replace('\n', " "));
}

/// Takes back all that was to be said.
pub fn retract() {
    pending().clear();
}

pub fn flush() {
    for consulted in settings::consulted().iter() {
        match consulted {
            Consulted::Variable(name) => emit("rerun-if-env-changed", name),
            Consulted::Path(path) => emit("rerun-if-changed", path.display()),
        }
    }
    notices::so_far().iter().for_each(|notice| emit("warning", notice));
    pending().drain(..).for_each(|line| println!("{line}"));
}

/// Cargo hides the warnings of crates from git or a registry, so write those to its own output.
pub fn show_hidden_notices() {
    let home = env::var_os("CARGO_HOME").unwrap_or_default();
    let is_fetched = |dir: PathBuf| {
        !home.is_empty() && dir.starts_with(&home) || dir.join(".cargo-checksum.json").exists()
    };
    if !crate_dir().is_ok_and(is_fetched) {
        return;
    }
    let package = variable("CARGO_PKG_NAME").unwrap_or_default();
    let output = format!("/proc/{}/fd/2", std::os::unix::process::parent_id());
    for notice in notices::so_far().iter() {
        let output = std::fs::File::options().append(true).open(&output);
        _ = output
            .and_then(|mut it| it.write_all(format!("warning: {package}: {notice}\n").as_bytes()));
    }
}
