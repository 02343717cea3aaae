//! `cargo hpc`: for any project that depends on the hpc-src crates.

mod commands;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};
use commands::{bundle, cache, doctor, env, run, vendor};

#[derive(Parser)]
#[command(bin_name = "cargo")]
enum Cargo {
    /// Run, bundle and vendor a project that uses the hpc-src crates
    #[command(subcommand, version)]
    Hpc(Command),
}

#[derive(clap::Subcommand)]
enum Command {
    /// Build a program and launch it on several ranks
    Run(run::Args),
    /// Print what a shell needs to use the stack from C, CMake or Python
    Env(env::Args),
    /// Write a directory that runs anywhere: the program, mpirun and their libraries
    Bundle(bundle::Args),
    /// Collect everything that an air-gapped build needs
    Vendor(vendor::Args),
    /// List the store's entries, or remove old ones
    Cache(cache::Args),
    /// Say what this host has and lacks, and which transports a job would use
    Doctor,
}

fn main() -> std::process::ExitCode {
    cargo_hpc::cargo::exit_code(dispatch())
}

fn dispatch() -> Result<()> {
    let matches = run::parse_with_mpirun_spellings(Cargo::command());
    let levels = std::iter::successors(Some(&matches), |level| Some(level.subcommand()?.1));
    let settings = levels.filter_map(|level| level.try_get_many::<String>("config").ok()?).last();
    // SAFETY: no thread has been started.
    unsafe {
        cargo_hpc::cargo_config::adopt(&Vec::from_iter(settings.into_iter().flatten().cloned()))?
    };

    let Cargo::Hpc(command) = Cargo::from_arg_matches(&matches)?;
    match command {
        Command::Run(args) => run::run(args),
        Command::Env(args) => env::run(&args),
        Command::Bundle(args) => bundle::run(&args),
        Command::Vendor(args) => vendor::run(&args),
        Command::Cache(args) => cache::run(&args),
        Command::Doctor => doctor::run(),
    }
}
