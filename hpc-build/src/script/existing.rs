//! `<NAME>_SRC_PREFIX`: a site's install in place of a build.

use crate::check::Check;
use crate::prefix::Prefix;
use crate::recipe::Recipe;
use hpc_store::{Context, Result, bail, files, settings};
use std::path::{Path, PathBuf};

pub fn find(root: &Path, recipe: &Recipe) -> Result<Prefix> {
    if !root.is_dir() {
        bail!("no such directory");
    }
    let described = recipe.package.as_ref().and_then(|package| ask_pkg_config(root, package));
    let (include_dirs, lib_dirs) = described.map(|it| (it.include_paths, it.link_paths)).unzip();
    // An install that has been moved, such as a wheel, describes the place where it was built.
    let first_with = |described: Option<Vec<PathBuf>>, usual: &[&str], files: &[String]| {
        let inside = described.into_iter().flatten().filter(|dir| dir.starts_with(root));
        let mut dirs = inside.chain(usual.iter().map(|dir| root.join(dir)));
        let found = dirs.find(|dir| files.iter().all(|file| dir.join(file).exists()));
        found.context(format_args!("it has no {}", files.join(" and ")))
    };
    let include = first_with(include_dirs, &["include"], recipe.header.as_slice())?;
    if let Some((header, (mark, advice))) = recipe.header.as_ref().zip(recipe.header_mark.as_ref())
        && !files::read(&include.join(header))?.contains(mark)
    {
        bail!("{advice}");
    }
    let shared = Vec::from_iter(recipe.linkage.required().iter().map(|it| format!("lib{it}.so")));
    let lib = first_with(lib_dirs, &["lib", "lib64"], &shared)?;
    // It has its own layout and features, but must have the programs.
    for check in &recipe.checks {
        if let Check::File(path) = check
            && path.starts_with("bin/")
            && !root.join(path).exists()
        {
            bail!("it has no {path}");
        }
    }
    let mut key = root.display().to_string();
    for path in shared.iter().map(|file| lib.join(file)) {
        let file = path.metadata().cannot("read", &path)?;
        let time =
            file.modified().ok().and_then(|it| it.duration_since(std::time::UNIX_EPOCH).ok());
        key += &format!(" {}@{}", file.len(), time.unwrap_or_default().as_secs());
        settings::consult(&path);
    }
    Ok(Prefix { root: root.to_owned(), include, library_path: vec![lib], key, ..Prefix::default() })
}

/// Names the install's own file, so that no other install on the search path can answer.
fn ask_pkg_config(root: &Path, package: &str) -> Option<pkg_config::Library> {
    let in_dir = |dir| files::glob(root, &format!("{dir}/pkgconfig/{package}.pc")).ok()?.pop();
    let file = ["lib", "lib64", "lib/*-linux-gnu", "share"].into_iter().find_map(in_dir)?;
    let mut config = pkg_config::Config::new();
    config
        .cargo_metadata(false)
        .env_metadata(false)
        .print_system_cflags(true)
        .print_system_libs(true);
    config.probe(file.to_str()?).ok()
}
