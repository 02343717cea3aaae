//! The patched tree that a recipe starts from.

use crate::audited::{AUDITED, Audited, Merging, Snapshot};
use crate::context::Build;
use crate::notices;
use hpc_store::source::patch::{self, Patch};
use hpc_store::source::{Archive, Origins, Pin, Replacement};
use hpc_store::store::{Inputs, Manifest, Store};
use hpc_store::{Result, digest, files, settings};
use std::path::{Path, PathBuf};

pub struct Source {
    pub pin: Pin,
    pub origins: Origins,
    pub replacement: Option<Replacement>,
    patches: Vec<Patch>,
    merge: Merge,
}

/// `HPC_SRC_MERGE`, as it applies to one crate.
enum Merge {
    Never,
    /// The text of the crate's record.
    IfAudited(String),
    Audit,
}

impl Source {
    /// The pinned release as it is.
    pub fn pinned(pin: Pin) -> Result<Self> {
        let origins = Origins::from_env()?;
        Ok(Self { pin, origins, replacement: None, patches: Vec::new(), merge: Merge::Never })
    }

    /// Adds a crate's patches, and its record of the audit.
    pub fn add_from(&mut self, crate_dir: &Path, is_plain: bool) -> Result {
        self.patches = patch::read_all(crate_dir)?;
        let choices = [("on", (true, false)), ("off", (false, false)), ("audit", (true, true))];
        let (merges, audits) = settings::choice("HPC_SRC_MERGE", &choices)?;
        let record = crate_dir.join(AUDITED);
        self.merge = match merges && !is_plain {
            true if audits => Merge::Audit,
            true if record.exists() => {
                Merge::IfAudited(files::read(&record)?.replace("\r\n", "\n"))
            }
            _ => Merge::Never,
        };
        Ok(())
    }

    pub fn version(&self) -> &str {
        if self.replacement.is_some() { "custom" } else { &self.pin.version }
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.pin.name, self.pin.version)
    }

    fn archives(&self, from_wheels: bool) -> &[Archive] {
        if from_wheels { &self.pin.wheels } else { self.pin.archive.as_slice() }
    }

    pub fn describe(&self, from_wheels: bool, inputs: &mut Inputs) -> Result {
        match &self.replacement {
            Some(replacement) => inputs.add("source", [replacement.identity()?]),
            None => {
                inputs.add("source", self.archives(from_wheels).iter().flat_map(Archive::identity))
            }
        };
        let patch =
            |patch: &Patch| format!("{} {}", patch.name(), &digest::of_text(patch.diff())[..16]);
        inputs.add("patches", self.patches.iter().map(patch));
        inputs.add(
            "merge",
            [match &self.merge {
                Merge::Never => "off".to_owned(),
                Merge::IfAudited(record) => {
                    format!("as audited: {}", &digest::of_text(record)[..16])
                }
                Merge::Audit => "audit".to_owned(),
            }],
        );
        Ok(())
    }

    /// Puts the patched source in the build's scratch directory, and returns its root.
    pub fn unpack(
        &self,
        from_wheels: bool,
        build: &Build,
        store: &Store,
        manifest: &mut Manifest,
    ) -> Result<PathBuf> {
        let dir = build.scratch.join("source");
        files::create_dir(&dir)?;
        let mut tree = dir.clone();
        if let Some(replacement) = &self.replacement {
            let submodules = self.pin.archive.as_ref().and_then(|pin| pin.submodules.as_deref());
            files::remove(&dir)?;
            tree = build.phase("unpack", || replacement.copy_into(&dir, submodules))?;
        }
        for archive in self.archives(from_wheels).iter().filter(|_| self.replacement.is_none()) {
            let file = build.phase("fetch", || store.fetch(&self.origins, archive))?;
            tree = build.phase("unpack", || archive.unpack(&file, &dir))?;
            manifest.archives.push(files::name(&file).to_owned());
        }
        let is_pinned = self.replacement.is_none();
        for patch in self.patches.iter().filter(|patch| is_pinned || !patch.is_in(&tree)) {
            match patch.apply(&tree) {
                // Another release may have fixed it in another way.
                Err(error) if !is_pinned => {
                    manifest.notices.push(format!("skipped a patch: {error}"))
                }
                result => result?.iter().try_for_each(|file| files::backdate(file))?,
            }
        }
        manifest.notices.iter().for_each(notices::warn);
        Ok(tree)
    }

    pub fn merging(&self, tree: &Path) -> Result<Merging> {
        Ok(match &self.merge {
            Merge::Never => Merging::Off,
            Merge::Audit => Merging::Audit(Snapshot::of(tree)?),
            Merge::IfAudited(record) => {
                let audited = Audited::parse(record)?;
                if audited.describes(tree)? { Merging::On(audited) } else { Merging::Off }
            }
        })
    }
}
