//! Bringing one environment to the state that a command asks for.

use super::check::Check;
use super::framework::{self, Framework};
use super::interpreter::Python;
use super::uv::{self, Uv};
use super::{Options, Package, UNFINISHED, bytecode, editable, remove_tree, stack};
use anyhow::{Context, Result};
use cargo_hpc::cargo::Built;
use cargo_hpc::status;
use cargo_hpc::variables::Variables;
use fs_err as fs;
use hpc_build::Wheel;
use hpc_host::gpu;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One run of a command.
pub(super) struct Job<'a> {
    pub package: &'a Package<'a>,
    pub options: &'a Options,
    pub frameworks: Vec<Framework>,
    pub uv: Uv,
}

impl Job<'_> {
    /// Nothing depends on a new environment yet, so the work is done in place.
    pub fn create(&self, base: &Python, home: &Path) -> Result<Python> {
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

    pub fn update(&self, venv: &Python, trial_dir: &Path, env_file: &Path) -> Result<()> {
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
        let gpus = if nccl { gpu::listed().len().min(ranks) } else { 0 };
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

    pub fn variables(&self, venv: &Python) -> Result<Variables> {
        let mut variables = Variables::default();
        variables.set("VIRTUAL_ENV", &venv.prefix)?;
        variables.unset("PYTHONHOME");
        let launcher = stack::link_path(self.package.name, venv).join("bin");
        variables.prepend("PATH", &[launcher, venv.prefix.join("bin")])?;
        Ok(variables)
    }
}
