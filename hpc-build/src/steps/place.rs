//! Writing, copying and linking files.

use super::Step;
use crate::error::{Result, bail};
use crate::files;
use crate::recipe::strings;
use crate::site::Site;
use std::path::{Path, PathBuf};

/// A step that puts files in place. Paths are relative to the source tree, or start with `{stage}`.
#[derive(Debug, Default)]
pub struct Files(Vec<Action>);

#[derive(Debug)]
enum Action {
    Write { path: String, text: String, executable: bool },
    Fill { template: String, path: String, values: Vec<(String, String)> },
    Copy { patterns: Vec<String>, dir: String },
    Link { target: String, path: String },
    LinkAll { patterns: Vec<String>, dir: String },
}

impl Files {
    /// An empty step.
    pub fn new() -> Self {
        Self::default()
    }

    fn then(mut self, action: Action) -> Self {
        self.0.push(action);
        self
    }

    /// Writes a text file.
    pub fn write(self, path: &str, text: &str) -> Self {
        self.then(Action::Write { path: path.into(), text: text.into(), executable: false })
    }

    /// Writes an executable script.
    pub fn script(self, path: &str, text: &str) -> Self {
        self.then(Action::Write { path: path.into(), text: text.into(), executable: true })
    }

    /// Copies `template` to `path`, with each `@NAME@` replaced by its value.
    pub fn fill(self, template: &str, path: &str, values: &[(&str, &str)]) -> Self {
        let values =
            values.iter().map(|(name, value)| (format!("@{name}@"), value.to_string())).collect();
        self.then(Action::Fill { template: template.into(), path: path.into(), values })
    }

    /// Copies the files and directories that fit `patterns` into `dir`.
    pub fn copy(self, patterns: impl IntoIterator<Item: ToString>, dir: &str) -> Self {
        self.then(Action::Copy { patterns: strings(patterns).collect(), dir: dir.into() })
    }

    /// Makes `path` a symbolic link to `target`.
    pub fn link(self, target: impl ToString, path: &str) -> Self {
        self.then(Action::Link { target: target.to_string(), path: path.into() })
    }

    /// Links everything that fits `patterns` into `dir`.
    pub fn link_all(self, patterns: impl IntoIterator<Item: ToString>, dir: &str) -> Self {
        self.then(Action::LinkAll { patterns: strings(patterns).collect(), dir: dir.into() })
    }

    /// Installs `<package>.pc` for one library, with headers in `include/<subdir>`.
    pub fn pkg_config(
        self,
        package: &str,
        version: &str,
        library: &str,
        subdir: &str,
        requires: &str,
    ) -> Self {
        let text = format!(
            "prefix={{prefix}}\nlibdir=${{prefix}}/lib\nincludedir=${{prefix}}/include\n\n\
             Name: {package}\nDescription: {package}, built by hpc-src\nVersion: {version}\n\
             Requires: {requires}\nLibs: -L${{libdir}} -l{library}\nCflags: -I${{includedir}}{subdir}\n"
        );
        self.write(&format!("{{stage}}/lib/pkgconfig/{package}.pc"), &text)
    }
}

impl Step for Files {
    fn run(&self, site: &Site) -> Result {
        self.0.iter().try_for_each(|action| action.run(site))
    }
}

impl Action {
    fn run(&self, site: &Site) -> Result {
        match self {
            Self::Write { path, text, executable } => {
                files::remove(&site.path(path))?;
                files::write(&site.path(path), site.expand(text))?;
                files::set_executable(&site.path(path), *executable)
            }
            Self::Fill { template, path, values } => {
                let template = files::read(&site.path(template))?;
                let text =
                    values.iter().fold(template, |text, (name, value)| text.replace(name, value));
                files::write(&site.path(path), site.expand(&text))
            }
            Self::Copy { patterns, dir } => matching(site, patterns)?
                .iter()
                .try_for_each(|from| copy_into(from, &site.path(dir))),
            Self::Link { target, path } => files::symlink(site.expand(target), &site.path(path)),
            Self::LinkAll { patterns, dir } => {
                matching(site, patterns)?.iter().try_for_each(|target| {
                    files::symlink(target, &site.path(dir).join(files::name(target)))
                })
            }
        }
    }
}

fn copy_into(from: &Path, dir: &Path) -> Result {
    let to = dir.join(files::name(from));
    if from.is_dir() {
        files::list(from)?.iter().try_for_each(|inner| copy_into(inner, &to))
    } else {
        files::copy(from, &to)
    }
}

/// The paths that fit `patterns`. A pattern that fits nothing is a fault in the recipe or the source.
pub fn matching(site: &Site, patterns: &[String]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for pattern in patterns {
        let expanded = site.expand(pattern);
        let found = match expanded.strip_prefix('/') {
            Some(absolute) => files::glob(Path::new("/"), absolute)?,
            None => files::glob(&site.tree, &expanded)?,
        };
        if found.is_empty() {
            bail!("nothing matches {pattern}");
        }
        all.extend(found);
    }
    Ok(all)
}
