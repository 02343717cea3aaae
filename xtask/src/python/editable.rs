//! Running a package's Python from a checkout, with the extension that was built from it.

use super::interpreter::Python;
use super::{remove_file, remove_tree, replace_link};
use anyhow::Result;
use cargo_hpc::{bundle, status, variables};
use fs_err as fs;
use hpc_store::source::patch;
use std::path::{Path, PathBuf};

/// The checkout's own files are what runs, so they need our fixes.
pub fn patch(package: &str, checkout: &Path) -> Result<()> {
    let patches = patch::read_all(&xtask::checkout().join(format!("python/{package}-src")))?;
    for patch in patches.iter().filter(|patch| !patch.is_in(checkout)) {
        match patch.apply(checkout) {
            Ok(files) => files.iter().for_each(|file| status("Patched", file.display())),
            Err(error) => eprintln!("warning: skipped a patch: {error}"),
        }
    }
    Ok(())
}

/// Only the package goes on the path: the rest of a checkout would shadow its metadata, and `test`.
fn link(package: &str, venv: &Python) -> PathBuf {
    venv.site.join(format!("{package}-editable/{package}"))
}

/// Each installed extension, and its place in the checkout.
fn extensions(package: &str, checkout: &Path, venv: &Python) -> Vec<(PathBuf, PathBuf)> {
    let dir = format!("{package}/torch");
    let place = |file: PathBuf| {
        let copy = checkout.join(&dir).join(file.file_name().unwrap_or_default());
        (file, copy)
    };
    venv.extensions(&dir).map(place).collect()
}

pub fn is_current(package: &str, checkout: Option<&Path>, venv: &Python) -> bool {
    let has_extensions =
        |checkout| extensions(package, checkout, venv).iter().all(|(_, copy)| copy.exists());
    link(package, venv).read_link().ok() == checkout.map(|checkout| checkout.join(package))
        && checkout.is_none_or(has_extensions)
}

/// Makes `venv` import the package from `checkout`, or with none, from the installed wheel.
pub fn point(package: &str, checkout: Option<&Path>, venv: &Python, mpi_lib: &Path) -> Result<()> {
    let (link, hook) = (link(package, venv), venv.site.join(format!("{package}-editable.pth")));
    let Some(checkout) = checkout else {
        remove_file(&hook)?;
        return remove_tree(&hook.with_extension(""));
    };
    for (installed, copy) in extensions(package, checkout, venv) {
        // Renamed into place, since a running job may have the old one mapped.
        let next = copy.with_extension("next");
        fs::copy(installed, &next)?;
        bundle::set_run_path(&next, variables::searchable(mpi_lib)?)?;
        fs::rename(next, copy)?;
    }
    fs::create_dir_all(hook.with_extension(""))?;
    replace_link(&checkout.join(package), &link)?;
    // Ahead of the wheel's own files, and only for as long as that is installed.
    let line = format!(
        "import os, sys, sysconfig; site = sysconfig.get_path('purelib'); \
         os.path.exists(site + '/{package}/__init__.py') and \
         sys.path.insert(0, site + '/{package}-editable')\n"
    );
    Ok(fs::write(hook, line)?)
}
