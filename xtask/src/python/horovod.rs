//! `cargo xtask horovod`.

use super::framework::Framework;
use super::interpreter::Python;
use super::{Options, Package};
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Build for TensorFlow and Keras [default: the frameworks that are installed, else this]
    #[arg(long)]
    tensorflow: bool,
    /// Build for torch
    #[arg(long, alias = "pytorch")]
    torch: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<()> {
    let package = Package {
        name: "horovod",
        requirements: &["cloudpickle", "psutil", "pyyaml", "packaging", "cffi"],
        launcher: ("horovodrun", 2),
        mpi_features_for_nccl: &[],
        frameworks: &|python| frameworks(args, python),
        editable: None,
    };
    super::install(&package, &args.options)
}

fn frameworks(args: &Args, python: &Python) -> Vec<Framework> {
    let none_named = !args.tensorflow && !args.torch;
    let choices = [(Framework::TensorFlow, args.tensorflow), (Framework::Torch, args.torch)];
    // Naming one framework must not take Horovod away from another that has it.
    let stays = |framework: Framework| {
        framework.installed(python).is_some()
            && (none_named || python.has_extension(&format!("horovod/{}", framework.name())))
    };
    let chosen = choices.into_iter().filter(|&(framework, named)| named || stays(framework));
    let chosen: Vec<Framework> = chosen.map(|(framework, _)| framework).collect();
    if chosen.is_empty() { vec![Framework::TensorFlow] } else { chosen }
}
