//! NVIDIA's NCCL, built from pinned source and linked into your program.
//!
//! The program starts on any machine. Without a GPU, creating a communicator fails, and
//! [`explain`] says why.

mod explain;
pub mod ffi;

pub use explain::explain;

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}

/// The linked library's major, minor and patch version.
pub fn version() -> (u32, u32, u32) {
    let mut code = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { ffi::ncclGetVersion(&mut code) };
    let code = code.unsigned_abs();
    (code / 10_000, code / 100 % 100, code % 100)
}
