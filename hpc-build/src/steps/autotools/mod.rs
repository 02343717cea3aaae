//! Building an Automake and Libtool project.

mod answers;
mod recorder;
mod records;

use super::child;
use super::step::Step;
use crate::context::Build;
use crate::native::{self, Tuning};
use crate::texts::strings;
use crate::tool::Tool;
use crate::toolchain::Toolchain;
use hpc_store::store::{CONFIGURATION, Inputs};
use hpc_store::{Result, bail, files};
use recorder::Shortcuts;
use std::path::{Path, PathBuf};

/// A step that configures, builds and installs an Automake project. A source with no `configure`,
/// such as a git checkout, is given one first.
#[derive(Default)]
pub struct Autotools {
    args: Vec<String>,
    tools: Vec<Tool>,
    is_always_plain: bool,
    shortcuts: Shortcuts,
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

    /// Puts tools on the build's `PATH`.
    pub fn needs(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.tools.extend(tools);
        self
    }

    /// Lets upstream's own `make` and Libtool do the work in every mode. That is slower and gives
    /// no static form, but suits C++, Makefiles that run what they compile, and untried source.
    pub fn plain(mut self) -> Self {
        self.is_always_plain = true;
        self
    }

    /// Adds arguments that only save time or serve the static form. The plain build does without
    /// them and the three options below, so the audit shows all that they take away.
    pub fn fast_args(mut self, args: impl IntoIterator<Item: ToString>) -> Self {
        self.shortcuts.args.extend(strings(args));
        self
    }

    /// Installs from these directories alone, in this order. `.` is the top one without those below it.
    pub fn only_dirs(mut self, dirs: impl IntoIterator<Item: ToString>) -> Self {
        self.shortcuts.dirs.extend(strings(dirs));
        self
    }

    /// Leaves out the programs, libraries and data whose paths in the prefix fit `patterns`.
    pub fn omit(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.shortcuts.omitted.extend(strings(patterns));
        self
    }

    /// How the files are compiled.
    pub fn tuning(mut self, tuning: Tuning) -> Self {
        self.shortcuts.tuning = tuning;
        self
    }

    /// What `configure` is told in either mode.
    fn options(&self, build: &Build) -> Result<Vec<String>> {
        let mut options = vec![
            format!("--prefix={}", build.prefix.display()),
            "--disable-dependency-tracking".to_owned(),
            // The newest compilers default to C23, which this code predates.
            format!("CFLAGS={} -O2 -std=gnu11", build.flags_line()?),
            "CXXFLAGS=-O2".to_owned(),
            format!("CPPFLAGS={}", build.include_flags().join(" ")),
            format!("LDFLAGS={}", build.library_flags().join(" ")),
        ];
        options.extend(self.args.iter().map(|arg| build.expand(arg)));
        Ok(options)
    }
}

impl Step for Autotools {
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("configure", ["./configure"]).add("configure", &self.args);
        inputs.add("always-plain", self.is_always_plain.then_some(true));
        self.shortcuts.describe(inputs);
    }

    fn programs(&self, toolchain: &Toolchain) -> Result<Vec<PathBuf>> {
        toolchain.cxx()?;
        Ok([native::programs(toolchain), ["make", "perl", "pkg-config"].map(PathBuf::from).into()]
            .concat())
    }

    fn tools(&self, tree: &Path) -> Vec<Tool> {
        let mut tools = self.tools.clone();
        if !tree.join("configure").is_file() && tree.join("configure.ac").is_file() {
            tools.extend([Tool::M4, Tool::Autoconf, Tool::Automake, Tool::Libtool]);
            // Open MPI and its relatives keep no generated scanner in git either.
            tools.extend(tree.join("autogen.pl").is_file().then_some(Tool::Flex));
        }
        tools
    }

    fn run(&self, build: &Build) -> Result {
        if !build.tree.join("configure").is_file() {
            build.phase("autoreconf", || generate_configure(build))?;
        }
        let options = self.options(build)?;
        if build.is_plain || self.is_always_plain {
            build_plainly(build, &options)?;
        } else {
            self.shortcuts.build(build, &options)?;
        }
        keep_configuration(build)
    }
}

fn generate_configure(build: &Build) -> Result {
    if !build.tree.join("configure.ac").is_file() {
        bail!("the source has no `configure`, and no `configure.ac` to make one from");
    }
    let words = match build.tree.join("autogen.pl").is_file() {
        true => ["perl", "autogen.pl"],
        false => ["autoreconf", "--install"],
    };
    let macros = build.tool(Tool::Libtool)?.join("share/aclocal");
    build.run(build.command(words[0]).arg(words[1]).env("ACLOCAL_PATH", macros)).map(drop)
}

fn build_plainly(build: &Build, options: &[String]) -> Result {
    let mut make = child::command(build, child::AUTOTOOLS)?;
    build.jobs.share_with(make.args(options).arg("MAKEINFO=true"));
    child::run(build, "make", &mut make)?;
    // One at a time: Libtool links each library again, against those installed before it.
    let mut install = build.command("make");
    install.arg("install").arg(format!("DESTDIR={}", build.destdir.display()));
    build.phase("install", || build.run(&mut install))?;
    let installed = files::walk(&build.stage, &|_| false)?;
    let libtools = installed.iter().filter(|file| file.extension().is_some_and(|end| end == "la"));
    libtools.map(PathBuf::as_path).try_for_each(files::remove)
}

fn keep_configuration(build: &Build) -> Result {
    let headers = recorder::outputs(build, "config_headers")?;
    let mut names = headers.iter().filter_map(|header| header.split(':').next());
    names.try_for_each(|name| {
        files::copy(&build.tree.join(name), &build.stage.join(CONFIGURATION).join(name))
    })
}
