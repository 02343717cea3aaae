//! Finding a recipe's result in the store, or building it there.

mod source;
mod tools;

use crate::audited::Merging;
use crate::context::Build;
use crate::linkage::LINK_DIR;
use crate::log::{Log, likely_fix};
use crate::native::stub;
use crate::notices;
use crate::prefix::{self, Prefix};
use crate::recipe::Recipe;
use crate::tool::Tool;
use crate::toolchain::{self, Jobs, Toolchain};
use hpc_store::store::{self, Claim, Contents, Entry, Inputs, MANIFEST, Manifest, Store};
use hpc_store::{Context, Error, Result, bail, files, scratch, settings};
pub use source::Source;
use std::path::{Path, PathBuf};

/// Raise this when the engine starts to turn the same recipe into a different prefix.
const EPOCH: u32 = 2;

pub struct Builder<'a> {
    pub source: Source,
    pub recipe: &'a Recipe,
    pub toolchain: &'a Toolchain,
    pub tokens: &'a jobserver::Client,
}

/// The prefix of a tool that comes as a wheel, for a program that is no build script.
pub fn obtain_tool(tool: Tool) -> Result<PathBuf> {
    Ok(tool_prefix(tool, &toolchain::own_tokens()?)?.root)
}

fn tool_prefix(tool: Tool, tokens: &jobserver::Client) -> Result<Prefix> {
    let pin = tool.pin()?;
    if let Some(root) =
        settings::path(&format!("{}_SRC_PREFIX", settings::constant_case(&pin.name)))?
    {
        return Ok(Prefix::built(&root, &[]));
    }
    let needed = tool.needs().iter().map(|tool| tool_prefix(*tool, tokens));
    let recipe = &tools::recipe(tool, &pin, needed.collect::<Result<_>>()?);
    let toolchain = &Toolchain::detect(false)?;
    let builder = Builder { source: Source::pinned(pin)?, recipe, toolchain, tokens };
    Ok(Prefix::built(&builder.find_or_build()?, &recipe.dependencies))
}

/// All of a manifest that does not depend on how the library is had.
pub fn outline(name: &str, recipe: &Recipe) -> Manifest {
    let named = |plugin| {
        let libraries = recipe.linkage.libraries.iter().filter(|it| it.plugin == plugin);
        libraries.map(|library| library.name.clone()).collect()
    };
    let contents =
        Contents { libraries: named(false), plugins: named(true), ..recipe.contents.clone() };
    Manifest { name: name.into(), version: recipe.version(), contents, ..Manifest::default() }
}

impl Builder<'_> {
    /// Where the result is or will be. Nothing is fetched or built.
    pub fn entry(&self, store: &Store) -> Result<Entry> {
        let Recipe { dependencies, steps, linkage, checks, .. } = self.recipe;
        let mut manifest = outline(&self.source.pin.name, self.recipe);
        manifest.version = self.source.version().to_owned();
        let inputs = &mut manifest.inputs;
        self.source.describe(self.recipe.from_wheels, inputs)?;
        self.toolchain.describe(inputs);
        inputs
            .add("engine", [EPOCH])
            .add("build", [if self.recipe.is_plain { "plain" } else { "fast" }]);
        inputs.add("dependencies", dependencies.iter().map(|prefix| &prefix.key));
        inputs.add("checks", checks.iter().map(|check| check.describe()));
        let forms = [("shared only", linkage.shared_only), ("private symbols", linkage.private)];
        inputs.add("linking", forms.iter().filter(|(_, is_so)| *is_so).map(|(form, _)| form));
        for (index, step) in steps.iter().enumerate() {
            let mut own = Inputs::default();
            step.describe(&mut own);
            if self.recipe.is_plain {
                own.remove("fast");
            }
            inputs.nest(&format!("step.{:02}", index + 1), own);
        }
        Ok(store.entry(manifest))
    }

    pub fn find_or_build(&self) -> Result<PathBuf> {
        self.try_to_find_or_build().context(self.source.label())
    }

    fn try_to_find_or_build(&self) -> Result<PathBuf> {
        let store = Store::locate()?;
        let mut entry = self.entry(&store)?;
        let below = prefix::library_path(&self.recipe.dependencies);
        let below = below.iter().filter_map(|lib| lib.parent());
        store.hold(below.chain([entry.prefix.as_path()]));
        if !entry.is_whole() {
            let programs = self.recipe.steps.iter().map(|step| step.programs(self.toolchain));
            settings::require_programs(&programs.collect::<Result<Vec<_>>>()?.concat())?;
            let claim = entry.claim()?;
            if !entry.is_whole() {
                self.build(&store, &mut entry, &claim)?;
            }
        }
        store::record_use(&entry.prefix);
        Manifest::read(&entry.prefix.join(MANIFEST))?.notices.iter().for_each(notices::warn);
        Ok(entry.prefix)
    }

    fn build(&self, store: &Store, entry: &mut Entry, claim: &Claim) -> Result {
        require_executable(&claim.scratch, "TMPDIR")?;
        require_executable(&claim.destdir, "HPC_SRC_CACHE")?;
        let (log, prefix) = (Log::create(entry.log_path())?, entry.prefix.clone());
        let mut build = Build {
            label: self.source.label(),
            tree: claim.scratch.clone(),
            scratch: &claim.scratch,
            resumable: entry.resumable_dir(),
            prefix: &prefix,
            destdir: &claim.destdir,
            stage: claim.destdir.join(prefix.strip_prefix("/").unwrap_or(&prefix)),
            dependencies: &self.recipe.dependencies,
            library_path: prefix::library_path(&self.recipe.dependencies),
            linkage: &self.recipe.linkage,
            tools: Vec::new(),
            is_plain: self.recipe.is_plain,
            merging: Merging::Off,
            toolchain: self.toolchain,
            jobs: Jobs::new(self.tokens.clone(), &scratch::private_dir()?),
            log: &log,
        };
        let manifest = &mut entry.manifest;
        build.tree = self.source.unpack(self.recipe.from_wheels, &build, store, manifest)?;
        build.merging = self.source.merging(&build.tree)?;
        manifest.is_merged = !matches!(build.merging, Merging::Off);
        for tool in self.recipe.steps.iter().flat_map(|step| step.tools(&build.tree)) {
            build.tools.push((tool, tool_prefix(tool, self.tokens)?.root));
        }
        let result = self.run_steps(&build).and_then(|()| {
            entry.manifest.licences = keep_licences(&build)?;
            entry.publish(&build.stage)
        });
        result.map_err(|error| {
            let fix = likely_fix(&error.to_string());
            Error::new(format!("{error}\n  log: {}\n  likely fix: {fix}", log.path.display()))
        })?;
        store::discard(&build.resumable)?;
        // The log of a finished build is megabytes of compiler commands that nobody needs.
        if settings::text("HPC_SRC_MERGE")?.is_none() {
            store::discard(&log.path)?;
        }
        Ok(())
    }

    fn run_steps(&self, build: &Build) -> Result {
        self.recipe.steps.iter().try_for_each(|step| step.run(build))?;
        // The libraries that the engine links have their stubs already.
        if self.recipe.is_shared_only() {
            let (staged, installed) = (build.stage.join("lib"), build.prefix.join("lib"));
            let names = self.recipe.linkage.public();
            stub::write_all(self.toolchain, &names, &staged, &installed, &staged.join(LINK_DIR))?;
        }
        build.phase("check", || self.recipe.checks.iter().try_for_each(|check| check.run(build)))
    }
}

/// A build runs what it makes. Where it cannot, configure scripts blame the compiler.
fn require_executable(dir: &Path, variable: &str) -> Result {
    let probe = dir.join("probe");
    files::write(&probe, "")?;
    files::set_executable(&probe, true)?;
    let may_run =
        std::process::Command::new("/bin/sh").args(["-c", "test -x \"$0\""]).arg(&probe).status();
    if !may_run.context("cannot start /bin/sh")?.success() {
        bail!(
            "{} is mounted noexec: set {variable} to a directory where programs may run",
            dir.display()
        );
    }
    files::remove(&probe)
}

/// Whoever ships a binary must ship these too. Returns their paths in the prefix.
fn keep_licences(build: &Build) -> Result<Vec<String>> {
    let mut kept = std::collections::BTreeSet::new();
    for pattern in ["LICENSE*", "COPYING*", "*.dist-info/LICENSE*", "*.dist-info/licenses/*"] {
        for licence in files::glob(&build.tree, pattern)?.iter().filter(|path| path.is_file()) {
            let name = format!("share/licenses/{}", files::name(licence));
            files::copy(licence, &build.stage.join(&name))?;
            kept.insert(name);
        }
    }
    Ok(kept.into_iter().collect())
}
