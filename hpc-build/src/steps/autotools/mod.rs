//! Building an Automake and Libtool project.
//!
//! Upstream's `configure` and `make install` run as usual, but the compiler and Libtool only record
//! what they are asked to do. The engine then does it: once for both the static and the shared form,
//! with no shell around each command, and only for what gets installed.

mod answers;
mod records;

use super::{Make, Step};
use crate::error::{Context, Result, bail};
use crate::files;
use crate::native::{self, Tuning};
use crate::recipe::strings;
use crate::site::Site;
use crate::toolchain::Toolchain;
use std::path::PathBuf;

/// A step that configures, builds and installs an Automake project.
#[derive(Debug, Default)]
pub struct Autotools {
    args: Vec<String>,
    dirs: Vec<String>,
    omitted: Vec<String>,
    unrecorded: bool,
    tuning: Tuning,
}

impl Autotools {
    /// A build with upstream's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds arguments for `configure`.
    pub fn args(mut self, args: impl IntoIterator<Item: ToString>) -> Self {
        self.args.extend(strings(args));
        self
    }

    /// Installs from these directories alone, in this order. `.` is the top one without those below it.
    pub fn only_dirs(mut self, dirs: impl IntoIterator<Item: ToString>) -> Self {
        self.dirs.extend(strings(dirs));
        self
    }

    /// Leaves out the programs, libraries and data whose paths in the prefix fit `patterns`.
    pub fn omit(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.omitted.extend(strings(patterns));
        self
    }

    /// Lets upstream's own `make` and Libtool do the work. That is slower and gives no static form,
    /// but suits C++, Makefiles that run what they compile, and source that we cannot try.
    pub fn unrecorded(mut self) -> Self {
        self.unrecorded = true;
        self
    }

    /// How the files are compiled.
    pub fn tuning(mut self, tuning: Tuning) -> Self {
        self.tuning = tuning;
        self
    }

    fn configure(&self, site: &Site) -> Result {
        if !site.tree.join("configure").is_file() {
            bail!(
                "the source has no `configure`: use a release archive, or run its autogen script first"
            );
        }
        let flags =
            [&site.toolchain.flags[..], &["-O2".into(), "-std=gnu17".into()]].concat().join(" ");
        let answers = site.scratch.join("config.site");
        files::write(&answers, answers::site_script(self.unrecorded))?;
        let mut configure = site.command("/bin/sh");
        configure.arg("./configure").env("CONFIG_SITE", &answers);
        if site.pinned && !self.unrecorded {
            // Left alone, Autoconf moves to bash, which is slower than dash. Scripts have come to
            // rely on that in one way.
            let script = site.tree.join("configure");
            files::write(&script, files::read(&script)?.replace("1>&/dev/null", ">/dev/null"))?;
            files::backdate_path(&script)?;
            configure.env("CONFIG_SHELL", "/bin/sh").arg("--no-create");
        }
        configure.arg(format!("--prefix={}", site.prefix.display()));
        configure.args(["--enable-shared", "--disable-static", "--disable-dependency-tracking"]);
        configure.args(self.args.iter().map(|arg| site.expand(arg)));
        configure
            .env("CC", &site.toolchain.cc)
            .env("CXX", site.toolchain.cxx()?)
            .env("CFLAGS", flags);
        configure.env("CXXFLAGS", "-O2").env("CPPFLAGS", site.include_flags().join(" "));
        configure.env("LDFLAGS", site.library_flags().join(" "));
        let result = site.log.run(&mut configure).map(drop);
        if result.is_err() {
            site.log.note(&files::read(&site.tree.join("config.log")).unwrap_or_default())?;
        }
        result
    }

    /// Does the last part of `configure` in parallel, and only for the Makefiles that will be read.
    fn instantiate(&self, site: &Site) -> Result {
        let status = files::read(&site.tree.join("config.status"))?;
        let listed =
            status.lines().find_map(|line| line.strip_prefix("config_files=\"")?.strip_suffix('"'));
        let is_read = |file: &&str| {
            let in_dir = |dir: &String| file.starts_with(&format!("{dir}/"));
            self.dirs.is_empty() || !file.ends_with("/Makefile") || self.dirs.iter().any(in_dir)
        };
        let wanted: Vec<&str> = listed
            .context("config.status lists no files")?
            .split_whitespace()
            .filter(is_read)
            .collect();
        let config_status = |files: &[&str], all_else: bool| {
            let mut command = site.command("/bin/sh");
            command.arg("./config.status").env("CONFIG_FILES", files.join(" "));
            command.envs(
                ["CONFIG_HEADERS", "CONFIG_LINKS", "CONFIG_COMMANDS"]
                    .iter()
                    .filter(|_| !all_else)
                    .map(|name| (name, "")),
            );
            site.log.run(&mut command).map(drop)
        };
        site.jobs.for_each(&wanted.chunks(32).collect::<Vec<_>>(), |batch| {
            config_status(batch, false)
        })?;
        config_status(&[], true)
    }

    fn record(&self, site: &Site) -> Result<PathBuf> {
        let (recorder, installs) = (site.scratch.join("record.sh"), site.scratch.join("installs"));
        files::write(&recorder, include_str!("record.sh"))?;
        files::create_dir(&installs)?;
        let goals = self
            .dirs
            .iter()
            .map(|dir| (dir.as_str(), if dir == "." { "install-am" } else { "install" }));
        let whole_tree = self.dirs.is_empty().then_some((".", "install"));
        for (dir, goal) in goals.chain(whole_tree) {
            let mut make = site.command("make");
            make.args(["--silent", "-C", dir, goal, "V=1", "MAKEINFO=true"])
                .env("HPC_SRC_INSTALLS", &installs);
            make.arg(format!("DESTDIR={}", site.destdir.display()));
            // Shell functions, where a wrapper script would cost a second process for each file.
            make.arg(format!("LIBTOOL=. {}; libtool", recorder.display()));
            make.arg(format!("CC=:; . {}; record", recorder.display()));
            site.jobs.share_with(&mut make);
            site.log.run(&mut make)?;
        }
        Ok(installs)
    }
}

impl Step for Autotools {
    fn programs(&self, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
        toolchain.cxx()?;
        Ok([native::programs(toolchain), ["make", "perl", "pkg-config"].map(PathBuf::from).into()]
            .concat())
    }

    fn run(&self, site: &Site) -> Result {
        site.phase("configure", || self.configure(site))?;
        if self.unrecorded {
            Make::new(["MAKEINFO=true"]).run(site)?;
            Make::new(["MAKEINFO=true", "install", &format!("DESTDIR={}", site.destdir.display())])
                .run(site)?;
            return files::glob(&site.stage, "lib/*.la")?
                .iter()
                .try_for_each(|file| files::remove(file));
        }
        if site.pinned {
            site.phase("makefiles", || self.instantiate(site))?;
        }
        let is_omitted =
            |path: &std::path::Path| native::fits_any(&self.omitted, path, &site.stage);
        let graph =
            site.phase("plan", || records::graph(&self.record(site)?, &site.stage, &is_omitted))?;
        native::build(site, &graph, &self.tuning)?;
        let installed = files::walk(&site.stage, &|_| false)?;
        installed.iter().filter(|path| is_omitted(path)).try_for_each(|path| files::remove(path))
    }
}
