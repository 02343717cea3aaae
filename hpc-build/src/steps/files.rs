//! Writing, copying and linking files.

use super::step::Step;
use crate::context::Build;
use crate::texts::strings;
use hpc_store::store::Inputs;
use hpc_store::{Result, files};
use std::path::Path;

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
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("files", self.0.iter().map(Action::describe));
    }

    fn run(&self, build: &Build) -> Result {
        self.0.iter().try_for_each(|action| action.run(build))
    }
}

impl Action {
    fn describe(&self) -> String {
        match self {
            Self::Write { path, text, executable: false } => format!("write {path}:\n{text}"),
            Self::Write { path, text, executable: true } => format!("script {path}:\n{text}"),
            Self::Fill { template, path, values } => {
                let values = values.iter().map(|(name, value)| format!("\n{name}={value}"));
                format!("fill {template} as {path}:{}", String::from_iter(values))
            }
            Self::Copy { patterns, dir } => format!("copy {} into {dir}", patterns.join(", ")),
            Self::Link { target, path } => format!("link {path} to {target}"),
            Self::LinkAll { patterns, dir } => format!("link {} into {dir}", patterns.join(", ")),
        }
    }

    fn run(&self, build: &Build) -> Result {
        match self {
            Self::Write { path, text, executable } => {
                files::remove(&build.path(path))?;
                files::write(&build.path(path), build.expand(text))?;
                files::set_executable(&build.path(path), *executable)
            }
            Self::Fill { template, path, values } => {
                let template = files::read(&build.path(template))?;
                let text =
                    values.iter().fold(template, |text, (name, value)| text.replace(name, value));
                files::write(&build.path(path), build.expand(&text))
            }
            Self::Copy { patterns, dir } => build
                .matching(patterns)?
                .iter()
                .try_for_each(|from| copy_into(from, &build.path(dir))),
            Self::Link { target, path } => files::symlink(build.expand(target), &build.path(path)),
            Self::LinkAll { patterns, dir } => {
                build.matching(patterns)?.iter().try_for_each(|target| {
                    files::symlink(target, &build.path(dir).join(files::name(target)))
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
