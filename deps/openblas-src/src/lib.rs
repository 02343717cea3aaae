//! OpenBLAS with LAPACK, as `lib/libopenblas.so` and `include/cblas.h`. It picks its kernels at run time.

/// The install directory.
pub fn prefix() -> &'static std::path::Path {
    std::path::Path::new(env!("HPC_SRC_ROOT"))
}
