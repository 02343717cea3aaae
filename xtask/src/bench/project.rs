//! A new project that depends on one of our crates under the name `library`, and what building it costs.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Instant, SystemTime};
use xshell::{Shell, cmd};

const EXCHANGE: &str = include_str!("../../programs/exchange.rs");

pub struct Project {
    pub sh: Shell,
}

pub struct Cost {
    /// Seconds since 1970.
    pub started: f64,
    pub seconds: f64,
    pub peak_megabytes: i64,
}

impl Project {
    /// The exchange benchmark, on `openmpi-src` with these options.
    pub fn mpi(parent: &Shell, name: &str, machine: &str, options: &str) -> Result<Self> {
        Self::create(parent, name, machine, ("openmpi-src", options), EXCHANGE)
    }

    /// Projects with the same `machine` share a store and a temporary directory, both new at first.
    pub fn create(
        parent: &Shell,
        name: &str,
        machine: &str,
        (crate_dir, options): (&str, &str),
        program: &str,
    ) -> Result<Self> {
        let sh = parent.clone();
        sh.set_var("HPC_SRC_CACHE", sh.create_dir(format!("{machine}/cache"))?);
        sh.set_var("TMPDIR", sh.create_dir(format!("{machine}/tmp"))?);
        sh.change_dir(sh.create_dir(format!("projects/{name}"))?);
        sh.set_var("CARGO_TARGET_DIR", "target");
        let (package, path) =
            (crate_dir.rsplit('/').next().unwrap_or_default(), xtask::checkout().join(crate_dir));
        let dependency =
            format!("library = {{ package = {package:?}, path = {path:?}, {options} }}");
        let package = "[package]\nname = 'exchange'\nedition = '2024'\n[workspace]";
        sh.write_file("Cargo.toml", format!("{package}\n[dependencies]\n{dependency}\n"))?;
        sh.write_file("src/main.rs", program)?;
        sh.copy_file(xtask::checkout().join("Cargo.lock"), "Cargo.lock")?;
        cmd!(sh, "cargo fetch --quiet").quiet().run()?;
        Ok(Self { sh })
    }

    pub fn program(&self) -> PathBuf {
        self.sh.current_dir().join("target/release/exchange")
    }

    /// The dependency's install directory.
    pub fn prefix(&self) -> Result<PathBuf> {
        self.sh.write_file(
            "examples/prefix.rs",
            r#"fn main() { print!("{}", library::prefix().display()) }"#,
        )?;
        Ok(cmd!(self.sh, "cargo run --release --quiet --example prefix").read()?.into())
    }

    pub fn edit(&self) -> Result<()> {
        Ok(self.sh.write_file("src/main.rs", EXCHANGE.replace("[0.0; 15]", "[0.0; 17]"))?)
    }

    pub fn build(&self, args: &[&str]) -> Result<Cost> {
        let (started, clock) = (SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64(), Instant::now());
        let cargo =
            Command::from(cmd!(self.sh, "cargo build --release --quiet {args...}")).spawn()?.id();
        // SAFETY: `rusage` is plain numbers, for which zero is valid.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        // SAFETY: both pointers are to live values, and nothing else waits for this child.
        let waited = unsafe { libc::wait4(cargo.try_into()?, &mut status, 0, &mut usage) };
        ensure!(waited > 0 && ExitStatus::from_raw(status).success(), "cargo build failed");
        Ok(Cost {
            started,
            seconds: clock.elapsed().as_secs_f64(),
            peak_megabytes: usage.ru_maxrss / 1000,
        })
    }

    /// The run time of all `*-src` build scripts in the last build with `--timings`.
    pub fn build_script_seconds(&self) -> Result<f64> {
        let report = self.sh.read_file("target/cargo-timings/cargo-timing.html")?;
        let data =
            report.split_once("UNIT_DATA = ").context("Cargo's timing report has changed")?.1;
        let units = serde_json::Deserializer::from_str(data)
            .into_iter::<Vec<Value>>()
            .next()
            .context("no units")??;
        let is_ours = |unit: &&Value| {
            unit["mode"] == "run-custom-build"
                && unit["name"].as_str().is_some_and(|name| name.ends_with("-src"))
        };
        let seconds: Vec<f64> =
            units.iter().filter(is_ours).filter_map(|unit| unit["duration"].as_f64()).collect();
        ensure!(!seconds.is_empty(), "Cargo's timing report lists no build script");
        Ok(seconds.iter().sum())
    }
}
