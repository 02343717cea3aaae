//! `cargo hpc env`: the project's stack, for programs that Cargo does not build.

use super::selection::Package;
use anyhow::{Result, ensure};
use cargo_hpc::cargo::Built;
use cargo_hpc::variables::Variables;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The language to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    package: Package,
}

#[derive(Clone, Default, clap::ValueEnum)]
enum Format {
    /// For `eval` or `.` in any POSIX shell
    #[default]
    #[value(alias = "bash", alias = "zsh")]
    Sh,
    /// For Environment Modules or Lmod
    #[value(alias = "module")]
    Modulefile,
}

pub fn run(args: &Args) -> Result<()> {
    let variables = variables(&Built::by(&mut args.package.cargo("check"))?)?;
    match args.format {
        Format::Sh => print!("{}", variables.for_sh()),
        Format::Modulefile => print!("{}", variables.for_modules()),
    }
    Ok(())
}

fn variables(built: &Built) -> Result<Variables> {
    // The rest stay off `PATH` and out of CMake's sight, where our zlib would displace the system's.
    let mut offered: Vec<_> =
        built.installs.values().filter(|it| it.manifest.contents.is_offered).collect();
    ensure!(
        !offered.is_empty(),
        "the project depends on no library to build against, such as openmpi-src"
    );
    offered.sort_by_key(|install| std::cmp::Reverse(install.library_path.len()));
    let mut variables = Variables::default();
    variables.prepend("PATH", &existing(offered.iter().map(|install| install.root.join("bin"))))?;
    let roots = existing(offered.iter().map(|install| install.root.clone()));
    variables.prepend("CMAKE_PREFIX_PATH", &roots)?;
    // The offered libraries' own files require those of the rest.
    let all = offered.iter().copied().chain(built.installs.values());
    variables
        .prepend("PKG_CONFIG_PATH", &existing(all.map(|install| install.lib.join("pkgconfig"))))?;
    for install in offered {
        let (root, lib) = (install.root.to_string_lossy(), install.lib.to_string_lossy());
        for (name, value) in
            install.manifest.contents.variables.iter().filter_map(|it| it.split_once('='))
        {
            variables
                .set(name, value.replace("{prefix}", &root).replace("{lib}", &lib).as_ref())?;
        }
    }
    Ok(variables)
}

/// The directories that exist, each once, in order.
fn existing(dirs: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    dirs.filter(|dir| dir.is_dir() && seen.insert(dir.clone())).collect()
}
