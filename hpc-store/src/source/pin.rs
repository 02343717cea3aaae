//! `pin.toml`: which release a crate builds, and where copies of it can be had.

use crate::table::Table;
use crate::{Context, Result, bail, files};
use std::path::Path;

/// The contents of a crate's `pin.toml`.
#[derive(Debug, Clone)]
pub struct Pin {
    /// The library's name, as in `<NAME>_SRC_SOURCE`.
    pub name: String,
    /// The upstream version.
    pub version: String,
    /// The source archive. A crate that only assembles its dependencies has none.
    pub archive: Option<Archive>,
    /// The makers' own binaries, for a recipe that asks for them in place of the source.
    pub wheels: Vec<Archive>,
    /// The feature that makes the recipe ask for the wheels. With none, it may always do so.
    pub wheels_feature: Option<String>,
    /// The engine's build tools that the pinned source needs, for `cargo hpc vendor` to bring along.
    pub tools: Vec<String>,
}

/// One archive, in every form that an origin offers. The forms build to the same result.
#[derive(Debug, Clone, Default)]
pub struct Archive {
    /// As the makers publish it; `locator` is the URL.
    pub upstream: Option<Form>,
    /// As Debian carries it; `locator` is `suite/component/package`.
    pub debian: Option<Form>,
    /// As PyPI carries it; `locator` is a requirement such as `name==1.0`.
    pub pypi: Option<Form>,
    /// A commit of the makers' repository, kept as a git pack; `locator` is the URL.
    pub git: Option<Form>,
    /// The paths of the submodules that the build needs, where the pin says.
    pub submodules: Option<Vec<String>>,
    /// The directory inside the archive that holds this library, if not the top one.
    pub subdir: String,
    /// Directories that the build never reads.
    pub skip: Vec<String>,
}

/// One downloadable file.
#[derive(Debug, Clone)]
pub struct Form {
    /// How its origin finds it.
    pub locator: String,
    /// Its name in the cache, a vendor directory or a mirror.
    pub file: String,
    /// Its SHA-256, or for a git pack its commit, in lower case.
    pub digest: String,
}

impl Pin {
    /// Reads `pin.toml` in a crate's directory.
    pub fn read(crate_dir: &Path) -> Result<Self> {
        let path = crate_dir.join("pin.toml");
        Self::parse(&files::read(&path)?).context(path.display())
    }

    /// All that a build with these features may fetch.
    pub fn archives_for(&self, features: &[&str]) -> Vec<&Archive> {
        match self.wheels_feature.as_deref() {
            Some(feature) if features.contains(&feature) => self.wheels.iter().collect(),
            Some(_) => self.archive.iter().collect(),
            None => self.archive.iter().chain(&self.wheels).collect(),
        }
    }

    /// Reads the text of a `pin.toml`.
    pub fn parse(text: &str) -> Result<Self> {
        Table::parse(text, |table| {
            let name = plain_name(table, "name")?;
            let archive = Archive::read(table, &name)?;
            let wheel = |table: &mut Table| {
                Ok(Archive { pypi: Some(Form::read(table, "requirement")?), ..Archive::default() })
            };
            Ok(Self {
                version: plain_name(table, "version")?,
                archive: (archive.forms().count() > 0).then_some(archive),
                wheels: table.tables("wheel", wheel)?,
                wheels_feature: table.optional("wheels-feature")?,
                tools: table.strings("tools")?,
                name,
            })
        })
    }
}

impl Archive {
    fn read(table: &mut Table, name: &str) -> Result<Self> {
        let commit =
            |git: &mut Table| Ok((Form::of_commit(git, name)?, git.strings("submodules")?));
        let (git, submodules) = table.table("git", commit)?.unzip();
        Ok(Self {
            upstream: table.table("upstream", |form| Form::read(form, "url"))?,
            debian: table.table("debian", |form| Form::read(form, "package"))?,
            pypi: table.table("pypi", |form| Form::read(form, "requirement"))?,
            subdir: table.optional("subdir")?.unwrap_or_default(),
            skip: table.strings("skip")?,
            git,
            submodules,
        })
    }

    /// Every form, the makers' own first.
    pub fn forms(&self) -> impl Iterator<Item = &Form> {
        [&self.upstream, &self.git, &self.pypi, &self.debian].into_iter().flatten()
    }

    /// The name of its first form, by which people know it.
    pub fn file(&self) -> &str {
        self.forms().next().map_or("", |form| &form.file)
    }

    /// What the store key takes from the pin: the contents, not where they come from.
    pub fn identity(&self) -> Vec<String> {
        let sums = self.forms().map(|form| format!("{} {}", form.file, form.digest));
        let subdir = (!self.subdir.is_empty()).then(|| format!("only {}", self.subdir));
        let skipped = self.skip.iter().map(|dir| format!("without {dir}"));
        let submodules = self.submodules.iter().flatten().map(|path| format!("with {path}"));
        sums.chain(subdir).chain(skipped).chain(submodules).collect()
    }
}

impl Form {
    fn of_commit(table: &mut Table, name: &str) -> Result<Self> {
        let commit = hexadecimal(table, "commit", 40)?;
        let file = format!("{name}-{}.pack", &commit[..12]);
        Ok(Self { locator: table.string("url")?, file, digest: commit })
    }

    fn read(table: &mut Table, locator: &str) -> Result<Self> {
        let locator = table.string(locator)?;
        let file = table.optional("file")?;
        let file = file.unwrap_or_else(|| files::name(Path::new(&locator)).to_owned());
        if file.contains('/') || file.starts_with('.') {
            bail!("`file` must be a plain file name");
        }
        Ok(Self { locator, file, digest: hexadecimal(table, "sha256", 64)? })
    }
}

fn hexadecimal(table: &mut Table, key: &str, length: usize) -> Result<String> {
    let text = table.string(key)?.to_lowercase();
    if text.len() != length || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        bail!("`{key}` must be {length} hexadecimal digits");
    }
    Ok(text)
}

/// It becomes part of a directory's name.
fn plain_name(table: &mut Table, key: &str) -> Result<String> {
    let text = table.string(key)?;
    if text.is_empty() || !text.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c)) {
        bail!("`{key}` must be made of letters, digits and `._-+`");
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pin_with(sha256: &str) -> String {
        format!(
            "name='x'\r\nversion='1'\r\n[upstream]\r\nurl='file:///x-1.tar.gz'\r\nsha256='{sha256}'"
        )
    }

    #[test]
    fn a_misspelt_or_misplaced_key_is_named() {
        let pin = pin_with(&"0".repeat(64));
        for (text, cause) in [
            (format!("subdirs='x'\n{pin}"), "unknown key `subdirs`"),
            (format!("{pin}\nskip=['x']"), "[upstream]: unknown key `skip`"),
            (format!("skip='x'\n{pin}"), "`skip` must be a list"),
            (pin.replace("[upstream]", "[upstraem]"), "unknown key `upstraem`"),
            (pin.replace("sha256", "sha265"), "it has `sha265`"),
        ] {
            let error = Pin::parse(&text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn only_a_whole_checksum_is_accepted() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let digits: String = (0..random.usize(62..=66)).map(|_| random.digit(16)).collect();
            match Pin::parse(&pin_with(&digits.to_uppercase())) {
                Ok(pin) => {
                    let form = pin.archive.unwrap().upstream.unwrap();
                    assert_eq!((form.digest.len(), form.file.as_str()), (64, "x-1.tar.gz"));
                    assert_eq!(form.digest, digits);
                }
                Err(error) => assert!(digits.len() != 64, "{error}"),
            }
        }
    }
}
