//! Running a case's script against one form of the stack.

use hpc_src_tests::succeeds;
use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

/// A test of each script for each way to link, over the default layer and over UCX.
macro_rules! cases {
    ($($(#[$attribute:meta])* $name:ident: $script:expr;)*) => {$(
        mod $name {
            use crate::script::{Link, run};
            use hpc_src_tests::UCX;
            const SCRIPT: &str = $script;

            #[test] $(#[$attribute])* fn linked_by_cargo() { run(Link::Cargo, &[], SCRIPT) }
            #[test] $(#[$attribute])* fn linked_by_cargo_over_ucx() { run(Link::Cargo, UCX, SCRIPT) }
            #[test] $(#[$attribute])* fn shared() { run(Link::Mpicc, &[], SCRIPT) }
            #[test] $(#[$attribute])* fn shared_over_ucx() { run(Link::Mpicc, UCX, SCRIPT) }
        }
    )*};
}

/// One test of each script, for faults that neither the link nor the layer can affect.
macro_rules! launches {
    ($($(#[$attribute:meta])* $name:ident: $script:expr;)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            crate::script::run(crate::script::Link::Cargo, &[], $script)
        }
    )*};
}

pub enum Link {
    /// Static, unless the feature `shared` of `openmpi-src` is on.
    Cargo,
    Mpicc,
}

pub fn run(link: Link, settings: &[(&str, &str)], script: &str) {
    let (package, dir) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let bin = openmpi_src::prefix().join("bin");
    for after in script.split("./").skip(1) {
        let name = after.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
        let (source, program) = (package.join(format!("c/{name}.c")), dir.path().join(name));
        if !source.exists() || program.exists() {
            continue;
        }
        match link {
            Link::Cargo => std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_case"), program).unwrap(),
            Link::Mpicc => {
                let mut mpicc = Command::new(bin.join("mpicc"));
                succeeds(mpicc.arg(source).args(["-O1", "-lm", "-pthread", "-o"]).arg(program));
            }
        }
    }
    let path = env::var_os("PATH").unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).current_dir(&dir).stdin(Stdio::null());
    bash.env("BASH_ENV", package.join("prelude.sh")).env("TMPDIR", dir.path());
    bash.env("PATH", env::join_paths([bin].into_iter().chain(env::split_paths(&path))).unwrap());
    bash.envs(openmpi_src::mpirun().get_envs().filter_map(|(name, value)| Some((name, value?))));
    succeeds(bash.envs(settings.iter().copied()));
}
