//! Running programs, and turning a failure into a short report.

use crate::{Context, Error, Result, files};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// The standard output of a short command that must succeed.
pub fn capture(command: &mut Command) -> Result<String> {
    let output = output(command)?;
    succeeded(command, &output)
}

/// As [`capture`], with `input` as its standard input.
pub fn capture_with_input(command: &mut Command, input: &str) -> Result<String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context(cannot_start(command))?;
    let written = child.stdin.take().map_or(Ok(()), |mut pipe| pipe.write_all(input.as_bytes()));
    let output = child.wait_with_output().context(render(command))?;
    let text = succeeded(command, &output)?;
    written.context(render(command)).map(|()| text)
}

/// The standard output of a finished command, or a short report of its failure.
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

/// All that a command printed.
pub fn all_text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}

/// Runs `command` to its end, whether or not it succeeds.
pub fn output(command: &mut Command) -> Result<Output> {
    command.output().context(cannot_start(command))
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", command.get_program().display())
}

/// A command as people read it.
pub fn render(command: &Command) -> String {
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
    const MARKS: [&str; 8] = [
        "cmake error",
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
