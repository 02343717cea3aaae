//! The CUDA toolchain: finding a toolkit, and choosing the GPUs to compile for.

mod targets;
mod toolkit;

pub use targets::Target;
pub use toolkit::{Installed, Nvcc};
