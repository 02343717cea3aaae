//! One build in progress: its directories, tools and log.

use crate::audited::Merging;
use crate::linkage::Linkage;
use crate::log::Log;
use crate::prefix::{Prefix, is_in_store};
use crate::progress;
use crate::tool::Tool;
use crate::toolchain::{Jobs, Toolchain, clean_command};
use hpc_store::files::{self, search_path};
use hpc_store::{Context, Result, bail, store};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

/// Which compiler takes a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    /// C and assembly.
    C,
    /// C++.
    Cxx,
}

/// What a [`Step`](crate::Step) works with.
pub struct Build<'a> {
    /// The patched source, which is also the build directory.
    pub tree: PathBuf,
    /// A directory on local disk that is removed when the build ends.
    pub scratch: &'a Path,
    /// Where the result will live.
    pub prefix: &'a Path,
    /// The directory to install into. It becomes `prefix` once it has passed the checks.
    pub stage: PathBuf,
    /// `DESTDIR`: `stage` is `prefix` below it.
    pub destdir: &'a Path,
    /// The prefixes of the crate's direct dependencies.
    pub dependencies: &'a [Prefix],
    /// The compilers and their flags.
    pub toolchain: &'a Toolchain,
    /// The library and its version, for people.
    pub(crate) label: String,
    /// Outlives an interrupted build, for the next attempt at the same entry.
    pub(crate) resumable: PathBuf,
    /// The library directories of all dependencies, direct or not.
    pub(crate) library_path: Vec<PathBuf>,
    pub(crate) linkage: &'a Linkage,
    pub(crate) tools: Vec<(Tool, PathBuf)>,
    pub(crate) is_plain: bool,
    pub(crate) merging: Merging,
    pub(crate) jobs: Jobs,
    pub(crate) log: &'a Log,
}

impl Build<'_> {
    /// A command that runs in the tree with a clean environment. It finds the programs of our
    /// tools and dependencies, and no package but theirs.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let pkg_config_dirs: Vec<PathBuf> =
            self.library_path.iter().map(|lib| lib.join("pkgconfig")).collect();
        let mut command = clean_command(program);
        command.current_dir(&self.tree).env("TMPDIR", self.scratch);
        command.env("PKG_CONFIG_LIBDIR", search_path(&pkg_config_dirs));
        command.env("PATH", self.program_path([]));
        command
    }

    /// Runs and logs a command that must succeed, and returns its standard output.
    pub fn run(&self, command: &mut Command) -> Result<String> {
        self.log.run(command)
    }

    /// Runs `work` on each task, on as many threads as Cargo's jobs and the memory allow.
    pub fn in_parallel<T: Sync>(&self, tasks: &[T], work: impl Fn(&T) -> Result + Sync) -> Result {
        self.jobs.for_each(tasks, work)
    }

    /// The prefix of a tool that a step has asked for.
    pub fn tool(&self, tool: Tool) -> Result<&Path> {
        let found = self.tools.iter().find(|(known, _)| *known == tool);
        Ok(&found.context(format_args!("no step has asked for the tool {tool:?}"))?.1)
    }

    /// `PATH` with `first`, and then the programs of our tools and dependencies, in front.
    pub(crate) fn program_path(&self, first: impl IntoIterator<Item = PathBuf>) -> String {
        let ours = self.library_path.iter().filter(|lib| is_in_store(lib));
        let mut path = Vec::from_iter(first);
        path.extend(self.tools.iter().map(|(_, root)| root.join("bin")));
        path.extend(ours.map(|lib| lib.with_file_name("bin")));
        path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        search_path(&path)
    }

    /// A compiler, with the user's flags.
    pub fn compiler(&self, language: Language) -> Result<Command> {
        let mut compiler = self.command(match language {
            Language::C => self.toolchain.cc.clone(),
            Language::Cxx => self.toolchain.cxx()?,
        });
        compiler.args(&self.toolchain.flags);
        Ok(compiler)
    }

    /// The user's flags as a value for `CFLAGS`. Configure scripts split that at spaces and make
    /// gives it to a shell, so no quoting suits both: awkward flags go in a file of options.
    pub fn flags_line(&self) -> Result<String> {
        let is_plain =
            |flag: &String| flag.chars().all(|c| c.is_alphanumeric() || "-_=,./+:".contains(c));
        if self.toolchain.flags.iter().all(is_plain) {
            return Ok(self.toolchain.flags.join(" "));
        }
        let quoted =
            |flag: &String| format!("\"{}\"\n", flag.replace('\\', "\\\\").replace('"', "\\\""));
        let file = self.scratch.join("flags");
        files::write(&file, String::from_iter(self.toolchain.flags.iter().map(quoted)))?;
        Ok(format!("@{}", file.display()))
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

    /// Finds the headers of the direct dependencies.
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

    /// The paths that fit `patterns`. One that fits nothing is a fault in the recipe or the source.
    pub fn matching(&self, patterns: &[String]) -> Result<Vec<PathBuf>> {
        let mut all = Vec::new();
        for pattern in patterns {
            let expanded = self.expand(pattern);
            let found = match expanded.strip_prefix('/') {
                Some(absolute) => files::glob(Path::new("/"), absolute)?,
                None => files::glob(&self.tree, &expanded)?,
            };
            if found.is_empty() {
                bail!("nothing matches {pattern}");
            }
            all.extend(found);
        }
        Ok(all)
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
