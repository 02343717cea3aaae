//! `<NAME>_SRC_SOURCE`: the user's directory, archive or git revision in place of the pin.

use super::git::{self, git, is_local};
use super::origins::Origins;
use super::unpack::{Selection, unpack};
use crate::process::capture;
use crate::{Context, Result, bail, digest, files, settings};
use std::path::{Path, PathBuf};

/// Source that the user names.
#[derive(Debug, PartialEq)]
pub enum Replacement {
    /// A tree on this machine.
    Directory(PathBuf),
    /// A tar archive on this machine.
    Archive(PathBuf),
    /// A commit.
    Git {
        /// Its repository.
        url: String,
        /// Its hash.
        revision: String,
    },
}

impl Replacement {
    /// Reads and checks `variable`.
    pub fn from_env(variable: &str, origins: &Origins) -> Result<Option<Self>> {
        let Some(value) = settings::text(variable)? else { return Ok(None) };
        let login = value.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
        if login.is_some_and(|(login, _)| login.split('/').next().is_some_and(has_password)) {
            bail!(
                "{variable} has a password, which Cargo would keep in `target` for all to read. \
                 Leave it out, and let a git credential helper supply it."
            );
        }
        if let Some(location) = value.strip_prefix("git+") {
            return git_revision(location, origins).context(variable).map(Some);
        }
        if value.contains("://") {
            bail!("{variable} takes a directory, an archive on this machine, or git+URL#rev");
        }
        let path = settings::absolute(variable, &value)?;
        let found = path.metadata().context(format_args!("{variable}={value}"))?;
        settings::consult(&path);
        Ok(Some(if found.is_dir() { Self::Directory(path) } else { Self::Archive(path) }))
    }

    /// Changes exactly when the contents do.
    pub fn identity(&self) -> Result<String> {
        match self {
            Self::Archive(path) => digest::of_file(path),
            Self::Git { revision, .. } => Ok(revision.clone()),
            Self::Directory(dir) => digest::of_files(dir, &source_files(dir)?),
        }
    }

    /// Puts a private copy in `dir` and returns its root. The original is never written to.
    pub fn copy_into(&self, dir: &Path, submodules: Option<&[String]>) -> Result<PathBuf> {
        match self {
            Self::Archive(path) => return unpack(path, &Selection::default(), dir),
            Self::Directory(original) => copy_tree(original, dir)?,
            Self::Git { url, .. } if Origins::from_env()?.is_offline() && !is_local(url) => {
                bail!("cannot clone a remote repository while offline")
            }
            Self::Git { url, revision } => git::clone(url, revision, submodules, dir)?,
        }
        files::backdate_tree(dir).map(|()| dir.to_owned())
    }
}

fn has_password(login: &str) -> bool {
    login.split('@').next().is_some_and(|first| first.contains(':'))
}

/// Everything but history and the leftovers of a build in that tree, relative to `dir`.
fn source_files(dir: &Path) -> Result<Vec<PathBuf>> {
    const LEFT_OUT: [&str; 12] = [
        ".git",
        "__pycache__",
        "*.egg-info",
        "*.cpython-*.so",
        ".libs",
        ".deps",
        "*.o",
        "*.lo",
        "*.la",
        "config.status",
        "config.log",
        "autom4te.cache",
    ];
    let skip =
        |path: &Path| LEFT_OUT.iter().any(|pattern| files::matches(pattern, files::name(path)));
    let found = files::walk(dir, &skip)?;
    Ok(found.iter().filter_map(|path| path.strip_prefix(dir).ok()).map(Path::to_owned).collect())
}

fn copy_tree(from: &Path, to: &Path) -> Result {
    for file in source_files(from)? {
        match from.join(&file).read_link() {
            Ok(target) => files::symlink(target, &to.join(file))?,
            Err(_) => files::copy(&from.join(&file), &to.join(file))?,
        }
    }
    Ok(())
}

/// Resolves a branch or tag now, so that the key follows it when it moves.
fn git_revision(location: &str, origins: &Origins) -> Result<Replacement> {
    let (url, name) = location.rsplit_once('#').unwrap_or((location, "HEAD"));
    let is_commit = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_commit {
        return Ok(Replacement::Git { url: url.to_owned(), revision: name.to_lowercase() });
    }
    if origins.is_offline() && !is_local(url) {
        bail!("cannot look up `{name}` while offline; name a commit or a local checkout");
    }
    let names = [
        format!("refs/tags/{name}^{{}}"),
        format!("refs/tags/{name}"),
        format!("refs/heads/{name}"),
        name.to_owned(),
    ];
    let listing = capture(git().args(["ls-remote", "--", url]).args(&names))?;
    let commit = names
        .iter()
        .find_map(|name| listing.lines().find_map(|line| line.strip_suffix(&format!("\t{name}"))));
    let revision = commit.context(format_args!("the repository has no branch or tag `{name}`"))?;
    Ok(Replacement::Git { url: url.to_owned(), revision: revision.to_owned() })
}
