//! Carrying a prefix from one build script to the next, and to `cargo hpc`.

use super::cargo;
use crate::prefix::Prefix;
use hpc_store::files::search_path;
use std::env;
use std::path::{Path, PathBuf};

/// What one of the crate's direct dependencies exported under `key`.
pub fn field(dependency: &str, key: &str) -> Option<String> {
    env::var(format!("DEP_{dependency}_SRC_{key}")).ok()
}

/// The prefixes of the crate's direct dependencies, in name order.
pub fn dependencies() -> Vec<Prefix> {
    let variables = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let name_in = |variable: String| {
        Some(variable.strip_prefix("DEP_")?.strip_suffix("_SRC_STORE_KEY")?.to_owned())
    };
    let mut names: Vec<String> = variables.filter_map(name_in).collect();
    names.sort();
    let read = |name: String| {
        let field = |key| field(&name, key).unwrap_or_default();
        Prefix {
            root: field("ROOT").into(),
            include: field("INCLUDE").into(),
            library_path: env::split_paths(&field("LIBRARY_PATH")).collect(),
            key: field("STORE_KEY"),
            name,
        }
    };
    names.into_iter().map(read).collect()
}

pub fn export(prefix: &Prefix, manifest: &Path) {
    let pkg_config_dirs: Vec<PathBuf> =
        prefix.library_path.iter().map(|lib| lib.join("pkgconfig")).collect();
    for (key, value) in [
        ("root", prefix.to_string()),
        ("include", prefix.include().display().to_string()),
        ("lib", prefix.lib().display().to_string()),
        ("library_path", search_path(&prefix.library_path)),
        ("pkg_config_path", search_path(&pkg_config_dirs)),
        ("store_key", prefix.key.clone()),
    ] {
        cargo::emit("metadata", format_args!("{key}={value}"));
    }
    // Unlike metadata, these appear in Cargo's messages, where `cargo hpc` reads them.
    for (key, value) in [
        ("ROOT", prefix.to_string()),
        ("LINKS", cargo::variable("CARGO_MANIFEST_LINKS").unwrap_or_default()),
        ("LIBRARY_PATH", search_path(&prefix.library_path)),
        ("IS_STANDALONE", cargo::is_standalone().to_string()),
        ("MANIFEST", manifest.display().to_string()),
    ] {
        cargo::emit("rustc-env", format_args!("HPC_SRC_{key}={value}"));
    }
}
