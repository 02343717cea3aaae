//! Running a closure on several local ranks, by starting this program again under `mpirun`.

use std::cell::Cell;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, io, panic, process, thread};

/// In a rank: which call of its thread it was started for.
const CALL: &str = "HPC_SRC_RANK_CALL";
/// In a rank: the directory in which it leaves a file when it panics or finishes.
const REPORTS: &str = "HPC_SRC_RANK_REPORTS";

/// Runs `body` on `ranks` processes of this machine, and returns when all have finished.
///
/// Call it from `main` or from a `#[test]`, on the thread that runs that function. `body`
/// initialises and finalises MPI itself. There may be more ranks than cores.
///
/// Each rank is this program started afresh. It repeats the code before this call, skips earlier
/// calls of this function, runs `body` and exits; code after the call runs only in the caller.
/// If a launcher started this process, it is a rank already, and `body` simply runs here.
///
/// # Panics
/// If any thread of any rank panics, with that rank's message, or if a rank ends in any other way
/// than by returning from `body`.
#[track_caller]
pub fn run_on_ranks(ranks: usize, body: impl FnOnce()) {
    thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });
    assert!(ranks > 0, "run_on_ranks needs at least one rank");
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    match (env::var(CALL), env::var_os(REPORTS)) {
        (Ok(wanted), Some(reports)) if wanted == call => run_as_rank(reports.into(), body),
        (Ok(_), Some(_)) => {}
        _ if env::var_os("PMIX_RANK").is_some() => body(),
        _ => {
            if let Err(failure) = launch(ranks, &call) {
                panic!("{failure}");
            }
        }
    }
}

fn run_as_rank(reports: PathBuf, body: impl FnOnce()) -> ! {
    let rank = env::var("PMIX_RANK").unwrap_or_default();
    let (done, panicked) =
        (reports.join(format!("done-{rank}")), reports.join(format!("panic-{rank}")));
    let print_panic = panic::take_hook();
    // Unwinding would run destructors that call MPI_Finalize, and wait for ranks that wait for us.
    panic::set_hook(Box::new(move |panic| {
        _ = fs::write(&panicked, format!("rank {rank} {panic}"));
        print_panic(panic);
        process::exit(101);
    }));
    body();
    _ = io::stdout().flush();
    process::exit(if fs::write(done, "").is_ok() { 0 } else { 1 })
}

fn launch(ranks: usize, call: &str) -> Result<(), String> {
    let reports = Reports::create()
        .map_err(|error| format!("cannot create a temporary directory: {error}"))?;
    let program =
        env::current_exe().map_err(|error| format!("cannot find this program: {error}"))?;
    let mut mpirun = local_launcher(ranks, &reports.0);
    mpirun.env(CALL, call).env(REPORTS, &reports.0).arg(program);
    // The test harness names each test's thread after the test.
    let output = match thread::current().name() {
        None => {
            return Err(
                "call run_on_ranks from `main` or a #[test], not from a thread that they start"
                    .into(),
            );
        }
        Some("main") => mpirun
            .args(env::args_os().skip(1))
            .stdin(Stdio::inherit())
            .stdout(Stdio::inherit())
            .stderr(Stdio::inherit()),
        Some(test) => mpirun.args([
            test,
            "--exact",
            "--include-ignored",
            "--nocapture",
            "--quiet",
            "--test-threads=1",
        ]),
    }
    .output();
    let output = output.map_err(|error| {
        format!(
            "cannot start {}: {error}. Build again to restore it, or use another launcher.",
            mpirun.get_program().display()
        )
    })?;
    // Through the macros, so that the harness captures it like the test's own output.
    print!("{}", String::from_utf8_lossy(&output.stdout));
    eprint!("{}", String::from_utf8_lossy(&output.stderr));

    let panics: Vec<String> = (0..ranks).filter_map(|rank| reports.read("panic", rank)).collect();
    let unfinished = (0..ranks).find(|&rank| reports.read("done", rank).is_none());
    match unfinished {
        _ if !panics.is_empty() => Err(panics.join("\n")),
        _ if !output.status.success() => {
            Err(format!("the ranks failed: mpirun ended with {}", output.status))
        }
        Some(rank) => Err(format!("rank {rank} ended without reaching the end of the closure")),
        None => Ok(()),
    }
}

fn local_launcher(ranks: usize, scratch: &Path) -> Command {
    let mut mpirun = crate::mpirun();
    mpirun.args(["-n", &ranks.to_string(), "--oversubscribe", "--bind-to", "none"]);
    // Without its job number, the launcher does not see a batch system's other nodes.
    for allocation in ["SLURM_JOBID", "SLURM_JOB_ID", "PBS_JOBID", "PE_HOSTFILE"] {
        mpirun.env_remove(allocation);
    }
    // Launchers that share a session directory remove it under one another.
    mpirun.env("PRTE_MCA_prte_tmpdir_base", scratch);
    // Other tests may be running too, so a waiting rank must not hold its core.
    mpirun.env("OMPI_MCA_mpi_yield_when_idle", "1");
    mpirun
}

struct Reports(PathBuf);

impl Reports {
    fn create() -> io::Result<Self> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        loop {
            let dir = env::temp_dir().join(format!(
                "ranks-{}-{}",
                process::id(),
                NEXT.fetch_add(1, Ordering::Relaxed)
            ));
            match fs::DirBuilder::new().mode(0o700).create(&dir) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|()| Self(dir)),
            }
        }
    }

    fn read(&self, kind: &str, rank: usize) -> Option<String> {
        fs::read_to_string(self.0.join(format!("{kind}-{rank}"))).ok()
    }
}

impl Drop for Reports {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
