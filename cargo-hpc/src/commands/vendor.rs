//! `cargo hpc vendor`: all that a build with no network reads.

use super::selection::Package;
use anyhow::{Result, bail};
use cargo_hpc::{bundle, cargo};
use fs_err as fs;
use hpc_build::source::{Archive, Origins, Pin};
use hpc_build::store::Store;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const HEADING: &str =
    "# Written by `cargo hpc vendor`. Build with `cargo build --config <this file>`.\n";

/// Cargo reads these paths from the directory above the file's own.
const SETTINGS: &str = r#"
[env]
HPC_SRC_VENDOR = { value = ".", relative = true }
"#;

#[derive(clap::Args)]
pub struct Args {
    /// The directory to fill. Archives that it has already stay
    dir: PathBuf,
    #[command(flatten)]
    package: Package,
}

pub fn run(args: &Args) -> Result<()> {
    let (crates, config) = (args.dir.join("crates"), args.dir.join(".cargo/config.toml"));
    let is_ours = fs::read_to_string(&config).is_ok_and(|text| text.starts_with(HEADING));
    if let Some(taken) = [&crates, &config].into_iter().find(|path| !is_ours && path.exists()) {
        bail!("{} is in the way, and `cargo hpc vendor` did not write it", taken.display());
    }
    let mut archives = native_archives(&args.package)?;
    if cfg!(target_arch = "x86_64") {
        archives.extend(bundle::patchelf_pin()?.wheels);
    }

    fs::create_dir_all(args.dir.join(".cargo"))?;
    if !is_ours {
        fs::write(&config, HEADING)?;
    }
    let (mut origins, cache) = (Origins::from_env()?, Store::locate()?.archives());
    if args.package.offline {
        origins.go_offline();
    }
    for archive in &archives {
        let file = origins.fetch(archive, &cache)?;
        let name = file.file_name().unwrap_or_default();
        cargo_hpc::status("Vendoring", name.display());
        let partial = args.dir.join(".partial");
        fs::copy(&file, &partial)?;
        fs::rename(partial, args.dir.join(name))?;
    }

    // Cargo prints the settings that select the copies, with the directory as it was given.
    let mut vendor = args.package.in_project("vendor");
    let sources =
        cargo::output(vendor.args(["--respect-source-config", "--no-delete"]).arg(&crates))?;
    let relative = |line| match str::starts_with(line, "directory = ") {
        true => "directory = \"crates\"\n".to_owned(),
        false => format!("{line}\n"),
    };
    let sources: String = sources.lines().map(relative).collect();
    fs::write(&config, format!("{HEADING}{SETTINGS}\n{sources}"))?;
    eprintln!("With no network, build with: cargo build --config {}", config.display());
    Ok(())
}

/// `cargo metadata` also lists optional dependencies that no feature has turned on; `cargo tree` does not.
fn native_archives(package: &Package) -> Result<Vec<Archive>> {
    let mut tree = package.cargo("tree");
    let tree = cargo::output(tree.args(["--prefix=none", "--color=never", "--format={f}|{p}"]))?;
    let mut features: HashMap<&str, Vec<Vec<&str>>> = HashMap::new();
    for (enabled, id) in tree.lines().filter_map(|line| line.split_once('|')) {
        let name = id.split(' ').next().unwrap_or_default();
        features.entry(name).or_default().push(enabled.split(',').collect());
    }
    let mut archives: Vec<Archive> = Vec::new();
    for described in package.described("--all-features")? {
        let manifest = Path::new(described["manifest_path"].as_str().unwrap_or_default());
        let uses = features.get(described["name"].as_str().unwrap_or_default());
        if let (Some(uses), Some(dir)) = (uses, manifest.parent())
            && dir.join("pin.toml").exists()
        {
            let pin = Pin::read(dir)?;
            archives.extend(uses.iter().flat_map(|enabled| pin.archives_for(enabled)).cloned());
        }
    }
    archives.sort_by(|a, b| a.file().cmp(b.file()));
    archives.dedup_by(|a, b| a.file() == b.file());
    Ok(archives)
}
