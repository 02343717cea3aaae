//! Running programs, and turning a failure into a short report.

use crate::error::{Context, Error, Result};
use crate::files;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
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
        let output = command.output().context(cannot_start(command))?;
        self.note(&format!("$ {}\n{}", render(command), all_text(&output)))?;
        Ok(output)
    }

    /// Runs `command`, which must succeed, and returns its standard output.
    pub fn run(&self, command: &mut Command) -> Result<String> {
        let output = self.attempt(command)?;
        succeeded(command, &output)
    }
}

/// The standard output of a short command that must succeed.
pub fn capture(command: &mut Command) -> Result<String> {
    let output = command.output().context(cannot_start(command))?;
    succeeded(command, &output)
}

pub fn capture_with_input(command: &mut Command, input: &str) -> Result<String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context(cannot_start(command))?;
    let written = child.stdin.take().map_or(Ok(()), |mut pipe| pipe.write_all(input.as_bytes()));
    let output = child.wait_with_output().context(render(command))?;
    let text = succeeded(command, &output)?;
    written.context(render(command)).map(|()| text)
}

pub fn succeeded(command: &Command, output: &Output) -> Result<String> {
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let program = files::name(Path::new(command.get_program()));
    let mut report = format!("`{program}` failed ({})", output.status);
    report += &format!("\n  command: {}", shorten(&render(command)));
    for line in first_error(&all_text(output)) {
        report += &format!("\n  | {}", shorten(line));
    }
    Err(Error::new(report))
}

pub fn all_text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", command.get_program().display())
}

fn render(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

fn shorten(line: &str) -> String {
    match line.char_indices().nth(240) {
        Some((end, _)) => format!("{} ...", &line[..end]),
        None => line.to_owned(),
    }
}

/// The lines around the first error, since later ones are usually its echoes; else the last lines.
fn first_error(output: &str) -> Vec<&str> {
    const SHOWN: usize = 10;
    const MARKS: [&str; 7] = [
        "error:",
        "error :",
        "undefined reference",
        "multiple definition",
        ": not found",
        "]: *** ",
        "make: *** ",
    ];
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let is_error = |line: &&str| MARKS.iter().any(|mark| line.to_lowercase().contains(mark));
    let start = match lines.iter().position(is_error) {
        Some(first) => first.saturating_sub(3),
        None => lines.len().saturating_sub(SHOWN),
    };
    lines.into_iter().skip(start).take(SHOWN).collect()
}

/// Advice for the causes that a build log shows plainly.
pub fn likely_fix(report: &str) -> &'static str {
    let mentions = |marks: &[&str]| marks.iter().any(|mark| report.contains(mark));
    if mentions(&["No space left", "quota exceeded", "File size limit"]) {
        "free some space, or point TMPDIR (scratch) or HPC_SRC_CACHE (results) at a larger disk"
    } else if mentions(&["Killed", "SIGKILL", "out of memory", "Cannot allocate memory"]) {
        "memory may have run out: build again with fewer jobs, such as `cargo build -j2`"
    } else if mentions(&["Permission denied"]) {
        "TMPDIR and HPC_SRC_CACHE must be writable, and not mounted noexec"
    } else if mentions(&["cannot start", ": not found"]) {
        "install the missing program, or put it on PATH"
    } else {
        "if CC, CFLAGS or a *_SRC_SOURCE or *_SRC_PREFIX variable is set, try without it"
    }
}
