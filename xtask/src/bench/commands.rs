//! What our commands cost, beside what they stand in for.

use super::project::Project;
use super::run_time::undisturbed;
use anyhow::Result;
use cargo_hpc::cargo::{self, Built};
use guessmarian::{BUILDS, Build, Kind, Level};
use hpc_store::store::Store;
use std::path::PathBuf;
use std::time::Instant;
use xshell::{Cmd, Shell, cmd};

const ROUNDS: usize = 41;

fn seconds(command: Cmd) -> Result<f64> {
    let start = Instant::now();
    command.quiet().output()?;
    Ok(start.elapsed().as_secs_f64())
}

fn release_build(package: &str) -> Result<PathBuf> {
    let mut cargo = cargo::command("build");
    cargo.args(["--quiet", "--release", "--package", package]).current_dir(xtask::checkout());
    Ok(Built::by(&mut cargo)?.programs.remove(0))
}

/// Runs the commands in turns, and prints what each adds to the first.
fn compare<'a>(cases: &[(&str, &dyn Fn() -> Cmd<'a>)]) -> Result<()> {
    let mut samples = vec![Vec::new(); cases.len()];
    for _ in 0..ROUNDS {
        for ((_, command), samples) in cases.iter().zip(&mut samples) {
            samples.push(seconds(command())?);
        }
    }
    let times: Vec<f64> = samples.into_iter().map(|samples| undisturbed(samples) * 1e3).collect();
    for ((case, _), time) in cases.iter().zip(&times) {
        println!("{case:<44}{time:>8.1} ms{:>+8.1} ms", time - times[0]);
    }
    Ok(())
}

pub fn launchers(sh: &Shell) -> Result<()> {
    let project = Project::mpi(sh, "launched", "launched", "")?;
    let in_project = &project.sh;
    in_project.set_var("HPC_SRC_CACHE", Store::locate()?.root());
    let hpc = release_build("cargo-hpc")?;
    in_project.set_var("PATH", xtask::tools::path_with(hpc.parent().map(PathBuf::from))?);
    let (mpirun, program) = (project.prefix()?.join("bin/mpirun"), project.program());
    project.build(&[])?;
    compare(&[
        ("mpirun -n 2", &|| {
            cmd!(in_project, "{mpirun} --allow-run-as-root -n 2 {program} only-start")
        }),
        ("cargo hpc run -n 2", &|| cmd!(in_project, "cargo hpc run --release -n 2 -- only-start")),
        ("the same, as Cargo's runner", &|| {
            cmd!(in_project, "cargo hpc run -n 2 {program} only-start")
        }),
    ])?;

    let build = Build { kind: Kind::Cpu, level: Level::Sse42 };
    let dir = sh.create_dir("marian")?;
    let (guess, direct) =
        (dir.join("guessmarian"), dir.join(format!("{BUILDS}/{build}/bin/marian")));
    sh.create_dir(direct.parent().unwrap_or(&dir))?;
    sh.copy_file("/bin/true", &direct)?;
    sh.copy_file(release_build("guessmarian")?, &guess)?;
    compare(&[
        ("a program that does nothing", &|| cmd!(sh, "{direct}")),
        ("through guessmarian", &|| cmd!(sh, "{guess}")),
    ])
}

pub fn python(sh: &Shell) -> Result<()> {
    super::require_cold(sh, "python")?;
    let (sh, xtask) = (&sh.clone(), std::env::current_exe()?);
    let cases = [
        ("horovod --tensorflow", "tensorflow"),
        ("horovod --torch", "torch"),
        ("bluefog", "bluefog"),
    ];
    for (command, name) in cases {
        let run = |dir: &str| {
            let words = command.split(' ');
            seconds(cmd!(sh, "{xtask} {words...} --dir python/{name}-{dir}"))
        };
        // This one makes the downloads.
        run("warm-up")?;
        // The first case builds the stack too, and the others only their wheels.
        let _archives = sh.push_env("HPC_SRC_VENDOR", Store::locate()?.root().join("archives"));
        let _empty = sh.push_env("HPC_SRC_CACHE", sh.create_dir("python/cache")?);
        let (first, second, again) = (run("first")?, run("second")?, run("second")?);
        let times = format!("first {first:.0} s, second {second:.1} s, again {again:.2} s");
        println!("{command:<24}{times}; first / second {:.1}", first / second);
    }
    Ok(())
}
