//! What this repository's commands share with its slow tests.

pub mod tools;

use anyhow::Result;
use std::path::Path;
use std::process::Command;
use xshell::Shell;

/// The root of this repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the checkout")
}

/// A shell in the checkout.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(checkout());
    Ok(sh)
}

/// `cargo check` in the checkout, which runs the build scripts of `packages` and links nothing.
pub fn check(packages: &[&str]) -> Command {
    let mut cargo = cargo_hpc::cargo::command("check");
    cargo.current_dir(checkout()).args(packages.iter().map(|name| format!("--package={name}")));
    cargo
}
