//! One program, linked against each build, run in turns so that both meet the same noise.

use super::by_hand;
use super::project::Project;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;
use xshell::{Cmd, Shell, cmd};

const ROUNDS: usize = 41;
const LAYERS: [(&str, &str); 2] = [
    ("shared memory", "--mca pml ob1 --mca btl self,sm"),
    ("UCX layer", "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"),
];

struct Stack {
    project: Project,
    mpirun: PathBuf,
}

impl Stack {
    fn launch(&self, options: &str, args: &[&str]) -> Cmd<'_> {
        let (mpirun, options, program) =
            (&self.mpirun, options.split_whitespace(), self.project.program());
        cmd!(
            self.project.sh,
            "{mpirun} --allow-run-as-root -n 2 --bind-to core {options...} {program} {args...}"
        )
        .quiet()
    }
}

pub fn compare(sh: &Shell) -> Result<()> {
    let prefix = by_hand::prefix(sh);
    let theirs = Project::mpi(sh, "by-hand", "by-hand", "")?;
    theirs.sh.set_var("OPENMPI_SRC_PREFIX", &prefix);
    theirs.sh.set_var("LD_LIBRARY_PATH", prefix.join("lib"));
    let ours = Project::mpi(sh, "first", "full", "features = ['oshmem']")?;
    let mut stacks = Vec::new();
    for project in [theirs, ours] {
        project.build(&[])?;
        stacks.push(Stack { mpirun: project.prefix()?.join("bin/mpirun"), project });
    }

    let mut samples = BTreeMap::<String, [Vec<f64>; 2]>::new();
    for round in 0..ROUNDS {
        for which in [round % 2, 1 - round % 2] {
            let mut record =
                |case: String, seconds| samples.entry(case).or_default()[which].push(seconds);
            for (layer, options) in LAYERS {
                for line in stacks[which].launch(options, &[]).read()?.lines() {
                    let (case, seconds) = line.split_once(": ").context("unexpected output")?;
                    record(format!("{layer}, {case}"), seconds.parse()?);
                }
            }
            let start = Instant::now();
            stacks[which].launch("", &["only-start"]).run()?;
            record("start and stop".to_owned(), start.elapsed().as_secs_f64());
        }
    }
    println!(
        "\n{:<36}{:>12}{:>12}  ours / by hand",
        format!("microseconds, of {ROUNDS} runs"),
        "by hand",
        "ours"
    );
    for (case, [theirs, ours]) in samples {
        let (theirs, ours) = (undisturbed(theirs), undisturbed(ours));
        println!("{case:<36}{:>12.3}{:>12.3}{:>8.2}", theirs * 1e6, ours * 1e6, ours / theirs);
    }
    Ok(())
}

/// The mean of the fastest fifth. Under a hypervisor, a run takes twice as long whenever its two
/// cores share no cache, so a median lands in either group by chance.
pub fn undisturbed(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.truncate(samples.len() / 5);
    samples.iter().sum::<f64>() / samples.len() as f64
}
