//! What `cargo hpc` shares with this repository's `cargo xtask`.

pub mod bundle;
pub mod cargo;
pub mod cargo_config;
pub mod own_dir;
mod progress;
pub mod variables;

/// Prints a line in the manner of Cargo's own.
pub fn status(verb: &str, what: impl std::fmt::Display) {
    eprintln!("{verb:>12} {what}");
}
