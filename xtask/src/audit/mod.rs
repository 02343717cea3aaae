//! `cargo xtask audit`: the fast build against upstream's own.

mod declared;
mod facts;

use anyhow::{Context, Result, ensure};
use cargo_hpc::cargo::{self, Built};
use cargo_hpc::status;
use declared::Declared;
use fs_err as fs;
use hpc_build::AUDITED;
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The crate to audit, with all that is under it
    #[arg(default_value = "openmpi-src")]
    package: String,
    /// Its features [default: for openmpi-src, the default ones and oshmem]
    #[arg(short = 'F', long)]
    features: Option<String>,
    /// Only check merging and write each audited.toml, which a changed patch calls for
    #[arg(long)]
    merging: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let is_the_stack = args.package == "openmpi-src";
    let features = args.features.as_deref().unwrap_or(if is_the_stack { "oshmem" } else { "" });
    let build = |mode: &str, merge: &str| {
        status("Building", format_args!("{} in the {mode} way", args.package));
        let mut cargo = xtask::check(&[&args.package]);
        cargo.env("HPC_SRC_BUILD", mode).env("HPC_SRC_MERGE", merge);
        Built::by(cargo.args(["--quiet", "--features", features]))
    };
    let (fast, dirs) = (build("fast", "audit")?, crate_dirs()?);
    let dir_of = |library: &str| {
        let found = dirs.iter().find(|(links, _)| *links == format!("{library}-src"));
        found.map(|(_, dir)| dir).with_context(|| format!("{library} is not in this repository"))
    };
    for (library, install) in &fast.installs {
        let record = install.root.join(".hpc-src").join(AUDITED);
        if record.exists() {
            fs::write(dir_of(library)?.join(AUDITED), fs::read(record)?)?;
        }
    }
    if args.merging {
        return Ok(());
    }

    let (plain, mut undeclared) = (build("plain", "")?, 0);
    // A prefix of links has nothing of its own.
    for (library, install) in
        fast.installs.iter().filter(|(_, it)| !it.manifest.archives.is_empty())
    {
        let declared = Declared::read(dir_of(library)?)?;
        let [ours, upstreams] = [install.root.as_path(), plain.root(library)?]
            .map(|prefix| facts::of(prefix, &declared.components));
        let (ours, upstreams) = (ours?, upstreams?);
        let differences = declared.undeclared(&ours, &upstreams);
        let (same, all) = (ours.intersection(&upstreams).count(), ours.union(&upstreams).count());
        let explained = all - same - differences.len();
        status(
            "Compared",
            format_args!("{library}: {same} facts agree, {explained} differ as declared"),
        );
        differences.iter().for_each(|line| println!("{library}: {line}"));
        undeclared += differences.len();
    }
    ensure!(undeclared == 0, "{undeclared} differences are not declared in a crate's audit.toml");
    Ok(())
}

/// The `links` and the directory of each crate of this repository.
fn crate_dirs() -> Result<Vec<(String, PathBuf)>> {
    let mut metadata = cargo::command("metadata");
    metadata.args(["--format-version=1", "--no-deps"]).current_dir(xtask::checkout());
    let metadata: Value = serde_json::from_str(&cargo::output(&mut metadata)?)?;
    let row = |package: &Value| {
        let dir = Path::new(package["manifest_path"].as_str()?).parent()?;
        Some((package["links"].as_str()?.to_owned(), dir.to_owned()))
    };
    Ok(metadata["packages"].as_array().into_iter().flatten().filter_map(row).collect())
}
