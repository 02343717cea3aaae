//! This repository's own commands.

mod bench;
mod bindings;
mod cargo;
mod ci;
mod nccl_tests;
mod tools;

use clap::Parser;
use std::path::Path;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Build the stack by hand and with Cargo, and compare build and run times
    Bench(bench::Args),
    /// Regenerate the committed bindings
    Bindings,
    /// Run the checks that gate a change
    Ci(ci::Args),
    /// Build NVIDIA's NCCL benchmarks with MPI, and print where they are
    NcclTests(nccl_tests::Args),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Bench(args) => bench::run(&args),
        Command::Bindings => bindings::run(),
        Command::Ci(args) => ci::run(&args),
        Command::NcclTests(args) => nccl_tests::run(&args),
    }
}

/// The root of this repository.
fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the checkout")
}

/// A shell in the checkout.
fn shell() -> anyhow::Result<xshell::Shell> {
    let sh = xshell::Shell::new()?;
    sh.change_dir(checkout());
    Ok(sh)
}
