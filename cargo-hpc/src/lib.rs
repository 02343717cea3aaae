//! What `cargo hpc` shares with this repository's `cargo xtask`.

pub mod bundle;
pub mod cargo;
pub mod gpu;
pub mod own_dir;
mod progress;
pub mod variables;
