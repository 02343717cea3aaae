//! One build in progress: its directories, tools and log.

use crate::error::{Context, Result};
use crate::jobs::Jobs;
use crate::linkage::Linkage;
use crate::log::Log;
use crate::native::Language;
use crate::prefix::{Prefix, is_in_store, search_path};
use crate::toolchain::{Toolchain, clean_command};
use crate::{files, progress, store};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

pub struct Site<'a> {
    /// The library and its version, for people.
    pub label: String,
    /// The patched source, which is also the build directory.
    pub tree: PathBuf,
    pub scratch: &'a Path,
    /// Outlives an interrupted build, for the next attempt at the same entry.
    pub resumable: PathBuf,
    /// Where the result will live.
    pub prefix: &'a Path,
    /// `DESTDIR`.
    pub destdir: &'a Path,
    /// `prefix` below `destdir`.
    pub stage: PathBuf,
    pub dependencies: &'a [Prefix],
    /// The library directories of all dependencies, direct or not.
    pub library_path: Vec<PathBuf>,
    pub linkage: &'a Linkage,
    /// Whether `tree` is the pinned release, which the shortcuts were checked against.
    pub pinned: bool,
    pub toolchain: &'a Toolchain,
    pub jobs: Jobs,
    pub log: &'a Log,
}

impl Site<'_> {
    /// A command that runs in the tree and finds our dependencies' programs, and no package but theirs.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let pkg_config_dirs: Vec<PathBuf> =
            self.library_path.iter().map(|lib| lib.join("pkgconfig")).collect();
        let mut command = clean_command(program);
        command.current_dir(&self.tree).env("TMPDIR", self.scratch);
        command.env("PKG_CONFIG_LIBDIR", search_path(&pkg_config_dirs));
        command.env("PATH", self.program_path([]));
        command
    }

    /// `PATH` with `first`, and then the programs of our dependencies, in front.
    pub fn program_path(&self, first: impl IntoIterator<Item = PathBuf>) -> String {
        let ours = self.library_path.iter().filter(|lib| is_in_store(lib));
        let mut path: Vec<PathBuf> =
            first.into_iter().chain(ours.map(|lib| lib.with_file_name("bin"))).collect();
        path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        search_path(&path)
    }

    pub fn compiler(&self, language: Language) -> Result<Command> {
        let mut compiler = self.command(match language {
            Language::C => self.toolchain.cc.clone(),
            Language::Cxx => self.toolchain.cxx()?,
        });
        compiler.args(&self.toolchain.flags);
        Ok(compiler)
    }

    /// Fills in a recipe's placeholders. `${prefix}` is a variable of a shell or pkg-config, and stays.
    pub fn expand(&self, text: &str) -> String {
        // A step that needs the C++ compiler has looked for it already, in `Step::programs`.
        let cxx =
            text.contains("{cxx}").then(|| self.toolchain.cxx().ok()).flatten().unwrap_or_default();
        let fill = |part: &str| {
            part.replace("{prefix}", &self.prefix.to_string_lossy())
                .replace("{stage}", &self.stage.to_string_lossy())
                .replace("{tree}", &self.tree.to_string_lossy())
                .replace("{library_path}", &search_path(&self.library_path))
                .replace("{cc}", &self.toolchain.cc.to_string_lossy())
                .replace("{cxx}", &cxx.to_string_lossy())
        };
        text.split("${").map(fill).collect::<Vec<_>>().join("${")
    }

    /// A recipe's path: relative to the tree, unless absolute or starting with `{stage}`.
    pub fn path(&self, text: &str) -> PathBuf {
        self.tree.join(self.expand(text))
    }

    pub fn include_flags(&self) -> Vec<String> {
        self.dependencies.iter().map(|prefix| format!("-I{}", prefix.include().display())).collect()
    }

    /// Finds the dependencies at link time, and at run time ahead of `LD_LIBRARY_PATH`. A linker
    /// with a sysroot, such as conda's, looks for run paths inside that, and needs `-rpath-link`.
    pub fn library_flags(&self) -> Vec<String> {
        let dirs = self.library_path.iter().map(|dir| dir.display());
        let flags = dirs.flat_map(|dir| {
            [format!("-L{dir}"), format!("-Wl,-rpath,{dir}"), format!("-Wl,-rpath-link,{dir}")]
        });
        flags.chain(["-Wl,--disable-new-dtags".to_owned()]).collect()
    }

    /// Runs one named part of the build, and records what it cost.
    pub fn phase<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.log.note(&format!("==> {name}"))?;
        progress::report(&self.label, name);
        let (start, cpu_before) = (now(), cpu_seconds());
        let result = work().context(format_args!("step `{name}`"))?;
        let record = self.stage.join(store::PHASES);
        let (end, cpu, longest_job) = (now(), cpu_seconds() - cpu_before, self.jobs.take_longest());
        let line = format!("{name} {start:.2} {end:.2} {cpu:.2} {longest_job:.2}\n");
        files::write(&record, files::read(&record).unwrap_or_default() + &line)?;
        Ok(result)
    }
}

fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// User and system time of this process and its finished children: fields 14 to 17 of proc_pid_stat(5).
fn cpu_seconds() -> f64 {
    let stat = files::read(Path::new("/proc/self/stat")).unwrap_or_default();
    let after_name = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    after_name.skip(11).take(4).filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / 100.0
}
