//! Showing which library is in which phase, while Cargo itself shows nothing.

use anyhow::Result;
use std::io::{IsTerminal, Read, stderr};
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(200);

/// Calls `run` on `cargo`, and prints each line that its build scripts report.
pub fn while_running<T>(
    cargo: &mut Command,
    run: impl FnOnce(&mut Command) -> Result<T>,
) -> Result<T> {
    // It has no name, so Ctrl-C leaves nothing behind; the scripts reach it through our descriptor.
    let mut reports = tempfile::tempfile()?;
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(&reports);
    cargo.env(hpc_build::PROGRESS, format!("/proc/{}/fd/{descriptor}", std::process::id()));
    let (running, ended) = mpsc::channel::<()>();
    let (start, mut last) = (Instant::now(), String::new());
    // On a terminal, Cargo's progress bar is on the line that we are about to write.
    let clear = if stderr().is_terminal() { "\r\x1b[K" } else { "" };
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut is_running = true;
            while is_running {
                is_running = ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout);
                let mut text = String::new();
                _ = reports.read_to_string(&mut text);
                for line in text.lines() {
                    if line != last {
                        eprintln!("{clear}{:>10} s {line}", start.elapsed().as_secs());
                        last = line.to_owned();
                    }
                }
            }
        });
        let result = run(cargo);
        drop(running);
        result
    })
}
