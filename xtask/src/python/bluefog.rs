//! `cargo xtask bluefog`.

use super::framework::Framework;
use super::{Options, Package};
use anyhow::{Result, ensure};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Use this checkout of BlueFog in place. Our patches are applied to its files
    #[arg(long, value_name = "PATH")]
    editable: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    let editable = args.editable.as_ref().map(fs_err::canonicalize).transpose()?;
    if let Some(checkout) = &editable {
        let is_bluefog =
            checkout.join("setup.py").exists() && checkout.join("bluefog/torch").exists();
        ensure!(is_bluefog, "{} is not a checkout of BlueFog", checkout.display());
    }
    let package = Package {
        name: "bluefog",
        requirements: &["cloudpickle", "psutil", "six", "networkx"],
        launcher: ("bfrun", 4),
        mpi_features_for_nccl: &["cuda"],
        frameworks: &|_| vec![Framework::Torch],
        editable,
    };
    super::install(&package, &args.options)
}
