//! Settings from the environment, and a journal of all that a result was made to depend on.

use crate::{Context, Result, bail};
use std::collections::BTreeSet;
use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Something outside the build whose change calls for another look.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consulted {
    /// An environment variable.
    Variable(String),
    /// A file or directory.
    Path(PathBuf),
}

/// All that this process has consulted so far.
pub fn consulted() -> MutexGuard<'static, BTreeSet<Consulted>> {
    static JOURNAL: Mutex<BTreeSet<Consulted>> = Mutex::new(BTreeSet::new());
    JOURNAL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that the result depends on a file or directory.
pub fn consult(path: &Path) {
    consulted().insert(Consulted::Path(path.to_owned()));
}

/// `rdma-core` as it appears in variable names: `RDMA_CORE`.
pub fn constant_case(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

/// A user's setting, trimmed. An empty one counts as unset.
pub fn text(name: &str) -> Result<Option<String>> {
    consulted().insert(Consulted::Variable(name.to_owned()));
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

/// A setting that is one of a few words, in any case. Unset, it is the first.
pub fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<T> {
    let Some(typed) = text(name)? else { return Ok(choices[0].1) };
    let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
    let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&typed));
    let wrong = format_args!("{name}={typed} must be one of {}", words.join(", "));
    chosen.map(|(_, value)| *value).context(wrong)
}

/// Every executable that `program` could mean, in `PATH` order.
pub fn programs(program: &str) -> Vec<PathBuf> {
    let runnable = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let path = env::var_os("PATH").unwrap_or_default();
    if program.contains('/') {
        return [Path::new(program).to_owned()].into_iter().filter(runnable).collect();
    }
    env::split_paths(&path).map(|dir| dir.join(program)).filter(runnable).collect()
}

/// Names every missing program at once.
pub fn require_programs(wanted: &[PathBuf]) -> Result {
    let names = wanted.iter().map(|path| path.to_string_lossy());
    let missing: BTreeSet<_> = names.filter(|program| programs(program).is_empty()).collect();
    if !missing.is_empty() {
        bail!(
            "install these programs, or put them on PATH: {}",
            Vec::from_iter(missing).join(", ")
        );
    }
    Ok(())
}
