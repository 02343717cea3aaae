//! The CUDA toolkit, found once for every crate: the host's, or else NVIDIA's wheels.
//!
//! Whatever its own layout, the prefix has `bin/nvcc`, `include`, `lib` and `lib64`, and link stubs of
//! the driver's libraries in `lib/stubs`. It links nothing.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
