//! What `cargo xtask horovod` and `cargo xtask bluefog` share: from a Python to a checked environment.
//!
//! ```text
//! D/<package>.env                         written last
//! D/<package>-venv                        ours, or a link to the user's
//!     .../site-packages/hpc-src/<key>/    a bundle of Open MPI, so that the store may go
//!     .../site-packages/hpc-src/<package> a link to the one that the package uses
//! ```
//!
//! An environment that exists is not touched until the new wheel has passed its check in a trial
//! environment that lies over it.

pub mod bluefog;
mod bytecode;
mod check;
mod editable;
mod framework;
pub mod horovod;
mod interpreter;
mod job;
mod stack;
mod uv;

use anyhow::{Result, bail, ensure};
use cargo_hpc::variables::{self, sh_quote};
use framework::Framework;
use fs_err as fs;
use interpreter::Python;
use job::Job;
use std::path::{Path, PathBuf};
use uv::Uv;

/// In an environment of our making, until its frameworks are whole.
const UNFINISHED: &str = "hpc-src-unfinished";

#[derive(clap::Args)]
pub struct Options {
    /// Add NCCL, for tensors on NVIDIA GPUs
    #[arg(long)]
    nccl: bool,
    /// Build only these NCCL kernels, written as for NCCL_SRC_KERNELS
    #[arg(long, value_name = "PATTERN", requires = "nccl")]
    nccl_kernels: Option<String>,
    /// The Python to use. If it belongs to a virtual environment, that one is used [default: python3]
    #[arg(long, value_name = "P")]
    python: Option<PathBuf>,
    /// Where the env file goes, and the environment if one is made
    #[arg(long, value_name = "D", default_value = ".")]
    dir: PathBuf,
}

/// What differs between the packages.
struct Package<'a> {
    name: &'static str,
    /// What it imports, beside its frameworks.
    requirements: &'static [&'static str],
    /// The program that starts its ranks, and how many of them its check wants.
    launcher: (&'static str, usize),
    /// Features of `openmpi-src` that its feature `nccl` turns on.
    mpi_features_for_nccl: &'static [&'static str],
    /// Chooses the frameworks, given what an environment has.
    frameworks: &'a (dyn Fn(&Python) -> Vec<Framework> + Sync),
    editable: Option<PathBuf>,
}

fn install(package: &Package, options: &Options) -> Result<()> {
    let name = package.name;
    let dir: PathBuf = std::path::absolute(&options.dir)?.components().collect();
    variables::searchable(&dir)?;
    let (home, env_file) = (dir.join(format!("{name}-venv")), dir.join(format!("{name}.env")));
    let python = Python::choose(options.python.as_deref(), &dir, &home)?;
    python.require_buildable()?;
    if let Some(theirs) = python.packages.get(name).filter(|found| !found.is_from_the_store(name)) {
        bail!(
            "{} has a {name} {} that this command did not install. Uninstall it, or use another \
             environment.",
            python.prefix.display(),
            theirs.version
        );
    }
    fs::create_dir_all(&dir)?;
    let lock = std::fs::File::open(&dir)?;
    if let Err(std::fs::TryLockError::WouldBlock) = lock.try_lock() {
        eprintln!("waiting for another run in {}", dir.display());
        lock.lock()?;
        drop(lock);
        return install(package, options);
    }

    let uv = Uv::new(&hpc_build::obtain_tool(hpc_build::Tool::Python)?);
    let job = Job { package, options, frameworks: (package.frameworks)(&python), uv };
    if options.nccl {
        job.frameworks.iter().try_for_each(|framework| framework.require_gpu_build(&python))?;
    }
    if let Some(checkout) = &package.editable {
        editable::patch(name, checkout)?;
    }
    let venv = if python.is_venv {
        let trial = dir.join(format!(".{name}-trial"));
        let updated = job.update(&python, &trial, &env_file);
        remove_tree(&trial)?;
        updated?;
        remove_file(&python.prefix.join(UNFINISHED))?;
        if python.prefix != dir {
            link_home(&home, &python.prefix)?;
        }
        python
    } else {
        // It would vouch for an environment that has not passed its check.
        remove_file(&env_file)?;
        job.create(&python, &home)?
    };
    fs::write(&env_file, job.variables(&venv)?.for_sh())?;
    println!("source {}", sh_quote(&env_file.to_string_lossy()));
    Ok(())
}

/// Lets a later run find the user's environment from the directory alone.
fn link_home(home: &Path, venv: &Path) -> Result<()> {
    if fs::canonicalize(home).ok() == Some(fs::canonicalize(venv)?) {
        return Ok(());
    }
    ensure!(!home.exists() || home.is_symlink(), "{} is in the way", home.display());
    replace_link(venv, home)
}

fn replace_link(target: &Path, link: &Path) -> Result<()> {
    let next = link.with_extension("next");
    remove_tree(&next)?;
    fs::os::unix::fs::symlink(target, &next)?;
    Ok(fs::rename(next, link)?)
}

fn remove_file(path: &Path) -> Result<()> {
    if path.exists() {
        fs::remove_file(path)?;
    }
    Ok(())
}

/// Removes a directory or a link, if there is one.
fn remove_tree(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        fs::remove_dir_all(path)?;
    }
    Ok(())
}
