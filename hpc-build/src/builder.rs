//! Finding a recipe's result in the store, or building it there.

use crate::error::{Error, Result};
use crate::jobs::Jobs;
use crate::log::{Log, likely_fix};
use crate::prefix::{self, Prefix};
use crate::recipe::Recipe;
use crate::site::Site;
use crate::source::patch::Patch;
use crate::source::{Archive, Origins, Pin, Replacement, Selection, git, unpack, unpack_wheel};
use crate::store::{self, Claim, Entry, Store};
use crate::toolchain::{self, Toolchain};
use crate::{cargo, digest, env, files};
use std::path::{Path, PathBuf};

/// Raise this when the engine starts to turn the same recipe into a different prefix.
const EPOCH: u32 = 1;

pub struct Build<'a> {
    pub pin: &'a Pin,
    pub recipe: &'a Recipe,
    pub toolchain: &'a Toolchain,
    pub origins: Origins,
    pub replacement: Option<Replacement>,
    pub patches: Vec<Patch>,
}

impl Build<'_> {
    pub fn find_or_build(&self, tokens: jobserver::Client) -> Result<PathBuf> {
        self.recipe.dependencies.iter().try_for_each(Prefix::require_present)?;
        let store = Store::locate()?;
        let entry = store.entry(self.entry_name(&store)?);
        let below = prefix::library_path(&self.recipe.dependencies);
        let below = below.iter().filter_map(|lib| lib.parent());
        store.hold(below.chain([entry.prefix.as_path()]));
        if !entry.is_complete() {
            let tools = self.recipe.steps.iter().map(|step| step.programs(self.toolchain));
            toolchain::require_programs(&tools.collect::<Result<Vec<_>>>()?.concat())?;
            let claim = entry.claim()?;
            if !entry.is_complete() {
                self.build(&store, &entry, &claim, tokens)?;
            }
        }
        store::record_use(&entry.prefix);
        cargo::watch(&entry.prefix.join(store::MARKER));
        Ok(entry.prefix)
    }

    /// The key covers all that changes the output and nothing else: not the profile, not the project.
    /// The store's own path counts, because it is compiled in.
    fn entry_name(&self, store: &Store) -> Result<String> {
        let (version, source) = match &self.replacement {
            Some(replacement) => ("custom", replacement.identity()?),
            None => (&*self.pin.version, self.archives().iter().map(Archive::identity).collect()),
        };
        let Recipe { dependencies, steps, linkage, checks, .. } = self.recipe;
        let dependencies: Vec<&str> =
            dependencies.iter().map(|prefix| prefix.key.as_str()).collect();
        let patches: Vec<&str> = self.patches.iter().map(Patch::diff).collect();
        let Toolchain { flags, identity, .. } = self.toolchain;
        let inputs = (
            EPOCH,
            store.root(),
            source,
            patches,
            steps,
            linkage,
            checks,
            dependencies,
            flags,
            identity,
        );
        Ok(format!(
            "{}-{version}-{}",
            self.pin.name,
            &digest::of_text(&format!("{inputs:?}"))?[..16]
        ))
    }

    fn archives(&self) -> &[Archive] {
        if self.recipe.from_wheels { &self.pin.wheels } else { self.pin.archive.as_slice() }
    }

    /// Puts the source in `dir`, and returns its root.
    fn obtain_source(&self, site: &Site, store: &Store, dir: &Path) -> Result<PathBuf> {
        if let Some(replacement) = &self.replacement {
            let submodules = self.pin.archive.as_ref().and_then(|pin| pin.submodules.as_deref());
            return site.phase("unpack", || replacement.copy_into(dir, submodules));
        }
        files::create_dir(dir)?;
        let mut root = dir.to_owned();
        for archive in self.archives() {
            let file = site.phase("fetch", || self.origins.fetch(archive, &store.archives()))?;
            let selection = Selection { subdir: &archive.subdir, skip: &archive.skip };
            root = site.phase("unpack", || match &archive.git {
                Some(pack) => git::unpack(&file, &pack.digest, archive.submodules.as_deref(), dir),
                None if self.recipe.from_wheels => unpack_wheel(&file, dir),
                None => unpack(&file, &selection, dir),
            })?;
        }
        Ok(root)
    }

    fn build(
        &self,
        store: &Store,
        entry: &Entry,
        claim: &Claim,
        tokens: jobserver::Client,
    ) -> Result {
        let log = Log::create(entry.log_path())?;
        let mut site = Site {
            label: format!("{} {}", self.pin.name, self.pin.version),
            tree: claim.scratch.clone(),
            scratch: &claim.scratch,
            resumable: entry.resumable_dir(),
            prefix: &entry.prefix,
            destdir: &claim.destdir,
            stage: claim.destdir.join(entry.prefix.strip_prefix("/").unwrap_or(&entry.prefix)),
            dependencies: &self.recipe.dependencies,
            library_path: prefix::library_path(&self.recipe.dependencies),
            linkage: &self.recipe.linkage,
            pinned: self.replacement.is_none(),
            toolchain: self.toolchain,
            jobs: Jobs::new(tokens, &store::private_dir()?),
            log: &log,
        };
        site.tree = self.obtain_source(&site, store, &claim.scratch.join("source"))?;
        self.run_steps(&site).and_then(|()| entry.publish(&site.stage)).map_err(|error| {
            let fix = likely_fix(&error.to_string());
            Error::new(format!("{error}\n  log: {}\n  likely fix: {fix}", log.path.display()))
        })?;
        store::discard(&site.resumable)?;
        // The log of a finished build is megabytes of compiler commands that nobody needs.
        if env::text("HPC_SRC_MERGE")?.is_none() {
            store::discard(&log.path)?;
        }
        Ok(())
    }

    fn run_steps(&self, site: &Site) -> Result {
        for patch in self.patches.iter().filter(|patch| site.pinned || !patch.is_in(&site.tree)) {
            match patch.apply(&site.tree) {
                // Another release may have fixed it in another way.
                Err(error) if !site.pinned => cargo::warn(format_args!("skipped a patch: {error}")),
                result => result?.iter().try_for_each(|file| files::backdate_path(file))?,
            }
        }
        self.recipe.steps.iter().try_for_each(|step| step.run(site))?;
        keep_licences(site)?;
        self.recipe.linkage.write_missing_stubs(site)?;
        site.phase("check", || self.recipe.checks.iter().try_for_each(|check| check.run(site)))
    }
}

/// Whoever ships a binary must ship these too.
fn keep_licences(site: &Site) -> Result {
    for pattern in ["LICENSE*", "COPYING*", "*.dist-info/LICENSE*", "*.dist-info/licenses/*"] {
        for licence in files::glob(&site.tree, pattern)?.iter().filter(|path| path.is_file()) {
            files::copy(licence, &site.stage.join("share/licenses").join(files::name(licence)))?;
        }
    }
    Ok(())
}
