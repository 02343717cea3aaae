//! The part of a process that was started to run a closure.

use super::Call;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, io, panic, process, thread};

/// The number and the site of the call that the job was started for.
const CALL: &str = "HPC_SRC_RANK_CALL";
/// The program that made the call.
const PROGRAM: &str = "HPC_SRC_RANK_PROGRAM";
/// The directory in which a rank leaves a file when it panics or finishes.
const REPORTS: &str = "HPC_SRC_RANK_REPORTS";
/// The id of the rank's process and the name of its job. Its children inherit all of these.
const PROCESS: &str = "HPC_SRC_RANK_PROCESS";

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

pub struct Rank {
    wanted: Call,
    reports: PathBuf,
    /// Ranks that the closure started with `MPI_Comm_spawn` run it too, but are not counted.
    is_spawned: bool,
}

/// Tells the ranks of this launcher what to run and where to report. Returns a line that the shell
/// which becomes a rank must run.
pub fn instruct(launcher: &mut Command, call: &Call, program: &Path, reports: &Path) -> String {
    launcher.env(CALL, format!("{} {}", call.number, call.site));
    launcher.env(PROGRAM, program).env(REPORTS, reports).env_remove(PROCESS);
    format!("export {PROCESS}=\"$$ $PMIX_NAMESPACE\"\n")
}

pub fn is_running_its_closure() -> bool {
    IS_RUNNING.load(Ordering::Relaxed)
}

/// Whether the launcher's variables here are those of a rank that started this process.
pub fn is_ancestor() -> bool {
    process_of_this_job().is_some_and(|rank| rank != process::id())
}

fn process_of_this_job() -> Option<u32> {
    let value = env::var(PROCESS).ok()?;
    let (process, job) = value.split_once(' ')?;
    // The program may have removed the launcher's variables.
    env::var("PMIX_NAMESPACE").ok().is_none_or(|ours| ours == job).then(|| process.parse().ok())?
}

impl Rank {
    pub fn of_this_process() -> Option<Self> {
        let (call, reports) = (env::var(CALL).ok()?, PathBuf::from(env::var_os(REPORTS)?));
        let (number, site) = call.split_once(' ')?;
        let wanted = Call { number: number.parse().ok()?, site: site.into() };
        let process = process_of_this_job();
        let is_rank = match process {
            Some(process) => process == process::id(),
            None => reports.exists() && env::current_exe().ok()? == env::var_os(PROGRAM)?,
        };
        is_rank.then_some(Self { wanted, reports, is_spawned: process.is_none() })
    }

    /// Runs the closure and exits, unless this is an earlier call than the wanted one.
    pub fn reach(self, call: &Call, body: impl FnOnce()) {
        if call.number != self.wanted.number {
            return;
        }
        let number = env::var("PMIX_RANK").unwrap_or_default();
        let name = format!("{}rank {number}", if self.is_spawned { "spawned " } else { "" });
        let done = self.reports.join(format!("done {name}"));
        exit_on_panic(self.reports.join(format!("panic {name}")), name);
        assert!(
            self.is_spawned || call.site == self.wanted.site,
            "this rank was started for {}, but reached {}",
            self.wanted.site,
            call.site
        );
        exit_without(self.reports);
        IS_RUNNING.store(true, Ordering::Relaxed);
        body();
        _ = io::stdout().flush();
        process::exit(if fs::write(done, "").is_ok() { 0 } else { 1 })
    }
}

/// The messages of the ranks that panicked, in order.
pub fn panics(reports: &Path) -> Vec<String> {
    let files = fs::read_dir(reports).into_iter().flatten().flatten();
    let mut names: Vec<String> = files.flat_map(|file| file.file_name().into_string()).collect();
    names.retain(|name| name.starts_with("panic "));
    names.sort_by_key(|name| (name.len(), name.clone()));
    names.iter().flat_map(|name| fs::read_to_string(reports.join(name))).collect()
}

pub fn has_finished(reports: &Path, rank: usize) -> bool {
    reports.join(format!("done rank {rank}")).exists()
}

/// Unwinding would run destructors that call MPI_Finalize, and wait for ranks that wait for us.
fn exit_on_panic(report: PathBuf, name: String) {
    let print_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        _ = fs::write(&report, format!("{name} {panic}"));
        print_panic(panic);
        process::exit(101);
    }));
}

/// A launcher that is killed outright cannot end its ranks, but the directory is then removed.
fn exit_without(reports: PathBuf) {
    thread::spawn(move || {
        while !matches!(reports.try_exists(), Ok(false)) {
            thread::sleep(Duration::from_millis(200));
        }
        // SAFETY: it only exits.
        unsafe { libc::_exit(1) }
    });
}
