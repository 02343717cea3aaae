//! `cargo hpc env`: the project's stack, for programs that Cargo does not build.

use super::selection::Package;
use anyhow::{Result, ensure};
use cargo_hpc::cargo::Built;
use cargo_hpc::variables::Variables;
use std::path::PathBuf;

/// The libraries that people build against. Those under them stay off `PATH` and out of CMake's
/// sight, where our zlib or libevent would displace the system's.
const OFFERED: [&str; 6] = ["openmpi", "nccl", "ucx", "libfabric", "rdma-core", "marian"];

#[derive(clap::Args)]
pub struct Args {
    /// The language to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    package: Package,
}

#[derive(Clone, Default, clap::ValueEnum)]
enum Format {
    /// For `eval` or `.` in any POSIX shell
    #[default]
    #[value(alias = "bash", alias = "zsh")]
    Sh,
    /// For Environment Modules or Lmod
    #[value(alias = "module")]
    Modulefile,
}

pub fn run(args: &Args) -> Result<()> {
    let variables = variables(&Built::by(&mut args.package.cargo("check"))?)?;
    match args.format {
        Format::Sh => print!("{}", variables.for_sh()),
        Format::Modulefile => print!("{}", variables.for_modules()),
    }
    Ok(())
}

fn variables(built: &Built) -> Result<Variables> {
    let offered: Vec<_> = OFFERED.iter().filter_map(|name| built.installs.get(*name)).collect();
    ensure!(
        !offered.is_empty(),
        "the project depends on none of {}",
        OFFERED.join("-src, ") + "-src"
    );
    let mut variables = Variables::default();
    variables.prepend("PATH", &existing(offered.iter().map(|install| install.root.join("bin"))))?;
    let roots = existing(offered.iter().map(|install| install.root.clone()));
    variables.prepend("CMAKE_PREFIX_PATH", &roots)?;
    // The offered libraries' own files require those of the rest.
    let all = offered.iter().copied().chain(built.installs.values());
    variables
        .prepend("PKG_CONFIG_PATH", &existing(all.map(|install| install.lib.join("pkgconfig"))))?;
    if let Ok(mpi) = built.install("openmpi") {
        variables.set("MPI_HOME", &mpi.root)?;
        variables.set("MPICC", &mpi.root.join("bin/mpicc"))?;
        // mpi4py's wheels open this, and so need no LD_LIBRARY_PATH.
        variables.set("MPI4PY_LIBMPI", &fs_err::canonicalize(mpi.lib.join("libmpi.so"))?)?;
    }
    if let Ok(nccl) = built.root("nccl") {
        variables.set("NCCL_HOME", nccl)?;
        variables.set("NCCL_ROOT", nccl)?;
    }
    Ok(variables)
}

/// The directories that exist, each once, in order.
fn existing(dirs: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    dirs.filter(|dir| dir.is_dir() && seen.insert(dir.clone())).collect()
}
