//! The makers' `pymarian` wheel, behind the names of Marian's own programs.

use anyhow::{Context, Result};
use cargo_hpc::status;
use cargo_hpc::variables::sh_quote;
use fs_err as fs;
use guessmarian::{Build, Kind, Level, PROGRAMS};
use hpc_store::source::{Archive, Origins, Pin};
use hpc_store::store::Store;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// As its `--build-info all` reports.
pub const BUILD: Build = Build { kind: Kind::Prebuilt(12, 1), level: Level::Avx };

const PYTHONS: [&str; 6] =
    ["python3", "python3.12", "python3.11", "python3.10", "python3.9", "python3.8"];

pub fn install(named: Option<&Path>, stage: &Path) -> Result<()> {
    let pin = Pin::parse(include_str!("pymarian.toml"))?;
    let candidates = named.map_or(PYTHONS.map(PathBuf::from).into(), |python| vec![python.into()]);
    let (python, minor, wheel) = candidates
        .iter()
        .find_map(|python| wheel_for(python, &pin.wheels))
        .context("the wheel needs CPython 3.8 to 3.12; name one with --python")?;
    status("Fetching", format_args!("{} (600 MB)", wheel.file()));
    let file = Store::locate()?.fetch(&Origins::from_env()?, wheel)?;
    let lib = wheel.unpack(&file, &stage.join("lib"))?;
    fs::write(lib.join("run_marian.py"), include_str!("../../../python/run_marian.py"))?;

    fs::create_dir(stage.join("bin"))?;
    for (program, subcommand) in PROGRAMS {
        let script = format!(
            "#!/bin/sh\npython={}\n[ -x \"$python\" ] || python=python3.{minor}\n\
             self=$(readlink -f \"$0\")\n\
             exec \"$python\" -I -S -B \"${{self%/bin/*}}/lib/run_marian.py\" {subcommand} \"$@\"\n",
            sh_quote(&python)
        );
        super::write_program(&stage.join("bin").join(program), script)?;
    }
    Ok(())
}

/// The interpreter's real path, its minor version and its wheel.
fn wheel_for<'a>(python: &Path, wheels: &'a [Archive]) -> Option<(String, String, &'a Archive)> {
    let sh = Shell::new().ok()?;
    let script = "import os, sys; print(sys.version_info[1], os.path.realpath(sys.executable))";
    let answer = cmd!(sh, "{python} -I -c {script}").ignore_stderr().read().ok()?;
    let (minor, path) = answer.split_once(' ')?;
    let wheel = wheels.iter().find(|wheel| wheel.file().contains(&format!("-cp3{minor}-")))?;
    Some((path.to_owned(), minor.to_owned(), wheel))
}
