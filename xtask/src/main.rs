//! This repository's own commands.

mod bench;
mod bindings;
mod ci;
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
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Bench(args) => bench::run(&args),
        Command::Bindings => bindings::run(),
        Command::Ci(args) => ci::run(&args),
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
