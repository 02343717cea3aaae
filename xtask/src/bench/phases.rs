//! Each library's time by phase, and what the dependencies between them allow on more cores.

use anyhow::{Context, Result};
use hpc_store::store::PHASES;
use std::collections::BTreeMap;
use std::path::Path;
use xshell::Shell;

const CORES: f64 = 16.0;

/// Each library after those that it waits for.
const WAITS_FOR: [(&str, &[&str]); 9] = [
    ("zlib", &[]),
    ("libnl", &[]),
    ("libevent", &[]),
    ("hwloc", &[]),
    ("rdma-core", &["libnl"]),
    ("ucx", &["rdma-core"]),
    ("pmix", &["hwloc", "libevent", "zlib"]),
    ("prrte", &["pmix"]),
    ("openmpi", &["pmix", "ucx"]),
];

struct Phase {
    name: String,
    start: f64,
    wall: f64,
    cpu: f64,
    longest_job: f64,
}

impl Phase {
    fn parse(line: &str) -> Option<Self> {
        let (name, numbers) = line.split_once(' ')?;
        let numbers: Vec<f64> =
            numbers.split(' ').map(str::parse).collect::<Result<_, _>>().ok()?;
        let [start, end, cpu, longest_job] = numbers[..] else { return None };
        Some(Self { name: name.to_owned(), start, wall: end - start, cpu, longest_job })
    }

    /// A phase that runs jobs spreads over the cores, down to its longest job. Any other takes as long as now.
    fn on_many_cores(&self) -> f64 {
        if self.longest_job > 0.0 { self.longest_job.max(self.cpu / CORES) } else { self.wall }
    }
}

pub fn print(sh: &Shell, store: &Path, build_started: f64) -> Result<()> {
    let mut records = Vec::new();
    for entry in sh.read_dir(store)? {
        let phases: Vec<Phase> =
            sh.read_file(entry.join(PHASES))?.lines().filter_map(Phase::parse).collect();
        records
            .push((entry.file_name().unwrap_or_default().to_string_lossy().into_owned(), phases));
    }
    let first_start = records
        .iter()
        .flat_map(|(_, phases)| phases)
        .map(|phase| phase.start)
        .fold(f64::MAX, f64::min);
    let engine = first_start - build_started;
    println!("\nseconds by phase, as wall/CPU; before them, {engine:.1} s to compile the engine");
    let mut finished = BTreeMap::new();
    for (library, dependencies) in WAITS_FOR {
        let compiled = |phases: &[Phase]| phases.iter().any(|phase| phase.name == "compile");
        let record =
            records.iter().find(|(entry, phases)| entry.starts_with(library) && compiled(phases));
        let (_, phases) = record.with_context(|| format!("{library} is not in the store"))?;
        let shown = phases.iter().filter(|phase| phase.wall >= 0.2);
        let shown: String = shown
            .map(|Phase { name, wall, cpu, .. }| format!(" {name} {wall:.1}/{cpu:.1}"))
            .collect();
        let ready = dependencies.iter().map(|name| finished[name]).fold(engine, f64::max);
        finished.insert(library, ready + phases.iter().map(Phase::on_many_cores).sum::<f64>());
        println!("{library:<10} done at {:>3.0} s on {CORES} cores |{shown}", finished[library]);
    }
    Ok(())
}
