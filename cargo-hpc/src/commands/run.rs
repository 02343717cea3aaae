//! `cargo hpc run`: build, then become the launcher, so that signals and exit codes are its own.

use super::hosts::Hosts;
use super::program_arguments;
use super::selection::Program;
use anyhow::{Context, Result, bail};
use cargo_hpc::cargo::Built;
use hpc_host::launch::{ALLOCATION, ALLOW_ROOT};
use object::{Object, ObjectSection, ReadCache};
use std::env;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// mpirun takes these with one dash, so people type them so.
const ONE_DASH: [&str; 4] = ["-np", "-host", "-hostfile", "-machinefile"];

/// Ranks on other hosts get the variables that start so. Open MPI sends its own.
const FORWARDED: [&str; 5] = ["RUST_", "RAYON_", "UCX_", "NCCL_", "FI_"];

#[derive(clap::Args)]
#[command(override_usage = "cargo hpc run [OPTIONS] [-- ARGS]...\n       \
                            cargo hpc run [OPTIONS] PROGRAM [ARGS]...")]
pub struct Args {
    /// How many ranks [default: one for each core or slot]
    #[arg(short = 'n', long, alias = "np", value_name = "N")]
    ranks: Option<NonZeroU32>,
    /// Hosts and their slots, such as a:4,b:4 or node[01-08]:4 [default slots: one for each core]
    #[arg(short = 'H', long, alias = "host", conflicts_with = "hostfile")]
    hosts: Option<String>,
    /// A file with a host on each line, as `name slots=4` or `name:4`
    #[arg(long, alias = "machinefile", value_name = "FILE")]
    hostfile: Option<PathBuf>,
    /// One more argument for mpirun; may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    mpirun_arg: Vec<String>,
    /// After `--`, the program's arguments. Else a program to launch in place of building one,
    /// which is how Cargo calls a runner
    #[arg(trailing_var_arg = true, value_name = "ARGS")]
    rest: Vec<OsString>,
    #[command(flatten)]
    program: Program,
}

/// Parses the command line. Only a word that does not parse gets a second dash, so a program's own
/// `-np` stays.
pub fn parse_with_mpirun_spellings(mut command: clap::Command) -> clap::ArgMatches {
    let mut words: Vec<OsString> = env::args_os().collect();
    loop {
        let error = match command.try_get_matches_from_mut(&words) {
            Ok(parsed) => return parsed,
            Err(error) => error,
        };
        match words.iter_mut().find(|word| ONE_DASH.iter().any(|option| word == option)) {
            Some(word) => *word = format!("-{}", word.display()).into(),
            None => error.exit(),
        }
    }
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
        args.rest.insert(0, program.into());
        built.root("openmpi")?.to_owned()
    };

    let launcher = mpi.join("bin/mpirun");
    let mut mpirun = Command::new(&launcher);
    mpirun.envs(ALLOW_ROOT);
    mpirun.args(placement).args(&args.mpirun_arg);
    // Ours pins only on request. Another needs to be told, which would defeat such a request.
    if !hpc_store::store::is_entry(&mpi) && !asks_about(&args, &["bind", "map", "rankfile", "cpu"])
    {
        mpirun.args(["--bind-to", "none"]);
    }
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if FORWARDED.iter().any(|start| name.starts_with(start)) {
            mpirun.args(["-x", &name]);
        }
    }
    program_arguments::append(&mut mpirun, &args.rest);
    Err(mpirun.exec()).with_context(|| format!("cannot start {}", launcher.display()))
}

fn placement(args: &Args) -> Result<Vec<OsString>> {
    let hosts = match (&args.hosts, &args.hostfile) {
        (Some(list), _) => Some(Hosts::from_list(list)?),
        (_, Some(file)) => Some(Hosts::from_file(file)?),
        _ => None,
    };
    let mut options = Vec::<OsString>::new();
    if let Some(hosts) = hosts {
        options.extend(["--hostfile".into(), hosts.write()?.into()]);
        // Or `--hosts a,b -n 2` would leave b idle. Options of the user's override these defaults.
        if hosts.lack_slots()? && args.ranks.is_some() && !asks_about(args, &["map", "rank"]) {
            for (policy, value) in [("mapping", "node"), ("ranking", "slot")] {
                let name = format!("rmaps_default_{policy}_policy");
                options.extend(["--prtemca", &name, value].map(Into::into));
            }
        }
    } else if !ALLOCATION.iter().any(|name| env::var_os(name).is_some()) {
        options.push("--oversubscribe".into());
    }
    options.extend(args.ranks.iter().flat_map(|ranks| ["-n".into(), ranks.to_string().into()]));
    Ok(options)
}

/// Whether an option for mpirun, or the name of an MCA variable, has one of these words.
fn asks_about(args: &Args, words: &[&str]) -> bool {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let mut requests = names.filter(|name| name.contains("_MCA_")).chain(args.mpirun_arg.clone());
    requests.any(|request| words.iter().any(|word| request.contains(word)))
}

fn names_a_program(rest: &[OsString]) -> bool {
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
