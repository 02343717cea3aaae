//! This repository's own commands.

mod audit;
mod bench;
mod bindings;
mod ci;
mod marian;
mod nccl_tests;
mod python;

use clap::Parser;
use python::{bluefog, horovod};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Make a Python environment in which Horovod works, and write horovod.env
    Horovod(horovod::Args),
    /// Make a Python environment in which BlueFog works, and write bluefog.env
    Bluefog(bluefog::Args),
    /// Add a build of Marian for this kind of node to a shared directory
    Marian(marian::Args),
    /// Build NVIDIA's NCCL benchmarks with MPI, and print where they are
    NcclTests(nccl_tests::Args),
    /// Build the stack by hand and with Cargo, and compare build and run times
    Bench(bench::Args),
    /// Build the stack both ways, and fail on any difference that its recipes do not declare
    Audit(audit::Args),
    /// Regenerate the committed bindings
    Bindings,
    /// Run the checks that gate a change
    Ci(ci::Args),
}

fn main() -> std::process::ExitCode {
    cargo_hpc::cargo::exit_code(match Command::parse() {
        Command::Horovod(args) => horovod::run(&args),
        Command::Bluefog(args) => bluefog::run(&args),
        Command::Marian(args) => marian::run(&args),
        Command::NcclTests(args) => nccl_tests::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Bindings => bindings::run(),
        Command::Ci(args) => ci::run(&args),
    })
}
