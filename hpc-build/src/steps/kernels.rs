//! Compiling CUDA files. Each takes up to minutes, so an interrupted build keeps those that finished.

use super::step::Step;
use crate::context::Build;
use crate::texts::strings;
use crate::toolchain::Toolchain;
use hpc_store::store::Inputs;
use hpc_store::{Result, files, scratch};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// A step that compiles `.cu` files with a dependency's `nvcc`, and links their device code.
#[derive(Debug)]
pub struct Kernels {
    dir: String,
    groups: Vec<(Vec<String>, Vec<String>)>,
    link_flags: Vec<String>,
}

impl Kernels {
    /// Leaves all objects in `dir`, with that of the device link, which gets `link_flags`.
    pub fn new(dir: &str, link_flags: &[String]) -> Self {
        Self { dir: dir.to_owned(), groups: Vec::new(), link_flags: link_flags.to_vec() }
    }

    /// Compiles the files that fit `patterns`, if any, and that no earlier call has taken.
    pub fn compile(
        mut self,
        patterns: impl IntoIterator<Item: ToString>,
        flags: &[String],
    ) -> Self {
        self.groups.push((strings(patterns).collect(), flags.to_vec()));
        self
    }

    fn nvcc(build: &Build, flags: &[String], inputs: &[PathBuf], output: &Path) -> Result {
        let mut nvcc = build.command("nvcc");
        nvcc.arg("-ccbin").arg(build.toolchain.cxx()?).args(flags).args(inputs);
        build.run(nvcc.arg("-o").arg(output)).map(drop)
    }
}

impl Step for Kernels {
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("kernels", [&self.dir]).add("link-flags", &self.link_flags);
        for (number, (patterns, flags)) in self.groups.iter().enumerate() {
            inputs.add(&format!("{number}.files"), patterns).add(&format!("{number}.flags"), flags);
        }
    }

    fn programs(&self, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
        Ok(vec![toolchain.cxx()?])
    }

    fn run(&self, build: &Build) -> Result {
        let mut tasks: Vec<(PathBuf, &[String])> = Vec::new();
        for (patterns, flags) in &self.groups {
            for pattern in patterns {
                let mut found = files::glob(&build.tree, pattern)?;
                found.retain(|file| tasks.iter().all(|(taken, _)| taken != file));
                tasks.extend(found.into_iter().map(|file| (file, &flags[..])));
            }
        }
        // A generated file is as long as it has kernels. Start the slow ones first.
        tasks.sort_by_cached_key(|(file, _)| Reverse(file.metadata().map_or(0, |file| file.len())));

        let dir = build.path(&self.dir);
        files::create_dir(&build.resumable)?;
        build.phase("kernels", || {
            build.jobs.for_each(&tasks, |(file, flags)| {
                let relative = file.strip_prefix(&build.tree).unwrap_or(file);
                let name = format!("{}.o", relative.to_string_lossy().replace('/', "-"));
                let kept = build.resumable.join(&name);
                if files::copy(&kept, &dir.join(&name)).is_err() {
                    Self::nvcc(build, flags, &[relative.to_owned()], &dir.join(&name))?;
                    // Another machine may finish the entry, and clear the directory, at any moment.
                    let incoming = scratch::temporary_name(&kept)?;
                    _ = files::copy(&dir.join(&name), &incoming)
                        .and_then(|()| files::rename(&incoming, &kept));
                }
                Ok(())
            })
        })?;
        let flags = [&self.link_flags[..], &["-dlink".to_owned()]].concat();
        build.phase("device-link", || {
            Self::nvcc(build, &flags, &files::list(&dir)?, &dir.join("device-link.o"))
        })
    }
}
