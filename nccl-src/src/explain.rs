//! Saying what is behind an NCCL error.

use crate::ffi;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// A message for the result of an NCCL call: NCCL's own words, its last warning, and what is wrong
/// with this machine's GPU set-up, which NCCL reports only as "unhandled cuda error".
pub fn explain(result: ffi::ncclResult_t) -> String {
    // SAFETY: NCCL returns strings of its own that end in NUL, and takes null for "no communicator".
    let (summary, warning) = unsafe {
        (
            CStr::from_ptr(ffi::ncclGetErrorString(result)),
            CStr::from_ptr(ffi::ncclGetLastError(std::ptr::null_mut())),
        )
    };
    let (summary, warning) = (summary.to_string_lossy(), warning.to_string_lossy());
    let may_be_the_machine = matches!(result, ffi::ncclUnhandledCudaError | ffi::ncclSystemError);
    match may_be_the_machine.then(machine_fault).flatten() {
        Some(fault) => format!("{fault} (NCCL says: {summary})"),
        None if result == ffi::ncclSuccess || warning.is_empty() => summary.into_owned(),
        None => format!("{summary}: {}", warning.trim()),
    }
}

fn machine_fault() -> Option<String> {
    const RTLD_NOW: c_int = 2;
    const STUB_LIBRARY: c_int = 34;
    const NO_DEVICE: c_int = 100;
    // SAFETY: the names end in NUL, and `cuInit` has had this signature in every driver.
    let initialised = unsafe {
        let driver = dlopen(c"libcuda.so.1".as_ptr(), RTLD_NOW);
        if driver.is_null() {
            return Some(
                "this machine has no NVIDIA driver: libcuda.so.1 was not found".to_owned(),
            );
        }
        let init = std::mem::transmute::<*mut c_void, Option<extern "C" fn(c_uint) -> c_int>>(
            dlsym(driver, c"cuInit".as_ptr()),
        );
        init?(0)
    };
    match initialised {
        0 => None,
        STUB_LIBRARY => Some("the loader found a link stub in place of the NVIDIA driver: take `stubs` out of LD_LIBRARY_PATH".to_owned()),
        NO_DEVICE => Some("the NVIDIA driver sees no GPU: check CUDA_VISIBLE_DEVICES and the job's allocation".to_owned()),
        code => Some(format!("the NVIDIA driver does not start: cuInit gives error {code}")),
    }
}
