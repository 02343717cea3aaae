//! `cargo hpc bundle`.

use super::selection::Program;
use anyhow::Result;
use cargo_hpc::bundle::{self, Contents};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty directory, or an earlier bundle
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    program: Program,
}

pub fn run(args: &Args) -> Result<()> {
    bundle::claim(&args.out)?;
    let built = args.program.build()?;
    bundle::write(&Contents::gather(&built, &built.programs, &[])?, &args.out)?;
    for program in built.programs.iter().filter_map(|program| program.file_name()) {
        cargo_hpc::status("Bundled", args.out.join("bin").join(program).display());
    }
    Ok(())
}
