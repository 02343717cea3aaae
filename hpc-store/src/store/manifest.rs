//! What a prefix was made from, and what others need to know about it.

use crate::table::{Table, list};
use crate::{Context, Result, digest, files};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use toml_writer::ToTomlValue;

/// Where a prefix has its manifest.
pub const MANIFEST: &str = ".hpc-src/manifest.toml";

/// The description of one prefix. Its key is a digest of `inputs` and `contents`, as written.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Manifest {
    /// The library, as its pin names it.
    pub name: String,
    /// Its version, or `custom`.
    pub version: String,
    /// All that changes what the build makes, and nothing else: not the profile, not the project.
    pub inputs: Inputs,
    /// What the recipe says that the prefix holds.
    pub contents: Contents,
    /// The archives that the build happened to be given.
    pub archives: Vec<String>,
    /// Whether its C files were compiled together.
    pub is_merged: bool,
    /// The licence files, from the prefix.
    pub licences: Vec<String>,
    /// What the build had to tell its user, to be repeated to each later one.
    pub notices: Vec<String>,
}

/// Named lists of texts, in name order.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Inputs(BTreeMap<String, Vec<String>>);

/// What `cargo hpc` needs to know about a library. Paths start at the prefix, and stand for every
/// file whose path starts so.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Contents {
    /// No code of it ends up in a program.
    pub is_build_tool: bool,
    /// People build against it, so `cargo hpc env` puts it on their search paths.
    pub is_offered: bool,
    /// The libraries that programs link.
    pub libraries: Vec<String>,
    /// The modules that a static program carries.
    pub plugins: Vec<String>,
    /// The libraries under it that it opens by name at run time, by the starts of their files' names.
    pub opens: Vec<String>,
    /// The files that it reads, however it is linked.
    pub data: Vec<String>,
    /// `NAME=value` for `cargo hpc env`, where `{prefix}` and `{lib}` stand for its directories.
    pub variables: Vec<String>,
    /// The programs that a bundle needs, from `libexec` or else `bin`.
    pub programs: Vec<String>,
    /// `command=program`, for each command that a bundle offers.
    pub commands: Vec<String>,
    /// Shell assignments for those commands, in which `$root` is the bundle.
    pub command_variables: Vec<String>,
    /// Its shared libraries that need other files.
    pub loaders: Vec<Loader>,
}

/// A shared library that loads plugins or reads files. This also holds for a site's copy of it.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Loader {
    /// The start of its file's name, such as `libucs.so`.
    pub library: String,
    /// The directory beside it that holds its plugins.
    pub plugin_dir: Option<String>,
    /// The files that it reads.
    pub data: Vec<String>,
    /// Shell assignments that tell a site's copy where those are in the bundle `$root`.
    pub site_variables: Vec<String>,
}

impl Loader {
    /// The library whose file's name starts so.
    pub fn new(library: &str) -> Self {
        Self { library: library.to_owned(), ..Self::default() }
    }

    /// It loads every plugin in this directory beside it.
    pub fn plugins_in(self, dir: &str) -> Self {
        Self { plugin_dir: Some(dir.to_owned()), ..self }
    }

    /// It reads the files whose paths, from its prefix, start so.
    pub fn reads(mut self, start: &str) -> Self {
        self.data.push(start.to_owned());
        self
    }

    /// A site's copy finds those in the bundle `$root` only through this shell assignment.
    pub fn site_needs(mut self, assignment: &str) -> Self {
        self.site_variables.push(assignment.to_owned());
        self
    }
}

impl Inputs {
    /// Adds values under a name.
    pub fn add(&mut self, name: &str, values: impl IntoIterator<Item: ToString>) -> &mut Self {
        for value in values {
            self.0.entry(name.to_owned()).or_default().push(value.to_string());
        }
        self
    }

    /// Adds all of `inner`, with `name` in front of its names.
    pub fn nest(&mut self, name: &str, inner: Self) {
        self.0.extend(inner.0.into_iter().map(|(key, values)| (format!("{name}.{key}"), values)));
    }

    /// Removes what was nested under a name.
    pub fn remove(&mut self, name: &str) {
        self.0.retain(|key, _| !key.starts_with(&format!("{name}.")));
    }

    /// Leaves the store's path in one input alone. It counts only because it is compiled in.
    pub(super) fn place_in(&mut self, cache: &Path) {
        let path = cache.join("store").display().to_string();
        for value in self.0.values_mut().flatten() {
            *value = value.replace(&format!("{path}/"), "{store}/");
        }
        self.add("store", [path]);
    }
}

impl Manifest {
    pub(super) fn key(&self) -> String {
        digest::of_text(&format!("{}{}", self.inputs, self.contents))[..16].to_owned()
    }

    /// Reads a manifest's file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read(path)?).context(path.display())
    }

    fn parse(text: &str) -> Result<Self> {
        let inputs = |table: &mut Table| {
            let keys = table.keys();
            let entry = |key: String| table.strings(&key).map(|values| (key, values));
            keys.into_iter().map(entry).collect::<Result<_>>().map(Inputs)
        };
        Table::parse(text, |table| {
            Ok(Self {
                name: table.string("name")?,
                version: table.string("version")?,
                archives: table.strings("archives")?,
                is_merged: table.flag("merged")?,
                licences: table.strings("licences")?,
                notices: table.strings("notices")?,
                inputs: table.table("inputs", inputs)?.unwrap_or_default(),
                contents: table.table("contents", Contents::read)?.unwrap_or_default(),
            })
        })
    }
}

impl Contents {
    fn read(table: &mut Table) -> Result<Self> {
        let loader = |table: &mut Table| {
            Ok(Loader {
                library: table.string("library")?,
                plugin_dir: table.optional("plugin-dir")?,
                data: table.strings("data")?,
                site_variables: table.strings("site-variables")?,
            })
        };
        Ok(Self {
            is_build_tool: table.flag("build-tool")?,
            is_offered: table.flag("offered")?,
            libraries: table.strings("libraries")?,
            plugins: table.strings("plugins")?,
            opens: table.strings("opens")?,
            data: table.strings("data")?,
            variables: table.strings("variables")?,
            programs: table.strings("programs")?,
            commands: table.strings("commands")?,
            command_variables: table.strings("command-variables")?,
            loaders: table.tables("loader", loader)?,
        })
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "name = {}", self.name.to_toml_value())?;
        writeln!(f, "version = {}", self.version.to_toml_value())?;
        writeln!(f, "merged = {}", self.is_merged)?;
        f.write_str(&list("archives", &self.archives))?;
        f.write_str(&list("licences", &self.licences))?;
        f.write_str(&list("notices", &self.notices))?;
        write!(f, "\n{}\n{}", self.inputs, self.contents)
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "[inputs]")?;
        self.0.iter().try_for_each(|(name, values)| f.write_str(&list(name, values)))
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "[contents]\nbuild-tool = {}\noffered = {}",
            self.is_build_tool, self.is_offered
        )?;
        for (key, items) in [
            ("libraries", &self.libraries),
            ("plugins", &self.plugins),
            ("opens", &self.opens),
            ("data", &self.data),
            ("variables", &self.variables),
            ("programs", &self.programs),
            ("commands", &self.commands),
            ("command-variables", &self.command_variables),
        ] {
            f.write_str(&list(key, items))?;
        }
        for Loader { library, plugin_dir, data, site_variables } in &self.loaders {
            writeln!(f, "\n[[contents.loader]]\nlibrary = {}", library.to_toml_value())?;
            plugin_dir
                .iter()
                .try_for_each(|dir| writeln!(f, "plugin-dir = {}", dir.to_toml_value()))?;
            write!(f, "{}{}", list("data", data), list("site-variables", site_variables))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_reads_back_and_only_equal_ones_share_a_key() {
        let mut random = fastrand::Rng::with_seed(9);
        let mut texts = || -> Vec<String> {
            let pieces = ["a", " ", ",", "\"", "'", "\n", "\r\n", "\\", "]", "é"];
            let count = random.usize(..3);
            let mut text =
                || (0..random.usize(..3)).map(|_| random.choice(pieces).unwrap()).collect();
            (0..count).map(|_| text()).collect()
        };
        let mut seen = BTreeMap::new();
        for _ in 0..1000 {
            let mut manifest = Manifest::default();
            manifest.inputs.add("step.1", texts()).add("step.2", texts());
            let key = manifest.key();
            assert_eq!(seen.entry(key).or_insert(manifest.inputs.clone()), &manifest.inputs);
            let loader = Loader { plugin_dir: texts().pop(), data: texts(), ..Loader::default() };
            manifest.contents =
                Contents { opens: texts(), loaders: vec![loader], ..Contents::default() };
            manifest.notices = texts();
            assert_eq!(Manifest::parse(&manifest.to_string()).unwrap(), manifest);
        }
    }

    #[test]
    fn the_stores_path_is_in_one_input_alone() {
        let in_store = |cache: &str| {
            let mut inputs = Inputs::default();
            inputs.add("options", [format!("--with-x={cache}/store/x-1")]).place_in(cache.as_ref());
            inputs.0.remove("store");
            inputs
        };
        assert_eq!(in_store("/here"), in_store("/there"));
    }
}
