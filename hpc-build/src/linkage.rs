//! Telling rustc what to link.
//!
//! Only `lib/hpc-src` goes on the search path, and it holds only names of our own. So no other
//! crate's library can replace ours, and ours cannot replace another crate's.

use crate::error::Result;
use crate::native::stub;
use crate::prefix::Prefix;
use crate::site::Site;
use crate::toolchain::Toolchain;
use crate::{cargo, env};
use std::path::{Path, PathBuf};

/// Within a prefix's library directory.
pub const LINK_DIR: &str = "hpc-src";

/// Set unless a site's install stands in for ours.
pub const BUILT_CFG: &str = "built_from_source";

/// Set when the archives are linked, and so need those of the crate's dependencies.
pub const STATIC_CFG: &str = "linked_statically";

#[derive(Debug, Default)]
pub struct Linkage {
    pub libraries: Vec<Library>,
    /// Linked by a dependency, unless a site's install takes the place of both.
    pub reexported: Vec<String>,
    pub system: Vec<String>,
    pub private: bool,
    pub shared_only: bool,
}

#[derive(Debug)]
pub struct Library {
    pub name: String,
    pub plugin: bool,
}

/// The forms in which a prefix offers each library to rustc.
#[derive(Clone, Copy)]
pub enum Flavor {
    /// The archive for the stack; for a private library, with renamed symbols.
    Archive,
    /// A private library's archive under its usual symbol names.
    PlainArchive,
    /// Stands in for the shared library.
    Stub,
}

impl Flavor {
    fn link_name(self, library: &str) -> String {
        let suffix = match self {
            Self::Archive => "",
            Self::PlainArchive => "_plain",
            Self::Stub => "_shared",
        };
        format!("hpcsrc_{library}{suffix}")
    }

    pub fn path(self, dir: &Path, library: &str) -> PathBuf {
        let extension = if matches!(self, Self::Stub) { "so" } else { "a" };
        dir.join(format!("lib{}.{extension}", self.link_name(library)))
    }

    fn emit(self, library: &str) {
        let kind = match self {
            // Transports and providers register from constructors that nothing refers to.
            Self::Archive => "static:+whole-archive,-bundle",
            Self::PlainArchive => "static:-bundle",
            Self::Stub => "dylib",
        };
        cargo::emit("rustc-link-lib", format_args!("{kind}={}", self.link_name(library)));
    }
}

impl Linkage {
    /// The libraries that a dynamically linked program names.
    pub fn public(&self) -> Vec<&str> {
        self.libraries
            .iter()
            .filter(|library| !library.plugin)
            .map(|library| library.name.as_str())
            .collect()
    }

    /// The libraries that a site's install must have.
    pub fn required(&self) -> Vec<&str> {
        self.public().into_iter().chain(self.reexported.iter().map(String::as_str)).collect()
    }

    pub fn emit_built(&self, prefix: &Prefix) {
        let shared = self.shared_only || env::feature("shared");
        cargo::emit("rustc-cfg", BUILT_CFG);
        if !self.libraries.is_empty() {
            search(&prefix.lib().join(LINK_DIR));
        }
        if self.private || !shared {
            cargo::emit("rustc-cfg", STATIC_CFG);
            self.libraries.iter().for_each(|library| Flavor::Archive.emit(&library.name));
            self.system
                .iter()
                .for_each(|name| cargo::emit("rustc-link-lib", format_args!("dylib={name}")));
        }
        // Whoever names a private library's crate directly wants its usual symbols too.
        let flavor = match (shared, self.private && env::feature("default")) {
            (true, _) => Flavor::Stub,
            (false, true) => Flavor::PlainArchive,
            (false, false) => return,
        };
        self.public().into_iter().rev().for_each(|library| flavor.emit(library));
    }

    /// A site's install is always linked dynamically: only its shared libraries say what they need.
    pub fn emit_existing(&self, prefix: &Prefix, toolchain: &Toolchain) -> Result {
        let dir = PathBuf::from(env::from_cargo("OUT_DIR")?).join(LINK_DIR);
        search(&dir);
        self.required().into_iter().rev().for_each(|library| Flavor::Stub.emit(library));
        self.write_stubs(toolchain, prefix.lib(), prefix.lib(), &dir)
    }

    /// For libraries that upstream's own build has linked. Those that the engine links have theirs.
    pub fn write_missing_stubs(&self, site: &Site) -> Result {
        if !self.shared_only {
            return Ok(());
        }
        let staged = site.stage.join("lib");
        self.write_stubs(site.toolchain, &staged, &site.prefix.join("lib"), &staged.join(LINK_DIR))
    }

    fn write_stubs(
        &self,
        toolchain: &Toolchain,
        found_in: &Path,
        loaded_from: &Path,
        dir: &Path,
    ) -> Result {
        self.required().into_iter().try_for_each(|library| {
            let exports =
                stub::Exports::read(toolchain, &found_in.join(format!("lib{library}.so")))?;
            exports.write_stub(toolchain, loaded_from, &Flavor::Stub.path(dir, library))
        })
    }
}

fn search(dir: &Path) {
    cargo::emit("rustc-link-search", format_args!("native={}", dir.display()));
}
