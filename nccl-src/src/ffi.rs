//! The raw C API of `nccl.h`.

#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod generated {
    include!(env!("HPC_SRC_BINDINGS"));
}

pub use generated::*;
