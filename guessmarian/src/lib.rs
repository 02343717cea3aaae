//! Which builds of Marian a node can run, and which of them is best.

mod build;
mod level;
mod node;

pub use build::{Build, Kind};
pub use level::Level;
pub use node::{Gpu, Node};

/// The directory, beside the launchers, that holds one directory for each build.
pub const BUILDS: &str = "builds";

/// Each program, and the subcommand of `marian` that does the same. Its launcher's name starts with `guess`.
pub const PROGRAMS: [(&str, &str); 5] = [
    ("marian", ""),
    ("marian-decoder", "decode"),
    ("marian-scorer", "score"),
    ("marian-vocab", "vocab"),
    ("marian-conv", "convert"),
];

/// Set by the launcher when a build that has CUDA must use the CPU.
pub const NO_GPU: &str = "GUESSMARIAN_NO_GPU";
