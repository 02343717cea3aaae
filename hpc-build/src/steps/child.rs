//! Calling the `autotools` and `cmake` crates. Both read the process's environment, write to its
//! output and panic on failure, so they run in a copy of this program with a clean environment.

use crate::context::Build;
use hpc_store::{Context, Error, Result};
use std::env;
use std::process::Command;

/// The first argument of such a copy. The source directory and the options follow.
pub const AUTOTOOLS: &str = "--hpc-src-autotools";
pub const CMAKE: &str = "--hpc-src-cmake";

pub fn command(build: &Build, role: &str) -> Result<Command> {
    let mut child = build.command(env::current_exe().context("cannot find the build script")?);
    child.arg(role).arg(&build.tree).env("OUT_DIR", build.scratch).env("OPT_LEVEL", "2");
    child.env("TARGET", &build.toolchain.target).env("HOST", &build.toolchain.target);
    child.env("CC", &build.toolchain.cc).env("CXX", build.toolchain.cxx()?);
    Ok(child)
}

/// Runs such a copy. Its own command line would mean nothing to the reader of a failure.
pub fn run(build: &Build, phase: &str, child: &mut Command) -> Result {
    build.phase(phase, || {
        build.run(child).map(drop).map_err(|error| {
            let report = error.to_string();
            let is_the_tools =
                |line: &&str| line.starts_with("  | ") && !line.contains("| running: ");
            match Vec::from_iter(report.lines().filter(is_the_tools)).join("\n") {
                output if output.is_empty() => error,
                output => Error::new(format!("upstream's build failed\n{output}")),
            }
        })
    })
}

/// If this process is such a copy, does its work and exits.
pub fn serve_if_child() {
    let args: Vec<String> = env::args().skip(1).collect();
    // The tool has said what went wrong, and the crate's account of it would only hide that.
    let quietly = || std::panic::set_hook(Box::new(|_| std::process::exit(1)));
    match &args[..] {
        [role, tree, options @ ..] if role == AUTOTOOLS => {
            quietly();
            autotools(tree, options);
        }
        [role, tree, out_dir, target, definitions @ ..] if role == CMAKE => {
            quietly();
            cmake(tree, out_dir, target, definitions);
        }
        _ => return,
    }
    std::process::exit(0)
}

/// Each option is `--name`, `--name=value` or `VARIABLE=value`.
fn autotools(tree: &str, options: &[String]) {
    let mut config = autotools::Config::new(tree);
    // It takes a compiler named `<triple>-gcc` for a cross compiler.
    config.insource(true).enable_shared().disable_static().forbid("--host").make_target("all");
    for option in options {
        let (name, value) = option.split_once('=').unzip();
        match name.unwrap_or(option).strip_prefix("--") {
            Some(name) => config.config_option(name, value),
            None => config.env(name.unwrap_or(option), value.unwrap_or_default()),
        };
    }
    config.build();
}

/// Each definition is `NAME=value`.
fn cmake(tree: &str, out_dir: &str, target: &str, definitions: &[String]) {
    let mut config = cmake::Config::new(tree);
    // Only with Makefiles does it join the jobserver.
    config.generator("Unix Makefiles").profile("Release").configure_arg("-Wno-dev");
    for (name, value) in definitions.iter().filter_map(|definition| definition.split_once('=')) {
        config.define(name, value);
    }
    config.out_dir(out_dir).build_target(target).build();
}
