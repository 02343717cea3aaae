//! Settings from the environment. Reading one tells Cargo to watch it.

use crate::cargo;
use crate::error::{Context, Result, bail};
use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Whether a Cargo feature of the crate being built is on.
pub fn feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{}", constant_case(name))).is_some()
}

/// `rdma-core` as it appears in variable names: `RDMA_CORE`.
pub(crate) fn constant_case(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

/// A user's setting, trimmed. An empty one counts as unset.
pub fn text(name: &str) -> Result<Option<String>> {
    cargo::emit("rerun-if-env-changed", name);
    match env::var(name) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
        Err(env::VarError::NotPresent) => Ok(None),
        Err(error) => Err(error).context(name),
    }
}

/// A setting that names a file or directory.
pub fn path(name: &str) -> Result<Option<PathBuf>> {
    text(name)?.map(|value| absolute(name, &value)).transpose()
}

pub(crate) fn absolute(name: &str, value: &str) -> Result<PathBuf> {
    let path = match (value.strip_prefix("~/"), env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(value),
    };
    if path.is_relative() {
        bail!(
            "{name}={value} is a relative path, and Cargo runs each build script in another \
             directory. Give an absolute path."
        );
    }
    Ok(path.components().collect())
}

/// A variable that Cargo sets for every build script.
pub(crate) fn from_cargo(name: &str) -> Result<String> {
    env::var(name).context(format_args!("{name} (is this running as a build script?)"))
}

/// Every executable that `program` could mean, in `PATH` order.
pub(crate) fn programs(program: &str) -> Vec<PathBuf> {
    let runnable = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let path = env::var_os("PATH").unwrap_or_default();
    if program.contains('/') {
        return [Path::new(program).to_owned()].into_iter().filter(runnable).collect();
    }
    env::split_paths(&path).map(|dir| dir.join(program)).filter(runnable).collect()
}

pub(crate) fn has_program(program: &str) -> bool {
    !programs(program).is_empty()
}
