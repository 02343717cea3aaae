//! A library's static form: one object that exports exactly what the shared form exports.

use super::stub::Exports;
use crate::context::Build;
use crate::context::Language;
use crate::linkage::{Flavor, LINK_DIR};
use hpc_store::{Result, files};
use std::path::{Path, PathBuf};

/// In a private library's link directory: `objcopy --redefine-syms` lines for whatever uses it.
const RENAMES: &str = "private-symbols";

/// Publishes this prefix's renames, and returns them together with those of its dependencies.
pub fn write_renames<'a>(
    build: &Build,
    exports: impl Iterator<Item = &'a Exports>,
) -> Result<String> {
    let own_dir = build.stage.join("lib");
    if build.linkage.private {
        let mut names: Vec<&str> =
            exports.flat_map(|exports| &exports.symbols).map(|symbol| &*symbol.name).collect();
        names.sort_unstable();
        names.dedup();
        let lines: String = names.iter().map(|name| format!("{name} hpcsrc_{name}\n")).collect();
        files::write(&own_dir.join(LINK_DIR).join(RENAMES), lines)?;
    }
    let lists =
        build.library_path.iter().chain([&own_dir]).map(|lib| lib.join(LINK_DIR).join(RENAMES));
    lists.filter(|list| list.exists()).map(|list| files::read(&list)).collect()
}

pub fn write(
    build: &Build,
    name: &str,
    inputs: &[PathBuf],
    exports: &Exports,
    renames: &str,
) -> Result {
    let work = |file: &str| build.scratch.join("archives").join(name).join(file);
    let objcopy = |option: &str, list: &str, from: &Path, to: &Path| {
        files::write(&work("list"), list)?;
        let mut objcopy = build.command(build.toolchain.binutil("objcopy"));
        build.run(objcopy.arg(option).arg(work("list")).args([from, to])).map(drop)
    };
    let pack = |object: &Path, flavor: Flavor| {
        let archive = flavor.path(&build.stage.join("lib").join(LINK_DIR), name);
        files::create_parent(&archive)?;
        build
            .log
            .run(build.command(build.toolchain.binutil("ar")).arg("qcsD").args([&archive, object]))
            .map(drop)
    };

    let (plain, renamed) = (work("plain.o"), work(&format!("{name}.o")));
    files::create_parent(&plain)?;
    // Section groups would be shared with other objects, which cannot see our localised symbols.
    build.run(
        build
            .compiler(Language::C)?
            .args(["-r", "-nostdlib", "-Wl,--force-group-allocation", "-o"])
            .arg(&plain)
            .args(inputs),
    )?;
    // A program has no symbol versions: the default version becomes the symbol itself.
    let versioned =
        exports.symbols.iter().filter_map(|symbol| Some((&symbol.name, symbol.version.as_ref()?)));
    let defaults: String =
        versioned.map(|(name, version)| format!("{name}@@{version} {name}\n")).collect();
    if !defaults.is_empty() {
        objcopy("--redefine-syms", &defaults, &plain, &plain)?;
    }
    // objcopy refuses an empty list, so each ends with a name that nothing has.
    let names: String = exports.symbols.iter().map(|symbol| format!("{}\n", symbol.name)).collect();
    objcopy("--keep-global-symbols", &(names + "no.symbol\n"), &plain, &plain)?;
    if build.linkage.private {
        pack(&plain, Flavor::PlainArchive)?;
    }
    objcopy("--redefine-syms", &format!("{renames}no.symbol no.other\n"), &plain, &renamed)?;
    pack(&renamed, Flavor::Archive)
}
