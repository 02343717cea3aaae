//! What hpc-src's crates and commands know about the machine that they run on.

pub mod gpu;
pub mod launch;
