//! Parallel work, bounded by Cargo's job tokens and by this machine's memory.

use hpc_store::{Context, Result, files};
use jobserver::Client;
use std::collections::VecDeque;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Memory set aside for each running compiler.
const BYTES_PER_JOB: u64 = 512 << 20;

pub struct Jobs {
    tokens: Client,
    /// Lock files shared by all of this user's builds on this machine; a job holds one.
    memory_slots: Vec<PathBuf>,
    longest_millis: AtomicU64,
}

enum Event<T> {
    Token(std::io::Result<jobserver::Acquired>),
    Done(Option<jobserver::Acquired>, std::thread::Result<Result<Vec<T>>>),
}

/// Joins Cargo's jobserver. Must run before the process opens any file.
pub fn tokens() -> Result<Client> {
    // SAFETY: no file is open yet, so the descriptors that the environment names are Cargo's.
    if let Some(client) = unsafe { Client::from_env() } {
        return Ok(client);
    }
    own_tokens()
}

/// A jobserver of this process's own.
pub fn own_tokens() -> Result<Client> {
    Client::new(cargo_jobs().saturating_sub(1)).context("cannot create a jobserver")
}

fn cargo_jobs() -> usize {
    std::env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1)
}

impl Jobs {
    pub fn new(tokens: Client, private_dir: &Path) -> Self {
        let slots = (memory_limit() / BYTES_PER_JOB).clamp(1, 512);
        let memory_slots = (0..slots).map(|n| private_dir.join(format!("locks/job-{n}"))).collect();
        Self { tokens, memory_slots, longest_millis: AtomicU64::new(0) }
    }

    /// The seconds of the longest job since the last call: more cores cannot beat that.
    pub fn take_longest(&self) -> f64 {
        self.longest_millis.swap(0, Ordering::Relaxed) as f64 / 1000.0
    }

    /// How many jobs of this size may run, for a tool that cannot join the jobserver.
    pub fn fixed_count(&self, bytes_per_job: u64) -> usize {
        cargo_jobs().min((memory_limit() / bytes_per_job) as usize).max(1)
    }

    /// Lets a `make` share Cargo's jobs.
    pub fn share_with(&self, make: &mut Command) {
        self.tokens.configure_make(make);
    }

    /// Runs `work` on every task, in order as far as parallelism allows. A task may return further
    /// tasks. The first error stops the run.
    pub fn run<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<Vec<T>> + Sync,
    ) -> Result {
        let mut queue: VecDeque<T> = tasks.into_iter().collect();
        let (events, inbox) = mpsc::channel();
        let tokens = events.clone();
        let helper = self.tokens.clone().into_helper_thread(move |token| {
            _ = tokens.send(Event::Token(token));
        });
        let helper = helper.context("cannot join the jobserver")?;
        std::thread::scope(|scope| {
            let start = |task: T, token| {
                let (events, work) = (events.clone(), &work);
                scope.spawn(move || {
                    let job = || {
                        let (_slot, started) = (self.memory_slot()?, Instant::now());
                        let result = work(task);
                        self.longest_millis
                            .fetch_max(started.elapsed().as_millis() as u64, Ordering::Relaxed);
                        result
                    };
                    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job));
                    _ = events.send(Event::Done(token, outcome));
                });
            };
            // A build script owns one token without asking; `None` stands for it.
            let (mut own_token_free, mut running, mut requested) = (true, 0, false);
            loop {
                if own_token_free && let Some(task) = queue.pop_front() {
                    start(task, None);
                    (own_token_free, running) = (false, running + 1);
                }
                if running == 0 {
                    return Ok(());
                }
                if !queue.is_empty() && !requested {
                    helper.request_token();
                    requested = true;
                }
                match inbox.recv().context("a job was lost")? {
                    Event::Token(token) => {
                        requested = false;
                        if let Some(task) = queue.pop_front() {
                            start(task, Some(token.context("cannot get a job token")?));
                            running += 1;
                        }
                    }
                    Event::Done(token, outcome) => {
                        own_token_free |= token.is_none();
                        running -= 1;
                        let more =
                            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                        more.into_iter().for_each(|task| queue.push_front(task));
                    }
                }
            }
        })
    }

    /// [`Self::run`] for tasks that lead to no others.
    pub fn for_each<T: Sync>(&self, tasks: &[T], work: impl Fn(&T) -> Result + Sync) -> Result {
        self.run(0..tasks.len(), |index| work(&tasks[index]).map(|()| Vec::new()))
    }

    fn memory_slot(&self) -> Result<File> {
        loop {
            for path in &self.memory_slots {
                files::create_parent(path)?;
                let slot = File::create(path).cannot("create", path)?;
                if !matches!(slot.try_lock(), Err(TryLockError::WouldBlock)) {
                    return Ok(slot);
                }
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

/// The machine's memory, or the tightest limit of the control groups that hold this process.
fn memory_limit() -> u64 {
    let read = |path: &Path| files::read(path).unwrap_or_default();
    let meminfo = read(Path::new("/proc/meminfo"));
    let total_kib = meminfo.split_whitespace().nth(1).and_then(|kib| kib.parse::<u64>().ok());
    let groups = read(Path::new("/proc/self/cgroup"));
    let group_dirs = groups.lines().filter_map(|line| line.splitn(3, ':').nth(2));
    let limit_files = group_dirs.flat_map(|dir| Path::new(dir).ancestors()).flat_map(|dir| {
        let dir = dir.display();
        [
            format!("/sys/fs/cgroup{dir}/memory.max"),
            format!("/sys/fs/cgroup/memory{dir}/memory.limit_in_bytes"),
        ]
    });
    let limits = limit_files.filter_map(|file| read(Path::new(&file)).trim().parse().ok());
    limits.chain(total_kib.map(|kib| kib << 10)).min().unwrap_or(u64::MAX)
}
