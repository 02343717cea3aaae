//! The raw C API of `mpi.h`.

#![allow(missing_docs, non_camel_case_types, reason = "the MPI standard names and documents these")]

#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod generated {
    include!(env!("HPC_SRC_BINDINGS"));
}

pub use generated::*;
use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null_mut, without_provenance_mut};

// Macros that cast a number to a pointer, which bindgen skips.
pub const MPI_BOTTOM: *mut c_void = null_mut();
pub const MPI_IN_PLACE: *mut c_void = without_provenance_mut(1);
pub const MPI_UNWEIGHTED: *mut c_int = without_provenance_mut(2);
pub const MPI_WEIGHTS_EMPTY: *mut c_int = without_provenance_mut(3);
pub const MPI_ARGV_NULL: *mut *mut c_char = null_mut();
pub const MPI_ARGVS_NULL: *mut *mut *mut c_char = null_mut();
pub const MPI_ERRCODES_IGNORE: *mut c_int = null_mut();
pub const MPI_STATUS_IGNORE: *mut MPI_Status = null_mut();
pub const MPI_STATUSES_IGNORE: *mut MPI_Status = null_mut();

pub type MPI_Fint = c_int;

// Macros that rename a function.
pub use generated::{
    OMPI_C_MPI_COMM_DUP_FN as MPI_COMM_DUP_FN,
    OMPI_C_MPI_COMM_NULL_COPY_FN as MPI_COMM_NULL_COPY_FN,
    OMPI_C_MPI_COMM_NULL_DELETE_FN as MPI_COMM_NULL_DELETE_FN,
    OMPI_C_MPI_TYPE_DUP_FN as MPI_TYPE_DUP_FN,
    OMPI_C_MPI_TYPE_NULL_COPY_FN as MPI_TYPE_NULL_COPY_FN,
    OMPI_C_MPI_TYPE_NULL_DELETE_FN as MPI_TYPE_NULL_DELETE_FN,
    OMPI_C_MPI_WIN_DUP_FN as MPI_WIN_DUP_FN, OMPI_C_MPI_WIN_NULL_COPY_FN as MPI_WIN_NULL_COPY_FN,
    OMPI_C_MPI_WIN_NULL_DELETE_FN as MPI_WIN_NULL_DELETE_FN,
};
