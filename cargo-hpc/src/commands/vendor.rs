//! `cargo hpc vendor`: all that a build with no network reads.

use super::selection::Package;
use anyhow::{Context, Result, bail};
use cargo_hpc::{bundle, cargo};
use fs_err as fs;
use hpc_store::digest;
use hpc_store::source::{Archive, Origins, Pin};
use hpc_store::store::Store;
use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, TableLike};
use walkdir::WalkDir;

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
    let is_ours = fs::read_to_string(&config).is_ok_and(|text| text.contains(HEADING.trim_end()));
    if let Some(taken) = [&crates, &config].into_iter().find(|path| !is_ours && path.exists()) {
        bail!("{} is in the way, and `cargo hpc vendor` did not write it", taken.display());
    }
    let mut archives = native_archives(&args.package)?;
    if cfg!(target_arch = "x86_64") {
        archives.extend(bundle::patchelf_pin()?.wheels);
    }
    require_unedited(&crates)?;
    let mut missing = Vec::new();
    for archive in &archives {
        let found = archive.find_in(&args.dir);
        let found = found.context("a file has an archive's name; move it away")?;
        missing.extend(found.is_none().then_some(archive));
    }

    fs::create_dir_all(args.dir.join(".cargo"))?;
    if !is_ours {
        fs::write(&config, format!("{HEADING}{SETTINGS}"))?;
    }
    let (mut origins, store) = (Origins::from_env()?, Store::locate()?);
    if args.package.offline {
        origins.go_offline();
    }
    for archive in missing {
        let file = store.fetch(&origins, archive)?;
        let name = file.file_name().unwrap_or_default();
        cargo_hpc::status("Vendoring", name.display());
        let partial = tempfile::NamedTempFile::new_in(&args.dir)?;
        fs::copy(&file, &partial)?;
        partial.persist(args.dir.join(name))?;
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
    let settings = fs::read_to_string(&config)?.parse();
    let mut settings: DocumentMut = settings.with_context(|| config.display().to_string())?;
    let needed: DocumentMut = format!("{SETTINGS}\n{sources}").parse()?;
    add_missing(settings.as_table_mut(), needed.as_table());
    fs::write(&config, settings.to_string())?;
    eprintln!("With no network, build with: cargo build --config {}", config.display());
    Ok(())
}

/// Leaves every value that is there, since someone may have changed it.
fn add_missing(settings: &mut dyn TableLike, needed: &dyn TableLike) {
    for (key, item) in needed.iter() {
        match settings.get_mut(key) {
            None => _ = settings.insert(key, item.clone()),
            Some(present) if item.is_table() => {
                let tables = present.as_table_like_mut().zip(item.as_table_like());
                tables.into_iter().for_each(|(present, needed)| add_missing(present, needed));
            }
            Some(_) => {}
        }
    }
}

/// Cargo replaces a vendored crate's directory, whatever is in it.
fn require_unedited(crates: &Path) -> Result<()> {
    const CHECKSUMS: &str = ".cargo-checksum.json";
    for entry in std::fs::read_dir(crates).into_iter().flatten() {
        let dir = entry?.path();
        // Without the list it is no copy of Cargo's, or one that Cargo did not finish.
        let Ok(listed) = fs::read(dir.join(CHECKSUMS)) else { continue };
        let listed: Value = serde_json::from_slice(&listed).unwrap_or_default();
        for file in WalkDir::new(&dir) {
            let file = file?;
            let name = file.path().strip_prefix(&dir)?.to_string_lossy();
            if file.file_type().is_file()
                && name != CHECKSUMS
                && listed["files"][&*name] != digest::of_file(file.path())?
            {
                bail!(
                    "{} has been edited, and vendoring again would undo that. Move that crate \
                     away, and use it through `[patch]`.",
                    file.path().display()
                );
            }
        }
    }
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
    let packages = package.described("--all-features")?;
    let dir_of = |described: &Value| {
        Path::new(described["manifest_path"].as_str().unwrap_or_default()).with_file_name("")
    };
    let engine = packages.iter().find(|described| described["name"] == "hpc-build").map(dir_of);
    for described in &packages {
        let uses = features.get(described["name"].as_str().unwrap_or_default());
        if let (Some(uses), Some(engine)) = (uses, &engine)
            && dir_of(described).join("pin.toml").exists()
        {
            let pin = Pin::read(&dir_of(described))?;
            archives.extend(uses.iter().flat_map(|enabled| pin.archives_for(enabled)).cloned());
            for tool in &pin.tools {
                let pin =
                    Pin::parse(&fs::read_to_string(engine.join(format!("tools/{tool}.toml")))?)?;
                archives.extend(pin.archives_for(&[]).into_iter().cloned());
            }
        }
    }
    archives.sort_by(|a, b| a.file().cmp(b.file()));
    archives.dedup_by(|a, b| a.file() == b.file());
    Ok(archives)
}
