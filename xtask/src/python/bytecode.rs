//! Sharing compiled bytecode between like environments, where compiling is half of the work.

use super::interpreter::Python;
use anyhow::Result;
use hpc_store::store::{self, BYTECODE, Store};
use std::hash::{DefaultHasher, Hash, Hasher};
use xshell::{Shell, cmd};

/// Calls `install`, which puts `packages` in `venv` and compiles what is not compiled yet.
/// Python checks each file against its source, so one that does not fit is only compiled again.
pub fn reusing(
    venv: &Python,
    packages: &[String],
    install: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let mut key = DefaultHasher::new();
    packages.hash(&mut key);
    let sh = Shell::new()?;
    let dir = sh.create_dir(Store::locate()?.root().join(BYTECODE))?;
    let archive = dir.join(format!("{}-{:016x}.tar", venv.abi, key.finish()));
    sh.change_dir(&venv.site);
    if archive.exists() {
        cmd!(sh, "tar -xf {archive}").quiet().run()?;
        store::record_use(&archive);
        return install();
    }
    install()?;
    let (compiled, partial) = (
        cmd!(sh, "find . -name __pycache__ -prune").read()?,
        tempfile::NamedTempFile::new_in(dir)?,
    );
    cmd!(sh, "tar -T - -cf").arg(partial.path()).stdin(compiled).quiet().run()?;
    store::record_making(&archive)?;
    Ok(partial.persist(archive).map(drop)?)
}
