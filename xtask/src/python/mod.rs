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
mod stack;
mod uv;

use anyhow::{Context, Result, bail, ensure};
use cargo_hpc::cargo::Built;
use cargo_hpc::variables::{self, Variables, sh_quote};
use cargo_hpc::{gpu, status};
use check::Check;
use framework::Framework;
use fs_err as fs;
use hpc_build::Wheel;
use interpreter::Python;
use std::path::{Path, PathBuf};
use std::process::Command;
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

/// One run of a command.
struct Job<'a> {
    package: &'a Package<'a>,
    options: &'a Options,
    frameworks: Vec<Framework>,
    uv: Uv,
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

    let uv = Uv::new(
        Built::by(xtask::check(&["python-tools-src"]).arg("--quiet"))?.root("python-tools")?,
    );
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

impl Job<'_> {
    /// Nothing depends on a new environment yet, so the work is done in place.
    fn create(&self, base: &Python, home: &Path) -> Result<Python> {
        remove_tree(home)?;
        fs::create_dir_all(home)?;
        fs::write(home.join(UNFINISHED), "")?;
        let empty = self.uv.create_venv(base, home)?;
        // With pip, what the user installs next goes here too. The examples read scikit-learn's data.
        let missing = self.missing(&empty, &["pip", "scikit-learn"])?;
        let venv = self.add_beside_the_stack(&empty, &missing)?;
        fs::remove_file(home.join(UNFINISHED))?;
        let built = self.build_wheel(&venv)?;
        self.put_wheel(&built, &venv)?;
        self.check(&venv)?;
        self.finish(&built, &venv).map(|()| venv)
    }

    fn update(&self, venv: &Python, trial_dir: &Path, env_file: &Path) -> Result<()> {
        let missing = self.missing(venv, &[])?;
        remove_tree(trial_dir)?;
        let mut trial = self.uv.create_overlay(venv, trial_dir)?;
        if !missing.is_empty() {
            trial = self.add_beside_the_stack(&trial, &missing)?;
        }
        let built = self.build_wheel(&trial)?;
        let was_checked = fs::read_to_string(env_file).ok() == Some(self.variables(venv)?.for_sh());
        if missing.is_empty() && was_checked && self.is_current(&built, venv)? {
            status("Fresh", format_args!("{} in {}", self.package.name, venv.prefix.display()));
            return Ok(());
        }
        self.put_wheel(&built, &trial)?;
        self.check(&trial)?;
        // From here on, stopping would do more harm than finishing, which takes seconds.
        uv::ignore_interruptions();
        self.uv.install(venv, &missing)?;
        self.put_wheel(&built, venv)?;
        self.finish(&built, venv)
    }

    /// Exact versions of all that `venv` lacks, chosen so that what it has can stay.
    fn missing(&self, venv: &Python, extras: &[&'static str]) -> Result<Vec<String>> {
        let mut wanted = [self.package.requirements, extras].concat();
        wanted.retain(|name| !venv.packages.contains_key(*name));
        // Also with torch alone, so that TensorFlow can be added later.
        wanted.extend((!venv.packages.contains_key("numpy")).then_some(framework::NUMPY));
        for framework in &self.frameworks {
            wanted.extend(framework.requirements(venv, self.options.nccl));
        }
        self.uv.plan(venv, &wanted)
    }

    /// The download needs the network and the stack needs the cores, so both go at once.
    fn add_beside_the_stack(&self, venv: &Python, packages: &[String]) -> Result<Python> {
        status(
            "Installing",
            format_args!("{} packages in {}", packages.len(), venv.prefix.display()),
        );
        let mut cargo = self.cargo(&["openmpi-src"]);
        if self.options.nccl {
            let features = self.package.mpi_features_for_nccl.iter();
            cargo.arg("--package=nccl-src");
            cargo.args(features.map(|feature| format!("--features=openmpi-src/{feature}")));
        }
        std::thread::scope(|scope| {
            let install = || self.uv.install(venv, packages);
            let packages = scope.spawn(move || bytecode::reusing(venv, packages, install));
            Built::by(&mut cargo)?;
            packages.join().expect("the installing thread does not panic")
        })?;
        Python::describe(&venv.executable())
    }

    fn cargo(&self, packages: &[&str]) -> Command {
        let mut cargo = xtask::check(packages);
        // The checkout's own setting is a subset for its tests.
        cargo.env("NCCL_SRC_KERNELS", self.options.nccl_kernels.as_deref().unwrap_or_default());
        cargo
    }

    fn build_wheel(&self, venv: &Python) -> Result<Built> {
        let name = self.package.name;
        let mut cargo = self.cargo(&[&format!("{name}-src")]);
        let mut identity = venv.abi.clone();
        for framework in &self.frameworks {
            identity += &format!(" {}", framework.identity(venv)?);
            cargo.args(["--features", framework.name()]);
        }
        cargo.args(self.options.nccl.then_some("--features=nccl"));
        cargo.env(Wheel::ENVIRONMENT, &venv.prefix).env(Wheel::IDENTITY, identity);
        if let Some(checkout) = &self.package.editable {
            cargo.env(format!("{}_SRC_SOURCE", name.to_uppercase()), checkout);
        }
        Built::by(&mut cargo)
    }

    fn wheel(&self, built: &Built) -> Result<PathBuf> {
        let files = fs::read_dir(built.root(self.package.name)?)?.flatten().map(|file| file.path());
        let mut wheels = files.filter(|file| file.extension().is_some_and(|end| end == "whl"));
        wheels.next().context("the build produced no wheel")
    }

    fn is_current(&self, built: &Built, venv: &Python) -> Result<bool> {
        let name = self.package.name;
        let entry = format!("/{}/", built.root(name)?.file_name().unwrap_or_default().display());
        Ok(venv.packages.get(name).is_some_and(|installed| installed.url.contains(&entry))
            && stack::is_linked(name, built, venv)?
            && editable::is_current(name, self.package.editable.as_deref(), venv))
    }

    fn put_wheel(&self, built: &Built, venv: &Python) -> Result<()> {
        stack::copy(built, venv)?;
        self.uv.replace(venv, self.package.name, &self.wheel(built)?)?;
        stack::link(self.package.name, built, venv)
    }

    fn finish(&self, built: &Built, venv: &Python) -> Result<()> {
        let mpi = stack::library_dir(built, venv)?;
        editable::point(self.package.name, self.package.editable.as_deref(), venv, &mpi)?;
        stack::remove_unused(venv)
    }

    fn check(&self, venv: &Python) -> Result<()> {
        let (name, (launcher, ranks)) = (self.package.name, self.package.launcher);
        let (nccl, variables) = (self.options.nccl, self.variables(venv)?);
        // NCCL refuses two ranks on one GPU.
        let gpus = if nccl { gpu::installed().len().min(ranks) } else { 0 };
        for framework in &self.frameworks {
            status("Checking", format_args!("{name} with {}", framework.identity(venv)?));
            let script = format!("{name}_{}.py", framework.name());
            let check =
                Check { script: &script, launcher, variables: &variables, dir: &venv.prefix };
            status("Passed", check.run(ranks, nccl.then_some("--nccl"))?);
            if gpus > 0 {
                status("Passed", check.run(gpus, Some("--gpu"))? + ", on GPUs");
            } else if nccl {
                status("Skipped", "the GPU check: NCCL is built in, but this host has no GPU");
            }
        }
        Ok(())
    }

    fn variables(&self, venv: &Python) -> Result<Variables> {
        let mut variables = Variables::default();
        variables.set("VIRTUAL_ENV", &venv.prefix)?;
        variables.unset("PYTHONHOME");
        let launcher = stack::link_path(self.package.name, venv).join("bin");
        variables.prepend("PATH", &[launcher, venv.prefix.join("bin")])?;
        Ok(variables)
    }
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
