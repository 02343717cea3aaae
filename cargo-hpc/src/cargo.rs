//! Running Cargo, and learning from its messages what was built and where.

use crate::progress;
use anyhow::{Context, Result};
use hpc_store::store::{self, Manifest};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

/// The Cargo that started this program, without the detour through rustup.
pub fn command(subcommand: &str) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.arg(subcommand);
    cargo
}

/// What `cargo` prints on standard output. It reports its own errors.
pub fn output(cargo: &mut Command) -> Result<String> {
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot start cargo")?;
    if !output.status.success() {
        return Err(CargoFailed.into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

#[derive(Debug)]
struct CargoFailed;

impl fmt::Display for CargoFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cargo failed")
    }
}

impl std::error::Error for CargoFailed {}

/// Ends a command as Cargo would: an error is one message, and a failed build is status 101.
pub fn exit_code(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<CargoFailed>() => ExitCode::from(101),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// One native library, built or a site's.
pub struct Install {
    /// Its prefix.
    pub root: PathBuf,
    /// The directory of its libraries.
    pub lib: PathBuf,
    /// `lib`, and the library directories of all that is under it.
    pub library_path: Vec<PathBuf>,
    /// What its recipe says of it.
    pub manifest: Manifest,
    /// All that its build script told its crate.
    pub variables: BTreeMap<String, String>,
}

/// The results of one Cargo run.
#[derive(Default)]
pub struct Built {
    /// The binaries and examples.
    pub programs: Vec<PathBuf>,
    /// By library: the crate's `links` without `-src`.
    pub installs: BTreeMap<String, Install>,
    /// Those that a site's install has made needless. It may hold copies of its own.
    pub replaced: Vec<Manifest>,
}

impl Built {
    /// Runs a `cargo build` or `cargo check`, and shows the native builds' progress meanwhile.
    pub fn by(cargo: &mut Command) -> Result<Self> {
        cargo.arg("--message-format=json-render-diagnostics");
        let messages = progress::while_running(cargo, output)?;
        let mut built = Self::default();
        // A procedural macro may print lines of its own.
        for message in messages.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            built.note(&message)?;
        }
        built.set_aside_replaced();
        // Cargo skips a build script whose inputs are unchanged, so those do not see every use.
        let roots = built.installs.values().map(|install| install.root.as_path());
        roots.filter(|root| store::is_entry(root)).for_each(store::record_use);
        Ok(built)
    }

    fn note(&mut self, message: &Value) -> Result<()> {
        self.programs.extend(message["executable"].as_str().map(PathBuf::from));
        let variables: BTreeMap<String, String> =
            serde_json::from_value::<Vec<_>>(message["env"].clone())
                .into_iter()
                .flatten()
                .collect();
        let get = |name: &str| variables.get(name).filter(|value| !value.is_empty());
        if let (Some(links), Some(root), Some(dirs), Some(manifest)) = (
            get("HPC_SRC_LINKS"),
            get("HPC_SRC_ROOT"),
            get("HPC_SRC_LIBRARY_PATH"),
            get("HPC_SRC_MANIFEST"),
        ) {
            let library_path = Vec::from_iter(std::env::split_paths(dirs));
            let (name, root) = (links.trim_end_matches("-src").to_owned(), root.into());
            let (lib, manifest) = (library_path[0].clone(), Manifest::read(manifest.as_ref())?);
            self.installs.insert(name, Install { root, lib, library_path, manifest, variables });
        }
        Ok(())
    }

    /// A library that only recipes depend on is in use only if it is under another kind.
    fn set_aside_replaced(&mut self) {
        let named =
            self.installs.values().filter(|it| it.variables["HPC_SRC_IS_STANDALONE"] == "true");
        let in_use: Vec<PathBuf> = named.flat_map(|install| install.library_path.clone()).collect();
        let (used, replaced): (BTreeMap<_, _>, BTreeMap<_, _>) = std::mem::take(&mut self.installs)
            .into_iter()
            .partition(|(_, install)| in_use.contains(&install.lib));
        self.installs = used;
        self.replaced = replaced.into_values().map(|install| install.manifest).collect();
    }

    /// A library that the project must have.
    pub fn install(&self, library: &str) -> Result<&Install> {
        self.installs.get(library).with_context(|| {
            format!("with these features, the project does not depend on {library}-src")
        })
    }

    /// The prefix of a library that the project must have.
    pub fn root(&self, library: &str) -> Result<&Path> {
        Ok(&self.install(library)?.root)
    }
}
