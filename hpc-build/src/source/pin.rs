//! `pin.toml`: which release a crate builds, and where copies of it can be had.

use crate::error::{Context, Result, bail};
use crate::files;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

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
        let table = DeTable::parse(text).context("invalid TOML")?.into_inner();
        let archive = Archive::parse(&table)?;
        let wheel = |entry: &Spanned<DeValue>| {
            let form = Form::read(
                entry.get_ref().as_table().context("`wheel` must hold tables")?,
                "wheel",
                "requirement",
            )?;
            Ok(Archive { pypi: Some(form), ..Archive::default() })
        };
        let wheels = get(&table, "wheel").and_then(DeValue::as_array).into_iter().flatten();
        Ok(Self {
            wheels: wheels.map(wheel).collect::<Result<_>>()?,
            wheels_feature: string(&table, "wheels-feature").ok(),
            name: string(&table, "name")?,
            version: string(&table, "version")?,
            archive: (archive.forms().next().is_some()).then_some(archive.clone()),
        })
    }
}

impl Archive {
    fn parse(table: &DeTable) -> Result<Self> {
        let git = get(table, "git").and_then(DeValue::as_table);
        Ok(Self {
            upstream: Form::parse(table, "upstream", "url")?,
            debian: Form::parse(table, "debian", "package")?,
            pypi: Form::parse(table, "pypi", "requirement")?,
            subdir: string(table, "subdir").unwrap_or_default(),
            skip: strings(table, "skip"),
            git: git.map(|git| Form::of_commit(git, &string(table, "name")?)).transpose()?,
            submodules: git.map(|git| strings(git, "submodules")),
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
    pub(crate) fn identity(&self) -> String {
        let sums: Vec<&str> = self.forms().map(|form| form.digest.as_str()).collect();
        let submodules = self.submodules.iter().flatten().cloned().collect::<String>();
        format!("{sums:?} {} {:?}{submodules}", self.subdir, self.skip)
    }
}

impl Form {
    fn parse(parent: &DeTable, origin: &str, locator: &str) -> Result<Option<Self>> {
        let table = get(parent, origin).and_then(DeValue::as_table);
        table.map(|table| Self::read(table, origin, locator)).transpose()
    }

    fn of_commit(table: &DeTable, name: &str) -> Result<Self> {
        let commit = string(table, "commit").context("[git]")?.to_lowercase();
        if !is_hex(&commit, 40) {
            bail!("[git]: `commit` must be 40 hexadecimal digits");
        }
        let file = format!("{name}-{}.pack", &commit[..12]);
        Ok(Self { locator: string(table, "url").context("[git]")?, file, digest: commit })
    }

    fn read(table: &DeTable, origin: &str, locator: &str) -> Result<Self> {
        let field = |key| string(table, key).context(format_args!("[{origin}]"));
        let locator = field(locator)?;
        let file = field("file").unwrap_or_else(|_| files::name(Path::new(&locator)).to_owned());
        let sha256 = field("sha256")?.to_lowercase();
        if !is_hex(&sha256, 64) {
            bail!("[{origin}]: `sha256` must be 64 hexadecimal digits");
        }
        if file.contains('/') || file.starts_with('.') {
            bail!("[{origin}]: `file` must be a plain file name");
        }
        Ok(Self { locator, file, digest: sha256 })
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn strings(table: &DeTable, key: &str) -> Vec<String> {
    let items = get(table, key).and_then(DeValue::as_array).into_iter().flatten();
    items.filter_map(|item| item.get_ref().as_str()).map(str::to_owned).collect()
}

fn get<'a, 'text>(table: &'a DeTable<'text>, key: &str) -> Option<&'a DeValue<'text>> {
    table.get(key).map(|value| value.get_ref())
}

fn string(table: &DeTable, key: &str) -> Result<String> {
    let value = get(table, key).and_then(DeValue::as_str);
    value.map(str::to_owned).context(format_args!("`{key}` must be given, as a string"))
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
