//! What is done with a fetched archive, whatever its kind.

use super::git;
use super::pin::{Archive, Form};
use super::unpack::{Selection, unpack};
use crate::{Context, Result, bail, digest, files, scratch};
use std::path::{Path, PathBuf};

impl Archive {
    /// The verified copy of it in `dir`. A file with its name and other contents is an error.
    pub fn find_in(&self, dir: &Path) -> Result<Option<PathBuf>> {
        let Some(form) = self.forms().find(|form| dir.join(&form.file).exists()) else {
            return Ok(None);
        };
        let path = dir.join(&form.file);
        self.verify(&path, form).map(|()| Some(path))
    }

    pub(super) fn verify(&self, path: &Path, form: &Form) -> Result {
        if self.git.is_some() {
            let trial = scratch::temporary_name(&scratch::private_dir()?.join(&form.file))?;
            let unpacked = self.unpack(path, &trial);
            files::remove(&trial)?;
            let what = format_args!("{} is not a pack of commit {}", path.display(), form.digest);
            return unpacked.context(what).map(drop);
        }
        let found = digest::of_file(path)?;
        if found != form.digest {
            bail!("{} has SHA-256 {found}, not {}", path.display(), form.digest);
        }
        Ok(())
    }

    /// Unpacks a verified copy into `dir`, and returns the root of the tree.
    pub fn unpack(&self, file: &Path, dir: &Path) -> Result<PathBuf> {
        match &self.git {
            Some(pack) => git::unpack(file, &pack.digest, self.submodules.as_deref(), dir),
            None => unpack(file, &Selection { subdir: &self.subdir, skip: &self.skip }, dir),
        }
    }
}
