//! The record of one library's build, and advice when it fails.

use hpc_store::process::{self, all_text, render, succeeded};
use hpc_store::{Context, Result, files};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::{Mutex, PoisonError};

/// The full record of one library's build.
pub struct Log {
    pub path: PathBuf,
    file: Mutex<File>,
}

impl Log {
    pub fn create(path: PathBuf) -> Result<Self> {
        files::create_parent(&path)?;
        let file = Mutex::new(File::create(&path).cannot("create", &path)?);
        Ok(Self { path, file })
    }

    pub fn note(&self, text: &str) -> Result {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        writeln!(file, "{}", text.trim_end()).cannot("write", &self.path)
    }

    /// Runs `command` and records it, whether or not it succeeds.
    pub fn attempt(&self, command: &mut Command) -> Result<Output> {
        let output = process::output(command)?;
        self.note(&format!("$ {}\n{}", render(command), all_text(&output)))?;
        Ok(output)
    }

    /// Runs `command`, which must succeed, and returns its standard output.
    pub fn run(&self, command: &mut Command) -> Result<String> {
        let output = self.attempt(command)?;
        succeeded(command, &output)
    }
}

/// Advice for the causes that a build log shows plainly.
pub fn likely_fix(report: &str) -> &'static str {
    let mentions = |marks: &[&str]| marks.iter().any(|mark| report.contains(mark));
    if mentions(&["No space left", "quota exceeded", "File size limit"]) {
        "free some space, or point TMPDIR (scratch) or HPC_SRC_CACHE (results) at a larger disk"
    } else if mentions(&["Killed", "SIGKILL", "out of memory", "Cannot allocate memory"]) {
        "memory may have run out: build again with fewer jobs, such as `cargo build -j2`"
    } else if mentions(&["Permission denied", "failed to map segment"]) {
        "TMPDIR and HPC_SRC_CACHE must be writable, and not mounted noexec"
    } else if mentions(&["cannot start", ": not found"]) {
        "install the missing program, or put it on PATH"
    } else {
        "if CC, CFLAGS or a *_SRC_SOURCE or *_SRC_PREFIX variable is set, try without it"
    }
}
