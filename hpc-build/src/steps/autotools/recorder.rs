//! The fast build. Upstream's `configure` and `make install` run as usual, but the compiler and
//! Libtool only record what they are asked to do. The engine then does it: once for both the static
//! and the shared form, with no shell around each command, and only for what gets installed.

use super::{answers, records};
use crate::audited::Merging;
use crate::context::Build;
use crate::native::{self, Tuning};
use hpc_store::store::Inputs;
use hpc_store::{Result, files};
use std::path::{Path, PathBuf};

/// What a recipe lets the fast build leave out.
#[derive(Default)]
pub struct Shortcuts {
    pub args: Vec<String>,
    pub dirs: Vec<String>,
    pub omitted: Vec<String>,
    pub tuning: Tuning,
}

/// The files of one kind that `config.status` writes.
pub fn outputs(build: &Build, kind: &str) -> Result<Vec<String>> {
    let (status, start) = (files::read(&build.tree.join("config.status"))?, format!("{kind}=\""));
    let listed = status.lines().find_map(|line| line.strip_prefix(&start)?.strip_suffix('"'));
    Ok(listed.unwrap_or_default().split_whitespace().map(str::to_owned).collect())
}

impl Shortcuts {
    pub fn describe(&self, inputs: &mut Inputs) {
        let mut fast = Inputs::default();
        fast.add("args", &self.args).add("only-dirs", &self.dirs).add("omit", &self.omitted);
        self.tuning.describe(&mut fast);
        inputs.nest("fast", fast);
    }

    pub fn build(&self, build: &Build, options: &[String]) -> Result {
        // Only a script that the audit has seen is known to stand being hurried.
        let hurries = !matches!(build.merging, Merging::Off);
        build.phase("configure", || self.configure(build, options, hurries))?;
        if hurries {
            build.phase("makefiles", || self.instantiate(build))?;
        }
        let is_omitted = |path: &Path| native::fits_any(&self.omitted, path, &build.stage);
        let graph = build
            .phase("plan", || records::graph(&self.record(build)?, &build.stage, &is_omitted))?;
        native::build(build, &graph, &self.tuning)?;
        let installed = files::walk(&build.stage, &|_| false)?;
        installed.iter().filter(|path| is_omitted(path)).try_for_each(|path| files::remove(path))
    }

    fn configure(&self, build: &Build, options: &[String], hurries: bool) -> Result {
        let answers = build.scratch.join("config.site");
        files::write(&answers, answers::site_script())?;
        let mut configure = build.command("/bin/sh");
        configure.arg("./configure").env("CONFIG_SITE", &answers);
        if hurries {
            // Left alone, Autoconf moves to bash, which is slower than dash. Scripts have come to
            // rely on that in one way.
            let script = build.tree.join("configure");
            files::write(&script, files::read(&script)?.replace("1>&/dev/null", ">/dev/null"))?;
            files::backdate(&script)?;
            configure.env("CONFIG_SHELL", "/bin/sh").arg("--no-create");
        }
        configure.args(["--enable-shared", "--disable-static"]);
        // Variables go in the environment, as they do in the plain build.
        for option in options.iter().chain(&self.args).map(|option| build.expand(option)) {
            match option.split_once('=').filter(|_| !option.starts_with("--")) {
                Some((name, value)) => configure.env(name, value),
                None => configure.arg(option),
            };
        }
        configure.env("CC", &build.toolchain.cc).env("CXX", build.toolchain.cxx()?);
        let result = build.run(&mut configure).map(drop);
        if result.is_err() {
            build.log.note(&files::read(&build.tree.join("config.log")).unwrap_or_default())?;
        }
        result
    }

    /// Does the last part of `configure` in parallel, and only for the Makefiles that will be read.
    fn instantiate(&self, build: &Build) -> Result {
        let listed = outputs(build, "config_files")?;
        let is_read = |file: &&str| {
            let in_dir = |dir: &String| file.starts_with(&format!("{dir}/"));
            self.dirs.is_empty() || !file.ends_with("/Makefile") || self.dirs.iter().any(in_dir)
        };
        let wanted: Vec<&str> = listed.iter().map(String::as_str).filter(is_read).collect();
        let config_status = |files: &[&str], all_else: bool| {
            let mut command = build.command("/bin/sh");
            command.arg("./config.status").env("CONFIG_FILES", files.join(" "));
            command.envs(
                ["CONFIG_HEADERS", "CONFIG_LINKS", "CONFIG_COMMANDS"]
                    .iter()
                    .filter(|_| !all_else)
                    .map(|name| (name, "")),
            );
            build.run(&mut command).map(drop)
        };
        build.jobs.for_each(&wanted.chunks(32).collect::<Vec<_>>(), |batch| {
            config_status(batch, false)
        })?;
        config_status(&[], true)
    }

    fn record(&self, build: &Build) -> Result<PathBuf> {
        let (recorder, installs) =
            (build.scratch.join("record.sh"), build.scratch.join("installs"));
        files::write(&recorder, include_str!("record.sh"))?;
        files::create_dir(&installs)?;
        let goals = self
            .dirs
            .iter()
            .map(|dir| (dir.as_str(), if dir == "." { "install-am" } else { "install" }));
        let whole_tree = self.dirs.is_empty().then_some((".", "install"));
        for (dir, goal) in goals.chain(whole_tree) {
            let mut make = build.command("make");
            make.args(["--silent", "-C", dir, goal, "V=1", "MAKEINFO=true"])
                .env("HPC_SRC_INSTALLS", &installs);
            make.arg(format!("DESTDIR={}", build.destdir.display()));
            // Shell functions, where a wrapper script would cost a second process for each file.
            make.arg(format!("LIBTOOL=. {}; libtool", recorder.display()));
            make.arg(format!("CC=:; . {}; record", recorder.display()));
            build.jobs.share_with(&mut make);
            build.run(&mut make)?;
        }
        Ok(installs)
    }
}
