//! Device memory, through the driver API.

use cuda_driver_sys::*;
use std::ffi::{c_int, c_void};

#[track_caller]
fn ok(result: CUresult) {
    assert_eq!(result, CUresult::CUDA_SUCCESS);
}

pub fn count() -> c_int {
    let mut count = 0;
    unsafe {
        ok(cuInit(0));
        ok(cuDeviceGetCount(&mut count));
    }
    count
}

/// Makes the device's primary context current, which is the one that NCCL's runtime then uses.
pub fn select(ordinal: c_int) {
    let (mut device, mut context) = (0, std::ptr::null_mut());
    unsafe {
        ok(cuDeviceGet(&mut device, ordinal));
        ok(cuDevicePrimaryCtxRetain(&mut context, device));
        ok(cuCtxSetCurrent(context));
    }
}

/// Floats on the current device. They are freed when the process ends.
pub struct Buffer {
    address: CUdeviceptr,
    length: usize,
}

impl Buffer {
    pub fn from(values: &[f32]) -> Self {
        let mut address = 0;
        unsafe {
            ok(cuMemAlloc_v2(&mut address, size_of_val(values)));
            ok(cuMemcpyHtoD_v2(address, values.as_ptr().cast(), size_of_val(values)));
            ok(cuCtxSynchronize());
        }
        Self { address, length: values.len() }
    }

    pub fn pointer(&self) -> *mut c_void {
        self.address as *mut c_void
    }

    /// The contents, once all queued work has finished.
    pub fn read(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.length];
        unsafe {
            ok(cuCtxSynchronize());
            ok(cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), self.address, size_of_val(&values[..])));
        }
        values
    }
}
