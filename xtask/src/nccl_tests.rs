//! `cargo xtask nccl-tests`: NVIDIA's benchmarks, against our MPI or a site's.

use crate::cargo::Messages;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Build against the MPI installed here, not our Open MPI
    #[arg(long, value_name = "DIR")]
    mpi_home: Option<PathBuf>,
    /// Features of nccl-src, such as prebuilt, ofi or gdrcopy
    #[arg(long, value_delimiter = ',')]
    features: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let sh = crate::shell()?;
    // The benchmarks call every collective, so the subset of this repository's tests will not do.
    sh.set_var("NCCL_SRC_KERNELS", "");
    let mut cargo =
        vec!["--package=nccl-tests-src".to_owned(), "--target-dir=target/nccl-tests".to_owned()];
    cargo.extend(
        args.features.iter().map(|feature| format!("--features=nccl-src/{}", feature.trim())),
    );
    if let Some(home) = &args.mpi_home {
        sh.set_var("MPI_HOME", std::path::absolute(home)?);
        cargo.push("--no-default-features".to_owned());
    }
    let messages = Messages::of_check(&sh, cargo)?;
    let mpi = match &args.mpi_home {
        Some(home) => home.display().to_string(),
        None => messages.script_variable("openmpi-src", "HPC_SRC_ROOT")?.to_owned(),
    };
    println!("benchmarks: {}/bin", messages.script_variable("nccl-tests-src", "HPC_SRC_ROOT")?);
    println!("launcher:   {mpi}/bin/mpirun");
    Ok(())
}
