//! Editing where an ELF file looks for its libraries.

use anyhow::Result;
use hpc_store::source::{Origins, Pin};
use hpc_store::store::Store;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use xshell::{Shell, cmd};

/// The pin of the `patchelf` that bundles are made with.
pub fn pin() -> Result<Pin> {
    Ok(Pin::parse(include_str!("../../patchelf.toml"))?)
}

pub struct Patchelf {
    program: PathBuf,
    _unpacked: TempDir,
}

impl Patchelf {
    /// The pinned one, or the host's on a CPU for which none is pinned.
    pub fn obtain() -> Result<Self> {
        let dir = tempfile::tempdir_in(hpc_store::scratch::private_dir()?)?;
        let mut program = PathBuf::from("patchelf");
        if cfg!(target_arch = "x86_64") {
            let pin = pin()?;
            let wheel = Store::locate()?.fetch(&Origins::from_env()?, &pin.wheels[0])?;
            let scripts = format!("patchelf-{}.data/scripts", pin.version);
            program = pin.wheels[0].unpack(&wheel, dir.path())?.join(scripts).join(program);
        }
        Ok(Self { program, _unpacked: dir })
    }

    /// Also turns the absolute paths by which a `shared` program names our libraries into names.
    /// The run path is of the kind that `LD_LIBRARY_PATH` cannot override.
    pub fn set_run_path(&self, file: &Path, dirs: &str) -> Result<()> {
        let (sh, patchelf) = (Shell::new()?, &self.program);
        for needed in cmd!(sh, "{patchelf} --print-needed {file}").read()?.lines() {
            if let Some((_, name)) = needed.rsplit_once('/') {
                cmd!(sh, "{patchelf} --replace-needed {needed} {name} {file}").quiet().run()?;
            }
        }
        Ok(cmd!(sh, "{patchelf} --force-rpath --set-rpath {dirs} {file}").quiet().run()?)
    }
}
