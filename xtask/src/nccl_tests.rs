//! `cargo xtask nccl-tests`: NVIDIA's benchmarks, against our MPI or a site's.

use anyhow::Result;
use cargo_hpc::cargo::Built;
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
    let mut cargo = xtask::check(&["nccl-tests-src"]);
    // The benchmarks call every collective, so the subset of this repository's tests will not do.
    cargo.env("NCCL_SRC_KERNELS", "").arg("--target-dir=target/nccl-tests");
    cargo.args(
        args.features.iter().map(|feature| format!("--features=nccl-src/{}", feature.trim())),
    );
    if let Some(home) = &args.mpi_home {
        cargo.env("MPI_HOME", std::path::absolute(home)?).arg("--no-default-features");
    }
    let built = Built::by(&mut cargo)?;
    let mpi = args.mpi_home.as_deref().map_or_else(|| built.root("openmpi"), Ok)?;
    println!("benchmarks: {}/bin", built.root("nccl-tests")?.display());
    println!("launcher:   {}/bin/mpirun", mpi.display());
    Ok(())
}
