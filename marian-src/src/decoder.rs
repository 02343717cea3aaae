//! `marian-decoder` as a child process: one line in, one line out.

use crate::Program;
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::num::NonZeroUsize;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, ExitStatus, Stdio};
use std::thread::{self, JoinHandle};

/// These would break the pairing of lines. [`Decoder`] sets them, also over a configuration file.
const RESERVED: [&str; 7] =
    ["-i", "--input", "-o", "--output", "--n-best", "--mini-batch", "--maxi-batch"];

/// How much of Marian's log is kept for an error. A stack trace follows its message.
const LOG_LINES: usize = 200;

/// A running `marian-decoder`, which holds its model between calls. Dropping it ends the process.
pub struct Decoder {
    child: Child,
    sentences: ChildStdin,
    translations: BufReader<ChildStdout>,
    log: Log,
    batch: usize,
}

enum Log {
    Reading(JoinHandle<String>),
    Ended(String),
}

/// Why there is no translation.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// Marian could not be started.
    Start(io::Error),
    /// This option is the decoder's own to set.
    ReservedOption(String),
    /// The sentence with this index has a line break. Nothing was sent.
    LineBreak(usize),
    /// Marian ended.
    Died {
        /// How it ended.
        status: ExitStatus,
        /// Its own error message, or else the end of its log.
        message: String,
    },
}

impl Decoder {
    /// Starts Marian with these arguments, such as `["--config", "decoder.yml"]`. It translates one
    /// sentence at a time. A model that fails to load shows as an error of the first translation.
    pub fn start(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Self, Error> {
        Self::start_batched(args, NonZeroUsize::MIN)
    }

    /// As [`Self::start`], but it translates `batch` sentences at a time, which is faster for many.
    /// Marian waits for a whole batch, so each call's last one is filled up with empty sentences.
    pub fn start_batched(
        args: impl IntoIterator<Item: AsRef<OsStr>>,
        batch: NonZeroUsize,
    ) -> Result<Self, Error> {
        // `--quiet` would silence the error message too, and only we read the log.
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        let args: Vec<OsString> = args.filter(|arg| arg != "--quiet").collect();
        let has = |option: &str| {
            args.iter().any(|arg| arg.to_string_lossy().split('=').next() == Some(option))
        };
        if let Some(option) = RESERVED.into_iter().find(|option| has(option)) {
            return Err(Error::ReservedOption(option.to_owned()));
        }
        let mut marian = Program::Decoder.command();
        marian.args(&args).args(["--input", "stdin", "--output", "stdout", "--n-best=false"]);
        marian.args(["--maxi-batch", "1", "--mini-batch", &batch.to_string()]);
        marian.args((!has("--quiet-translation")).then_some("--quiet-translation"));
        // Marian drops a sentence that is over the limit, and we would wait for it for ever.
        if !has("--max-length") {
            marian.args(["--max-length", "1000000000"]);
        } else if !has("--max-length-crop") {
            return Err(Error::ReservedOption("--max-length without --max-length-crop".to_owned()));
        }
        marian.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = marian.spawn().map_err(Error::Start)?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(sentences), Some(translations), Some(log)) = pipes else {
            unreachable!("all three streams are piped")
        };
        let log = Log::Reading(thread::spawn(|| last_words(log)));
        let translations = BufReader::new(translations);
        Ok(Self { child, sentences, translations, log, batch: batch.get() })
    }

    /// The translation of each sentence, in order. There may be any number of them.
    pub fn translate(
        &mut self,
        sentences: &[impl AsRef<str> + Sync],
    ) -> Result<Vec<String>, Error> {
        if let Some(index) = sentences.iter().position(|text| text.as_ref().contains('\n')) {
            return Err(Error::LineBreak(index));
        }
        let lines = sentences.len().next_multiple_of(self.batch);
        let Self { child, sentences: input, translations: output, .. } = self;
        // Marian stops reading when its output is full, so one thread writes while this one reads.
        let received = thread::scope(|scope| {
            scope.spawn(|| {
                let mut input = BufWriter::new(input);
                let padded = sentences.iter().map(AsRef::as_ref).chain(std::iter::repeat(""));
                padded.take(lines).try_for_each(|text| writeln!(input, "{text}"))?;
                input.flush()
            });
            let received: Vec<String> = whole_lines(output).take(lines).collect();
            if received.len() < lines {
                // It has closed its output. If it lives on, the writer must not wait for it.
                _ = child.kill();
            }
            received
        });
        if received.len() < lines {
            return Err(self.cause_of_death());
        }
        Ok(received.into_iter().take(sentences.len()).collect())
    }

    fn cause_of_death(&mut self) -> Error {
        let message = match std::mem::replace(&mut self.log, Log::Ended(String::new())) {
            Log::Reading(reader) => reader.join().unwrap_or_default(),
            Log::Ended(message) => message,
        };
        self.log = Log::Ended(message.clone());
        self.child.wait().map_or_else(Error::Start, |status| Error::Died { status, message })
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A line that the stream's end cut short is not one.
fn whole_lines(stream: &mut impl BufRead) -> impl Iterator<Item = String> {
    std::iter::from_fn(|| {
        let mut line = Vec::new();
        stream.read_until(b'\n', &mut line).ok()?;
        Some(String::from_utf8_lossy(line.strip_suffix(b"\n")?).into_owned())
    })
}

/// Drains the log, so that Marian never blocks on it, and returns its errors or its end.
fn last_words(log: ChildStderr) -> String {
    let mut tail = VecDeque::new();
    for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        if tail.len() == LOG_LINES {
            tail.pop_front();
        }
        tail.push_back(String::from_utf8_lossy(&line).into_owned());
    }
    let first = tail.iter().position(|line| line.contains("Error"));
    let from_there = tail.iter().skip(first.unwrap_or(tail.len().saturating_sub(10)));
    let message = from_there.take_while(|line| !line.contains("[CALL STACK]"));
    message.map(String::as_str).collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start(error) => {
                write!(f, "cannot run {}: {error}", Program::Decoder.path().display())
            }
            Self::ReservedOption(option) => {
                write!(
                    f,
                    "{option} cannot be given to a Decoder, which needs one line out for each line in"
                )
            }
            Self::LineBreak(index) => write!(f, "sentence {index} has a line break"),
            Self::Died { status, message } => {
                write!(f, "marian-decoder ended ({status}):\n{message}")
            }
        }
    }
}

impl std::error::Error for Error {}
