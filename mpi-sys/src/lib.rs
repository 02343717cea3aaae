//! Stands in for rsmpi's `mpi-sys`, so that the unmodified `mpi` crate runs on `openmpi-src`.
//!
//! ```toml
//! [patch.crates-io]
//! mpi-sys = { git = "…" }
//! ```
//!
//! It also keeps two habits of Rust from harming a job. An empty `Vec<u8>` is not taken for
//! `MPI_IN_PLACE`, whose address it has, and a rank that panics does not wait for ever in the MPI
//! calls of its destructors.

#![allow(missing_docs, non_snake_case, reason = "each RSMPI_X is the MPI standard's MPI_X")]

mod in_place;
mod unwinding;
mod wrappers;

pub use in_place::MPI_IN_PLACE;
pub use openmpi_src::ffi::{
    MPI_Comm_c2f as RSMPI_Comm_c2f, MPI_Comm_f2c as RSMPI_Comm_f2c,
    MPI_Errhandler_c2f as RSMPI_Errhandler_c2f, MPI_Errhandler_f2c as RSMPI_Errhandler_f2c,
    MPI_File_c2f as RSMPI_File_c2f, MPI_File_f2c as RSMPI_File_f2c, MPI_Fint as RSMPI_Fint,
    MPI_Group_c2f as RSMPI_Group_c2f, MPI_Group_f2c as RSMPI_Group_f2c,
    MPI_Info_c2f as RSMPI_Info_c2f, MPI_Info_f2c as RSMPI_Info_f2c,
    MPI_Message_c2f as RSMPI_Message_c2f, MPI_Message_f2c as RSMPI_Message_f2c,
    MPI_Op_c2f as RSMPI_Op_c2f, MPI_Op_f2c as RSMPI_Op_f2c, MPI_Request_c2f as RSMPI_Request_c2f,
    MPI_Request_f2c as RSMPI_Request_f2c, MPI_Type_c2f as RSMPI_Type_c2f,
    MPI_Type_f2c as RSMPI_Type_f2c, MPI_Win_c2f as RSMPI_Win_c2f, MPI_Win_f2c as RSMPI_Win_f2c,
    MPI_Wtick as RSMPI_Wtick, MPI_Wtime as RSMPI_Wtime,
};
use std::ffi::c_int;
pub use unwinding::{MPI_Finalize, MPI_Finalized};
pub use wrappers::*;

/// Callers read these in `unsafe` blocks, as the C globals that they are in rsmpi's own crate.
/// Rust constants would make each such block a warning, so define symbols and declare them foreign.
macro_rules! globals {
    ($($type:ty: $($name:ident = $value:ident),+;)*) => {$($(
        unsafe extern "C" {
            pub static $name: $type;
        }
        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            static mut VALUE: $type = $value as $type;
        };
    )+)*};
}

globals! {
    MPI_Datatype:
        RSMPI_C_BOOL = MPI_C_BOOL, RSMPI_FLOAT = MPI_FLOAT, RSMPI_DOUBLE = MPI_DOUBLE,
        RSMPI_INT8_T = MPI_INT8_T, RSMPI_INT16_T = MPI_INT16_T, RSMPI_INT32_T = MPI_INT32_T,
        RSMPI_INT64_T = MPI_INT64_T, RSMPI_UINT8_T = MPI_UINT8_T,
        RSMPI_UINT16_T = MPI_UINT16_T, RSMPI_UINT32_T = MPI_UINT32_T,
        RSMPI_UINT64_T = MPI_UINT64_T, RSMPI_FLOAT_COMPLEX = MPI_C_FLOAT_COMPLEX,
        RSMPI_DOUBLE_COMPLEX = MPI_C_DOUBLE_COMPLEX,
        RSMPI_DATATYPE_NULL = MPI_DATATYPE_NULL;
    MPI_Comm:
        RSMPI_COMM_WORLD = MPI_COMM_WORLD, RSMPI_COMM_NULL = MPI_COMM_NULL,
        RSMPI_COMM_SELF = MPI_COMM_SELF;
    MPI_Group:
        RSMPI_GROUP_EMPTY = MPI_GROUP_EMPTY, RSMPI_GROUP_NULL = MPI_GROUP_NULL;
    MPI_Message:
        RSMPI_MESSAGE_NULL = MPI_MESSAGE_NULL, RSMPI_MESSAGE_NO_PROC = MPI_MESSAGE_NO_PROC;
    MPI_Request:
        RSMPI_REQUEST_NULL = MPI_REQUEST_NULL;
    *mut MPI_Status:
        RSMPI_STATUS_IGNORE = MPI_STATUS_IGNORE,
        RSMPI_STATUSES_IGNORE = MPI_STATUSES_IGNORE;
    MPI_Op:
        RSMPI_MAX = MPI_MAX, RSMPI_MIN = MPI_MIN, RSMPI_SUM = MPI_SUM, RSMPI_PROD = MPI_PROD,
        RSMPI_LAND = MPI_LAND, RSMPI_BAND = MPI_BAND, RSMPI_LOR = MPI_LOR, RSMPI_BOR = MPI_BOR,
        RSMPI_LXOR = MPI_LXOR, RSMPI_BXOR = MPI_BXOR;
    MPI_Errhandler:
        RSMPI_ERRORS_ARE_FATAL = MPI_ERRORS_ARE_FATAL,
        RSMPI_ERRORS_RETURN = MPI_ERRORS_RETURN;
    MPI_File:
        RSMPI_FILE_NULL = MPI_FILE_NULL;
    MPI_Info:
        RSMPI_INFO_NULL = MPI_INFO_NULL;
    MPI_Win:
        RSMPI_WIN_NULL = MPI_WIN_NULL;
    c_int:
        RSMPI_COMM_TYPE_SHARED = MPI_COMM_TYPE_SHARED, RSMPI_UNDEFINED = MPI_UNDEFINED,
        RSMPI_PROC_NULL = MPI_PROC_NULL, RSMPI_ANY_SOURCE = MPI_ANY_SOURCE,
        RSMPI_ANY_TAG = MPI_ANY_TAG, RSMPI_IDENT = MPI_IDENT, RSMPI_CONGRUENT = MPI_CONGRUENT,
        RSMPI_SIMILAR = MPI_SIMILAR, RSMPI_UNEQUAL = MPI_UNEQUAL,
        RSMPI_THREAD_SINGLE = MPI_THREAD_SINGLE,
        RSMPI_THREAD_FUNNELED = MPI_THREAD_FUNNELED,
        RSMPI_THREAD_SERIALIZED = MPI_THREAD_SERIALIZED,
        RSMPI_THREAD_MULTIPLE = MPI_THREAD_MULTIPLE, RSMPI_GRAPH = MPI_GRAPH,
        RSMPI_CART = MPI_CART, RSMPI_DIST_GRAPH = MPI_DIST_GRAPH,
        RSMPI_MAX_LIBRARY_VERSION_STRING = MPI_MAX_LIBRARY_VERSION_STRING,
        RSMPI_MAX_PROCESSOR_NAME = MPI_MAX_PROCESSOR_NAME;
}

/// # Safety
/// Always safe; it is `unsafe` only to match rsmpi's foreign function.
pub unsafe extern "C" fn RSMPI_UNWEIGHTED() -> *mut c_int {
    MPI_UNWEIGHTED
}
