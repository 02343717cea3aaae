//! Telling rustc what to link.

use super::{cargo, demand};
use crate::linkage::{Flavor, LINK_DIR};
use crate::native::stub;
use crate::prefix::Prefix;
use crate::recipe::Recipe;
use crate::toolchain::Toolchain;
use hpc_store::{Result, files};
use std::path::Path;

/// Set unless a site's install stands in for ours.
pub const BUILT_CFG: &str = "built_from_source";

/// Set when the archives are linked, and so need those of the crate's dependencies.
pub const STATIC_CFG: &str = "linked_statically";

/// In the output directory.
const ADVICE_DIR: &str = "never-built";

pub fn built(recipe: &Recipe, prefix: &Prefix) {
    let (linkage, shared) = (&recipe.linkage, recipe.is_shared_only() || cargo::feature("shared"));
    cargo::emit("rustc-cfg", BUILT_CFG);
    if !linkage.libraries.is_empty() {
        search(&prefix.lib().join(LINK_DIR));
    }
    if !shared || linkage.private && !recipe.is_shared_only() {
        cargo::emit("rustc-cfg", STATIC_CFG);
        linkage.libraries.iter().for_each(|library| emit(Flavor::Archive, &library.name));
        linkage
            .system
            .iter()
            .for_each(|it| cargo::emit("rustc-link-lib", format_args!("dylib={it}")));
    }
    // A program that uses a private library itself wants its usual symbols too.
    let flavor = match (shared, linkage.private && cargo::is_standalone()) {
        (true, _) => Flavor::Stub,
        (false, true) => Flavor::PlainArchive,
        (false, false) => return,
    };
    linkage.public().into_iter().rev().for_each(|library| emit(flavor, library));
}

/// A site's install is always linked dynamically: only its shared libraries say what they need.
pub fn existing(recipe: &Recipe, prefix: &Prefix, toolchain: &Toolchain) -> Result {
    let (dir, libraries) = (cargo::out_dir()?.join(LINK_DIR), recipe.linkage.required());
    search(&dir);
    libraries.iter().rev().for_each(|library| emit(Flavor::Stub, library));
    // A script that is run again must leave alone what rustc may be reading.
    if demand::is_demanded() {
        return Ok(());
    }
    stub::write_all(toolchain, &libraries, prefix.lib(), prefix.lib(), &dir)
}

/// Cargo cannot tell a recipe's edge from that of a program which turns the default features off.
/// If such a program links a library that no recipe has needed, the linker finds only this advice.
pub fn advice_if_never_built(recipe: &Recipe) -> Result {
    let (dir, package) = (cargo::out_dir()?.join(ADVICE_DIR), cargo::variable("CARGO_PKG_NAME")?);
    search(&dir);
    let script = format!(
        "INPUT(\"{package}, as a site's install replaces all that needed it. To use it \
         yourself, turn on its feature `standalone`\")\n"
    );
    recipe.linkage.libraries.iter().try_for_each(|library| {
        let mut files =
            [Flavor::Archive, Flavor::Stub].into_iter().map(|it| it.path(&dir, &library.name));
        files.try_for_each(|file| files::write(&file, &script))
    })
}

/// Cargo may put the advice ahead of the real libraries on the search path.
pub fn withdraw_advice() -> Result {
    files::list(&cargo::out_dir()?.join(ADVICE_DIR))?
        .iter()
        .try_for_each(|file| files::remove(file))
}

fn emit(flavor: Flavor, library: &str) {
    let kind = match flavor {
        // Transports and providers register from constructors that nothing refers to.
        Flavor::Archive => "static:+whole-archive,-bundle",
        Flavor::PlainArchive => "static:-bundle",
        Flavor::Stub => "dylib",
    };
    cargo::emit("rustc-link-lib", format_args!("{kind}={}", flavor.link_name(library)));
}

fn search(dir: &Path) {
    cargo::emit("rustc-link-search", format_args!("native={}", dir.display()));
}
