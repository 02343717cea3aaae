//! `cargo xtask ci`: the checks that gate a change.

use anyhow::Result;
use xshell::{Shell, cmd};
use xtask::tools;

#[derive(clap::Args)]
pub struct Args {
    /// Also run the checks that build the stack again, or need root or more packages
    #[arg(long)]
    full: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let sh = xtask::shell()?;
    if sh.var_os("HPC_SRC_ORIGINS").is_none() {
        sh.set_var("HPC_SRC_ORIGINS", "mirror,debian,pypi");
    }
    lint_rust(&sh)?;
    lint_python(&sh)?;
    cmd!(sh, "cargo test --locked").run()?;
    // Among the ignored tests, those named `full_*` are the expensive ones.
    let mut skipped = if args.full { vec![] } else { vec!["--skip", "full_"] };
    if !sh.var("HPC_SRC_ORIGINS")?.contains("debian") {
        skipped.extend(["--skip", "the_audit_has_seen"]);
    }
    cmd!(sh, "cargo test --locked --tests -- --ignored {skipped...}").run()?;
    if args.full {
        cmd!(sh, "cargo xtask audit").run()?;
    }
    Ok(())
}

fn lint_rust(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    // With DOCS_RS, no build script needs source, so every member can be checked.
    let _nothing_native =
        (sh.push_env("DOCS_RS", "1"), sh.push_env("CARGO_TARGET_DIR", "target/lint"));
    cmd!(sh, "cargo clippy --locked --workspace --all-targets --all-features -- -D warnings")
        .run()?;
    cmd!(sh, "cargo doc --locked --workspace --no-deps")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    Ok(())
}

fn lint_python(sh: &Shell) -> Result<()> {
    // They are gigabytes, so what comes from them is untyped here.
    const FRAMEWORKS_ABSENT: [&str; 2] = ["--ignore-missing-imports", "--no-site-packages"];
    let tools = tools::from_pypi(sh, &["ruff==0.14.0", "mypy==1.18.2"])?;
    let ruff = tools.join("bin/ruff");
    cmd!(sh, "{ruff} check --no-cache").run()?;
    cmd!(sh, "{ruff} format --no-cache --check").run()?;
    cmd!(sh, "python3 -m mypy --strict --cache-dir target/mypy {FRAMEWORKS_ABSENT...} python")
        .env("PYTHONPATH", &tools)
        .run()?;
    Ok(())
}
