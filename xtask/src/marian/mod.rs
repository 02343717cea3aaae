//! `cargo xtask marian`: one directory with a build of Marian for each kind of node.
//!
//! ```text
//! DIR/guessmarian, DIR/guessmarian-decoder, ...    the launchers
//! DIR/bin/marian, ...                              links to them, so that DIR is a prefix too
//! DIR/builds/<fingerprint>/bin/marian, ...
//! ```

mod prebuilt;

use anyhow::{Context, Result, ensure};
use cargo_hpc::bundle::{self, Contents};
use cargo_hpc::cargo::{self, Built};
use cargo_hpc::{own_dir, status};
use fs_err as fs;
use guessmarian::{BUILDS, Build, Kind, Node, PROGRAMS};
use hpc_build::cuda::{Installed, Nvcc};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty directory, or one that this command made
    dir: PathBuf,
    /// Install the makers' pymarian wheel in place of a build from source
    #[arg(long, conflicts_with_all = ["mkl", "mpi", "cpu"])]
    prebuilt: bool,
    /// The Python, 3.8 to 3.12, that every node runs the wheel with [default: the first on PATH]
    #[arg(long, value_name = "P", requires = "prebuilt")]
    python: Option<PathBuf>,
    /// Use Intel's MKL wheels, which accepts the Intel Simplified Software License
    #[arg(long)]
    mkl: bool,
    /// Add our Open MPI, for training on several nodes
    #[arg(long)]
    mpi: bool,
    /// Leave out CUDA, even if this node has a GPU
    #[arg(long)]
    cpu: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let node = Node::this();
    let level = node.level.context("Marian needs an x86-64 CPU with SSE4.2")?;
    let build =
        if args.prebuilt { prebuilt::BUILD } else { Build { kind: kind(args, &node)?, level } };
    ensure!(build.level <= level, "the wheel needs {}, and this CPU has {level}", build.level);

    own_dir::claim(&args.dir, ".hpc-src-marian", "cargo xtask marian")?;
    let dir = fs::canonicalize(&args.dir)?;
    let home = dir.join(BUILDS).join(build.to_string());
    if home.exists() && dir.join("bin").exists() {
        status("Fresh", home.display());
        return Ok(());
    }
    if !home.exists() {
        add(&home, |stage| match args.prebuilt {
            true => prebuilt::install(args.python.as_deref(), stage),
            false => from_source(args, build, stage),
        })?;
    }
    write_launchers(&dir)?;
    status("Installed", home.display());
    Ok(())
}

fn kind(args: &Args, node: &Node) -> Result<Kind> {
    if args.cpu || node.gpus.is_empty() {
        return Ok(Kind::Cpu);
    }
    let advice = "set CUDA_HOME to a toolkit that suits them, or pass --cpu";
    let toolkit =
        Installed::find()?.with_context(|| format!("this node has GPUs but no CUDA: {advice}"))?;
    let (major, minor) = Nvcc::of(&toolkit.root)?.version;
    ensure!(
        node.can_use_cuda((major, minor)),
        "CUDA {major}.{minor} cannot run on this node's GPUs with driver {}: {advice}",
        node.driver
    );
    Ok(Kind::Cuda(major, minor))
}

/// A build appears whole or not at all, since other nodes are running from the directory.
fn add(home: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let builds = home.parent().context("a build has a directory")?;
    fs::create_dir_all(builds)?;
    let stage = tempfile::Builder::new().prefix(".incoming-").tempdir_in(builds)?;
    let staged = stage.path().join("build");
    fs::create_dir(&staged)?;
    fill(&staged)?;
    let decoder = Command::new(staged.join("bin/marian-decoder")).arg("--version").output()?;
    let said = String::from_utf8_lossy(&decoder.stderr);
    ensure!(decoder.status.success(), "the new build does not run ({}):\n{said}", decoder.status);
    // Another node of this kind may have finished first.
    Ok(fs::rename(staged, home).or_else(|error| if home.exists() { Ok(()) } else { Err(error) })?)
}

fn from_source(args: &Args, build: Build, stage: &Path) -> Result<()> {
    let mut cargo = xtask::check(&["marian-src"]);
    let features = [("cuda", build.kind != Kind::Cpu), ("mkl", args.mkl), ("mpi", args.mpi)];
    cargo.args(features.iter().filter(|(_, on)| *on).map(|(name, _)| format!("--features={name}")));
    // The fingerprint promises these instructions and no more, and every GPU that the toolkit knows.
    cargo.env("MARIAN_SRC_CPU", build.level.to_string());
    cargo.env_remove("CUDA_ARCHS").env_remove("MARIAN_SRC_PREFIX");
    let built = Built::by(&mut cargo)?;
    let programs = fs::read_dir(built.root("marian")?.join("bin"))?.map(|file| Ok(file?.path()));
    let programs: Vec<PathBuf> = programs.collect::<Result<_>>()?;
    bundle::write(&Contents::gather(&built, &programs, &[])?, stage)
}

fn write_launchers(dir: &Path) -> Result<()> {
    let mut cargo = cargo::command("build");
    cargo.current_dir(xtask::checkout()).args(["--quiet", "--release", "--package=guessmarian"]);
    // Whatever the user's flags are, the launcher must start on the oldest node.
    cargo
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=x86-64")
        .arg("--target-dir=target/guessmarian");
    let built = Built::by(&mut cargo)?;
    let launcher = fs::read(built.programs.first().context("Cargo built no launcher")?)?;
    let stage = tempfile::Builder::new().prefix(".incoming-").tempdir_in(dir)?;
    fs::create_dir(stage.path().join("bin"))?;
    for (program, _) in PROGRAMS {
        let name = format!("guess{program}");
        write_program(&stage.path().join(&name), &launcher)?;
        fs::rename(stage.path().join(&name), dir.join(&name))?;
        fs::os::unix::fs::symlink(format!("../{name}"), stage.path().join("bin").join(program))?;
    }
    // Last, so that it also says that the launchers are there.
    if !dir.join("bin").exists() {
        fs::rename(stage.path().join("bin"), dir.join("bin"))?;
    }
    Ok(())
}

fn write_program(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(file, contents)?;
    Ok(fs::set_permissions(file, std::fs::Permissions::from_mode(0o755))?)
}
