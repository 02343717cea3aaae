//! An installed library, and the metadata that carries it from one build script to the next.

use crate::error::{Context, Result, bail};
use crate::linkage::{Flavor, LINK_DIR};
use crate::{cargo, env, files};
use std::fmt;
use std::path::{Path, PathBuf};

/// Where a library is installed. It displays as its root directory.
#[derive(Debug, Clone, Default)]
pub struct Prefix {
    /// As in variable names: `RDMA_CORE`.
    name: String,
    root: PathBuf,
    include: PathBuf,
    /// Its own library directory, then those of everything below it.
    pub(crate) library_path: Vec<PathBuf>,
    /// Changes whenever the install does.
    pub(crate) key: String,
}

impl Prefix {
    /// The install directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The directory of its headers.
    pub fn include(&self) -> &Path {
        &self.include
    }

    /// The directory of its libraries.
    pub fn lib(&self) -> &Path {
        self.library_path.first().map_or(&self.root, |lib| lib)
    }

    /// The archive of one of its libraries, for a build that is not Cargo's. A site's install
    /// must have `site_name` in its library directory.
    pub fn archive(&self, library: &str, site_name: &str) -> PathBuf {
        match is_in_store(self.lib()) {
            true => Flavor::Archive.path(&self.lib().join(LINK_DIR), library),
            false => self.lib().join(site_name),
        }
    }

    /// `--with-<option>=<root>` and `--with-<option>-libdir=<lib>`, for a configure script.
    pub fn with(&self, option: &str) -> [String; 2] {
        [
            format!("--with-{option}={self}"),
            format!("--with-{option}-libdir={}", self.lib().display()),
        ]
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name == env::constant_case(name)
    }

    pub(crate) fn built(root: &Path, dependencies: &[Prefix]) -> Self {
        Self {
            root: root.to_owned(),
            include: root.join("include"),
            library_path: [vec![root.join("lib")], library_path(dependencies)].concat(),
            key: files::name(root).to_owned(),
            ..Self::default()
        }
    }

    /// A site's install, in any of the layouts that distributions use.
    pub(crate) fn existing(
        root: &Path,
        name: &str,
        header: Option<&str>,
        libraries: &[&str],
    ) -> Result<Self> {
        if !root.is_dir() {
            bail!("no such directory");
        }
        let multiarch = format!("{}-linux-gnu", std::env::consts::ARCH);
        let find = |dirs: [String; 3], files: &[String]| {
            let has_all = |dir: &PathBuf| files.iter().all(|file| dir.join(file).exists());
            let found = dirs.iter().map(|dir| root.join(dir)).find(has_all);
            found.context(format_args!("it has no {} in {}", files.join(" and "), dirs.join(", ")))
        };
        let include_dirs = [
            "include".into(),
            format!("include/{multiarch}"),
            format!("lib/{multiarch}/{name}/include"),
        ];
        let include = find(include_dirs, header.map(str::to_owned).as_slice())?;
        let shared: Vec<String> = libraries.iter().map(|name| format!("lib{name}.so")).collect();
        let lib = find(["lib".into(), "lib64".into(), format!("lib/{multiarch}")], &shared)?;
        let mut key = root.display().to_string();
        for path in shared.iter().map(|file| lib.join(file)) {
            let file = path.metadata().cannot("read", &path)?;
            key += &format!(" {} {:?}", file.len(), file.modified().ok());
            cargo::watch(&path);
        }
        Ok(Self { root: root.to_owned(), include, library_path: vec![lib], key, ..Self::default() })
    }

    /// The prefixes that this crate's direct dependencies exported, in name order.
    pub(crate) fn dependencies() -> Vec<Self> {
        let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let name_in = |variable: String| {
            Some(variable.strip_prefix("DEP_")?.strip_suffix("_SRC_STORE_KEY")?.to_owned())
        };
        let mut names: Vec<String> = variables.filter_map(name_in).collect();
        names.sort();
        let read = |name: String| {
            let field = |key| std::env::var(format!("DEP_{name}_SRC_{key}")).unwrap_or_default();
            Self {
                root: field("ROOT").into(),
                include: field("INCLUDE").into(),
                library_path: std::env::split_paths(&field("LIBRARY_PATH")).collect(),
                key: field("STORE_KEY"),
                name,
            }
        };
        names.into_iter().map(read).collect()
    }

    /// Stands in for a library that was not built, for the given reason.
    pub(crate) fn absent(reason: &str) -> Self {
        Self { key: reason.to_owned(), ..Self::default() }
    }

    pub(crate) fn require_present(&self) -> Result {
        if self.root.as_os_str().is_empty() {
            let name = self.name.to_lowercase().replace('_', "-");
            bail!(
                "{name} was not built, because {}. To have it built, depend on {name}-src directly.",
                self.key
            );
        }
        Ok(())
    }

    pub(crate) fn export(&self) {
        let pkg_config_dirs: Vec<PathBuf> =
            self.library_path.iter().map(|lib| lib.join("pkgconfig")).collect();
        for (key, value) in [
            ("root", self.to_string()),
            ("include", self.include.display().to_string()),
            ("lib", self.lib().display().to_string()),
            ("library_path", search_path(&self.library_path)),
            ("pkg_config_path", search_path(&pkg_config_dirs)),
            ("store_key", self.key.clone()),
        ] {
            cargo::emit("metadata", format_args!("{key}={value}"));
        }
        // Unlike metadata, these appear in Cargo's messages, where `cargo hpc` reads them.
        cargo::emit("rustc-env", format_args!("HPC_SRC_ROOT={self}"));
        let package = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
        cargo::emit("rustc-env", format_args!("HPC_SRC_PACKAGE={package}"));
        cargo::emit("rustc-env", format_args!("HPC_SRC_LIB={}", self.lib().display()));
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.display().fmt(f)
    }
}

/// Every library directory below these prefixes, once. Ours come first, since a site's directory
/// may hold other copies of our libraries.
pub(crate) fn library_path(dependencies: &[Prefix]) -> Vec<PathBuf> {
    let mut dirs: Vec<PathBuf> =
        dependencies.iter().flat_map(|prefix| prefix.library_path.clone()).collect();
    dirs.sort_by_key(|dir| (!is_in_store(dir), dir.clone()));
    dirs.dedup();
    dirs
}

pub(crate) fn is_in_store(library_dir: &Path) -> bool {
    library_dir.parent().is_some_and(crate::store::is_entry)
}

pub(crate) fn search_path(dirs: &[PathBuf]) -> String {
    dirs.iter().map(|dir| dir.to_string_lossy()).collect::<Vec<_>>().join(":")
}
