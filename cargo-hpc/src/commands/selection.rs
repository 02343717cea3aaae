//! Cargo's own options for choosing what to build, passed on unchanged.

use anyhow::Result;
use cargo_hpc::cargo::{self, Built};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

/// Which package, with which features.
#[derive(clap::Args)]
#[command(next_help_heading = "Package")]
pub struct Package {
    /// The package, in a workspace
    #[arg(short, long, value_name = "SPEC")]
    package: Option<String>,
    /// Features to turn on, between commas or spaces
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave out the default features
    #[arg(long)]
    no_default_features: bool,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// A Cargo setting, or a file of them
    #[arg(long, value_name = "KEY=VALUE|PATH")]
    config: Vec<String>,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// Use no network, for crates or for native source
    #[arg(long)]
    pub offline: bool,
    /// Leave out Cargo's own messages
    #[arg(short, long)]
    quiet: bool,
}

/// Which of its programs, in which profile.
#[derive(clap::Args)]
#[command(next_help_heading = "Program")]
pub struct Program {
    /// The binary
    #[arg(long, value_name = "NAME", conflicts_with = "example")]
    bin: Option<String>,
    /// The example
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    /// Optimise
    #[arg(short, long, conflicts_with = "profile")]
    release: bool,
    /// The Cargo profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// How many jobs the build may run
    #[arg(short, long, value_name = "N")]
    jobs: Option<String>,
    #[command(flatten)]
    pub package: Package,
}

fn pass_on(cargo: &mut Command, flags: &[(&str, bool)], options: &[(&str, &Option<String>)]) {
    cargo.args(flags.iter().filter(|(_, on)| *on).map(|(flag, _)| flag));
    cargo.args(
        options.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?))),
    );
}

impl Package {
    /// A Cargo command for the whole project.
    pub fn in_project(&self, subcommand: &str) -> Command {
        let mut cargo = cargo::command(subcommand);
        pass_on(&mut cargo, &[("--locked", self.locked)], &[]);
        cargo.args(self.config.iter().flat_map(|setting| ["--config", setting]));
        if let Some(manifest) = &self.manifest_path {
            cargo.arg("--manifest-path").arg(manifest);
        }
        // Build scripts see the variable, but not the flag.
        cargo.envs(self.offline.then_some(("CARGO_NET_OFFLINE", "true")));
        cargo
    }

    /// A Cargo command for the chosen package and features.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.in_project(subcommand);
        let flags = [
            ("--quiet", self.quiet),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ];
        pass_on(&mut cargo, &flags, &[("--package", &self.package)]);
        cargo.args(self.features.iter().flat_map(|features| ["--features", features]));
        cargo
    }

    /// The packages that `cargo metadata` describes with this flag.
    pub fn described(&self, flag: &str) -> Result<Vec<Value>> {
        let text = cargo::output(self.in_project("metadata").args(["--format-version=1", flag]))?;
        Ok(serde_json::from_value(serde_json::from_str::<Value>(&text)?["packages"].take())?)
    }
}

impl Program {
    pub fn build(&self) -> Result<Built> {
        let mut cargo = self.package.cargo("build");
        let options = [
            ("--bin", &self.bin),
            ("--example", &self.example),
            ("--profile", &self.profile),
            ("--jobs", &self.jobs),
        ];
        pass_on(&mut cargo, &[("--release", self.release)], &options);
        let built = Built::by(&mut cargo)?;
        anyhow::ensure!(
            !built.programs.is_empty(),
            "the package has no binary; try --example NAME"
        );
        Ok(built)
    }
}
