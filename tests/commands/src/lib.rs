//! What the tests of the commands share.

use hpc_src_tests::project::{Project, checkout};
use hpc_src_tests::succeeds;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;
use xtask::tools;

/// The dependencies of a project that has only rsmpi and our patch.
pub const RSMPI: &str = "mpi = { version = '0.8', default-features = false }";
/// What follows them.
pub const PATCH: &str = "[patch.crates-io]\nmpi-sys = { path = 'CHECKOUT/mpi-sys' }";

/// A project whose program is `programs/job.rs`, with these features of `openmpi-src`.
pub fn job_project(features: &str) -> Project {
    let ours =
        format!("openmpi-src = {{ path = 'CHECKOUT/openmpi-src', features = [{features}] }}");
    let ours = if features.is_empty() { "" } else { &ours };
    Project::new(&format!("{RSMPI}\n{ours}\n{PATCH}"), include_str!("../programs/job.rs"))
}

/// `PATH`, with a directory in front that has `cargo-hpc`.
pub fn path_with_cargo_hpc() -> &'static std::ffi::OsStr {
    static PATH: LazyLock<std::ffi::OsString> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        succeeds(
            cargo
                .args(["build", "--package=cargo-hpc", "--target-dir=target"])
                .current_dir(checkout()),
        );
        tools::path_with([checkout().join("target/debug")]).unwrap()
    });
    &PATH
}

/// `cargo hpc` with these space-separated arguments, as run from a shell in the project.
pub fn hpc(project: &Project, args: &str) -> Command {
    let mut cargo = project.cargo(&format!("hpc {args}"));
    cargo.env("PATH", path_with_cargo_hpc()).env_remove("CARGO_PKG_NAME");
    cargo
}

/// `cargo xtask` with these space-separated arguments.
pub fn xtask(args: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("xtask").args(args.split(' ')).current_dir(checkout()).env_remove("LD_LIBRARY_PATH");
    cargo
}

/// A temporary directory whose name a careless script would break on.
pub fn awkward_dir() -> TempDir {
    TempDir::with_prefix("it's $my (dír) ").unwrap()
}

/// A file of this package.
pub fn file(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// A command that runs its arguments with these Debian packages in `/usr`, and with processes, mounts
/// and a network of its own. Nothing is installed, and nothing outlives it. It needs root.
pub fn sandbox(packages: &[&str]) -> Command {
    let sh = xtask::shell().unwrap();
    let mut unshare = Command::new("timeout");
    unshare.args([
        "900",
        "unshare",
        "--mount",
        "--net",
        "--uts",
        "--pid",
        "--kill-child",
        "--mount-proc",
    ]);
    unshare.arg("sh").arg(file("scripts/sandbox.sh"));
    unshare.arg(tools::with_dependencies(&sh, &[packages, &["iproute2"]].concat()).unwrap());
    unshare.env("PATH", path_with_cargo_hpc()).env_remove("LD_LIBRARY_PATH");
    unshare
}

/// An environment of conda-forge's, made once. It needs `micromamba`.
pub fn conda(package: &str) -> PathBuf {
    tools::from_conda(&xtask::shell().unwrap(), package).unwrap()
}
