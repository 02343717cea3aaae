//! `cargo hpc run`: build, then become the launcher, so that signals and exit codes are its own.

use super::hosts;
use super::selection::Program;
use anyhow::{Context, Result, bail};
use cargo_hpc::cargo::Built;
use cargo_hpc::variables::sh_quote;
use object::{Object, ObjectSection, ReadCache};
use std::env;
use std::num::NonZeroU32;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One of these is set inside a batch system's allocation, which the launcher then reads itself.
const ALLOCATIONS: [&str; 3] = ["SLURM_JOB_ID", "PBS_JOBID", "PE_HOSTFILE"];

/// Ranks on other hosts get the variables that start so. Open MPI sends its own.
const FORWARDED: [&str; 5] = ["RUST_", "RAYON_", "UCX_", "NCCL_", "FI_"];

#[derive(clap::Args)]
#[command(override_usage = "cargo hpc run [OPTIONS] [-- ARGS]...\n       \
                            cargo hpc run [OPTIONS] PROGRAM [ARGS]...")]
pub struct Args {
    /// How many ranks [default: one for each core or slot]
    #[arg(short = 'n', long, alias = "np", value_name = "N")]
    ranks: Option<NonZeroU32>,
    /// Hosts and their slots, such as a:4,b:4
    #[arg(short = 'H', long, conflicts_with = "hostfile")]
    hosts: Option<String>,
    /// A file with a host on each line, as `name slots=4` or `name:4`
    #[arg(long, value_name = "FILE")]
    hostfile: Option<PathBuf>,
    /// One more argument for mpirun; may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    mpirun_arg: Vec<String>,
    /// After `--`, the program's arguments. Else a program to launch in place of building one,
    /// which is how Cargo calls a runner
    #[arg(trailing_var_arg = true, value_name = "ARGS")]
    rest: Vec<String>,
    #[command(flatten)]
    program: Program,
}

pub fn run(mut args: Args) -> Result<()> {
    // Before the build, so that a mistake in the hosts costs no time.
    let placement = placement(&args)?;
    let mpi = if names_a_program(&args.rest) {
        match mpi_linked_into(Path::new(&args.rest[0])) {
            Some(mpi) => mpi,
            None => Built::by(&mut args.program.package.cargo("check"))?.root("openmpi")?.into(),
        }
    } else {
        let built = args.program.build()?;
        let program = choose(&built.programs, &args.program)?;
        args.rest.insert(0, program.to_str().context("the program's path is not UTF-8")?.into());
        built.root("openmpi")?.to_owned()
    };

    let launcher = mpi.join("bin/mpirun");
    let mut mpirun = Command::new(&launcher);
    mpirun.env("OMPI_ALLOW_RUN_AS_ROOT", "1").env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    mpirun.args(placement).args(&args.mpirun_arg);
    if !args.mpirun_arg.iter().any(|arg| arg.contains("-bind-to")) {
        mpirun.args(["--bind-to", "none"]);
    }
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if FORWARDED.iter().any(|start| name.starts_with(start)) {
            mpirun.args(["-x", &name]);
        }
    }
    if let [program] = &args.rest[..] {
        mpirun.arg(program);
    } else {
        // mpirun would act on some of a program's arguments, such as `:` and `--mca`.
        let words: Vec<String> = args.rest.iter().map(|word| sh_quote(word)).collect();
        mpirun.env("HPC_SRC_COMMAND", words.join(" "));
        mpirun.args(["-x", "HPC_SRC_COMMAND", "/bin/sh", "-c", r#"eval "exec $HPC_SRC_COMMAND""#]);
    }
    Err(mpirun.exec()).with_context(|| format!("cannot start {}", launcher.display()))
}

fn placement(args: &Args) -> Result<Vec<String>> {
    let mut options = match (&args.hosts, &args.hostfile) {
        (Some(list), _) => vec!["--host".into(), hosts::list(list)?],
        (_, Some(file)) => vec!["--hostfile".into(), hosts::clean_copy(file)?],
        _ if ALLOCATIONS.iter().any(|name| env::var_os(name).is_some()) => Vec::new(),
        _ => vec!["--oversubscribe".into()],
    };
    options.extend(args.ranks.iter().flat_map(|ranks| ["-n".into(), ranks.to_string()]));
    Ok(options)
}

fn names_a_program(rest: &[String]) -> bool {
    let Some(first) = rest.first() else { return false };
    let follows_dashes = env::args_os().rev().nth(rest.len()).is_some_and(|word| word == "--");
    // People end a runner's command with `--` too. Cargo names the package to a runner.
    let is_runner = env::var_os("CARGO_PKG_NAME").is_some();
    !follows_dashes || (is_runner && mpi_linked_into(Path::new(first)).is_some())
}

/// The prefix that `openmpi-src` recorded in a program.
fn mpi_linked_into(program: &Path) -> Option<PathBuf> {
    let file = ReadCache::new(std::fs::File::open(program).ok()?);
    let elf = object::File::parse(&file).ok()?;
    Some(str::from_utf8(elf.section_by_name(".hpc-src.mpi")?.data().ok()?).ok()?.into())
}

/// As `cargo run` chooses.
fn choose<'a>(programs: &'a [PathBuf], selection: &Program) -> Result<&'a PathBuf> {
    if let [only] = programs {
        return Ok(only);
    }
    let packages = selection.package.described("--no-deps")?;
    let is_default = |program: &&PathBuf| {
        let mut defaults = packages.iter().filter_map(|package| package["default_run"].as_str());
        defaults.any(|name| program.ends_with(name))
    };
    if let [default] = programs.iter().filter(is_default).collect::<Vec<_>>()[..] {
        return Ok(default);
    }
    let mut names: Vec<_> = programs.iter().filter_map(|path| path.file_name()?.to_str()).collect();
    names.sort_unstable();
    bail!("choose a binary with --bin, or set `default-run`: {}", names.join(", "))
}
