//! `cargo xtask bench`: our build beside the by-hand one, as ratios from one run.

mod by_hand;
mod commands;
mod nccl;
mod phases;
mod project;
mod run_time;

use anyhow::{Context, Result, ensure};
use hpc_store::source::{Origins, Pin};
use hpc_store::store::Store;
use project::Project;
use std::path::PathBuf;
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub struct Args {
    /// Work here and keep the results, not in a temporary directory
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Which parts to run. `mpi-run` alone needs the builds that an earlier run left in --dir
    #[arg(value_enum, default_values = ["mpi-build", "mpi-run", "nccl", "launchers", "python"])]
    parts: Vec<Part>,
}

#[derive(Clone, clap::ValueEnum)]
enum Part {
    MpiBuild,
    MpiRun,
    Nccl,
    Launchers,
    Python,
}

pub fn run(args: &Args) -> Result<()> {
    let dir = args.dir.as_ref().map(std::path::absolute).transpose()?;
    let sh = xtask::shell()?;
    let temporary = sh.create_temp_dir()?;
    sh.change_dir(sh.create_dir(dir.as_deref().unwrap_or(temporary.path()))?);
    println!("cores: {}", std::thread::available_parallelism()?);
    args.parts.iter().try_for_each(|part| match part {
        Part::MpiBuild => build_times(&sh),
        Part::MpiRun => run_time::compare(&sh),
        Part::Nccl => nccl::compare(&sh),
        Part::Launchers => commands::launchers(&sh),
        Part::Python => commands::python(&sh),
    })
}

fn require_cold(sh: &Shell, machine: &str) -> Result<()> {
    ensure!(!sh.path_exists(machine), "{} has an earlier run's builds", sh.current_dir().display());
    Ok(())
}

/// A verified copy of the archive that a crate pins.
fn archive_of(crate_dir: &str) -> Result<PathBuf> {
    let pin = Pin::read(&xtask::checkout().join(crate_dir))?;
    Ok(Store::locate()?.fetch(&Origins::from_env()?, &pin.archive.context("no archive")?)?)
}

/// The pinned UCX, changed just enough to be other source than the audit has seen.
fn unaudited_ucx(sh: &Shell) -> Result<PathBuf> {
    let (archive, tree) = (archive_of("ucx-src")?, sh.create_dir("unaudited-ucx")?);
    cmd!(sh, "tar -xf {archive} -C {tree} --strip-components=1").quiet().run()?;
    let header = tree.join("src/ucp/api/ucp.h");
    sh.write_file(&header, sh.read_file(&header)? + "\n")?;
    Ok(tree)
}

fn build_times(sh: &Shell) -> Result<()> {
    require_cold(sh, "full")?;
    let by_hand = by_hand::build(sh)?;
    let row = |case: &str, seconds: f64| {
        println!("{case:<44}{seconds:>8.2} s{:>8.1}x", by_hand / seconds)
    };
    row("by hand", by_hand);

    let full = Project::mpi(sh, "first", "full", "features = ['oshmem']")?;
    let cold = full.build(&[])?;
    row("default features and oshmem, cold", cold.seconds);
    let unmerged = Project::mpi(sh, "unmerged", "unmerged", "features = ['oshmem']")?;
    unmerged.sh.set_var("UCX_SRC_SOURCE", unaudited_ucx(sh)?);
    row("the same with UCX compiled file by file", unmerged.build(&[])?.seconds);
    let minimal = Project::mpi(sh, "minimal", "minimal", "default-features = false")?;
    row("default-features = false, cold", minimal.build(&[])?.seconds);

    let second = Project::mpi(sh, "second", "full", "features = ['oshmem']")?;
    row("second project", second.build(&["--timings"])?.seconds);
    println!("{:<44}{:>8.2} s", "  of which in our build scripts", second.build_script_seconds()?);
    row("no change", second.build(&[])?.seconds);
    second.edit()?;
    row("one edited line", second.build(&[])?.seconds);

    let store = sh.current_dir().join("full/cache/store");
    let before = sh.read_dir(&store)?.len();
    row("turning on `shared`", second.build(&["--features", "library/shared"])?.seconds);
    println!("{:<44}{:>8}", "  native builds that it started", sh.read_dir(&store)?.len() - before);
    println!("{:<44}{:>8} MB", "peak memory of one job", cold.peak_megabytes);
    let disk = cmd!(sh, "du --summarize --block-size=1MB full").read()?;
    println!(
        "{:<44}{:>8} MB",
        "kept in the cache and TMPDIR",
        disk.split('\t').next().unwrap_or_default()
    );
    phases::print(sh, &store, cold.started)
}
