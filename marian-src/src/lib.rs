//! Marian NMT, built from pinned source: its programs, and a decoder that stays running.
//!
//! ```no_run
//! let mut decoder = marian_src::Decoder::start(["--config", "decoder.yml"])?;
//! let translations = decoder.translate(&["Hello, world.", "Good night."])?;
//! # Ok::<(), marian_src::Error>(())
//! ```
//!
//! Marian has no C API, so this crate links nothing.

mod decoder;

pub use decoder::{Decoder, Error};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The install directory.
pub fn prefix() -> &'static Path {
    Path::new(env!("HPC_SRC_ROOT"))
}

/// One of Marian's programs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    /// `marian`, which trains.
    Marian,
    /// `marian-decoder`.
    Decoder,
    /// `marian-scorer`.
    Scorer,
    /// `marian-vocab`.
    Vocab,
    /// `marian-conv`.
    Conv,
}

impl Program {
    /// Where it is.
    pub fn path(self) -> PathBuf {
        prefix().join(match self {
            Self::Marian => "bin/marian",
            Self::Decoder => "bin/marian-decoder",
            Self::Scorer => "bin/marian-scorer",
            Self::Vocab => "bin/marian-vocab",
            Self::Conv => "bin/marian-conv",
        })
    }

    /// A command that runs it.
    pub fn command(self) -> Command {
        Command::new(self.path())
    }
}
