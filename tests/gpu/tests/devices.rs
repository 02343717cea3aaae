//! Tests that need a GPU, or its absence. Those that cannot run here show as ignored.

use hpc_src_tests::{assert_mentions, succeeds};
use libloading::Library;
use libtest_mimic::{Arguments, Trial};
use nccl_src::ffi::*;
use std::process::Command;

/// `None` without a driver.
fn has_gpu() -> Option<bool> {
    let driver = unsafe { Library::new("libcuda.so.1") }.ok()?;
    let has_gpu = unsafe { driver.get::<extern "C" fn(u32) -> i32>(b"cuInit") }.ok()?(0) == 0;
    std::mem::forget(driver);
    Some(has_gpu)
}

fn a_missing_driver_is_explained() {
    let (mut id, mut comm) = (unsafe { std::mem::zeroed() }, std::ptr::null_mut());
    assert_eq!(unsafe { ncclGetUniqueId(&mut id) }, ncclSuccess);
    assert!(id.internal.iter().any(|byte| *byte != 0));
    let result = unsafe { ncclCommInitRank(&mut comm, 1, id, 0) };
    assert_eq!(result, ncclUnhandledCudaError);
    assert_mentions(&nccl_src::explain(result), &["no NVIDIA driver"]);
}

fn main() {
    // SAFETY: no other thread has started.
    unsafe { std::env::set_var("NCCL_SOCKET_IFNAME", "lo") };
    let mut arguments = Arguments::from_args();
    let (gpu, subset) =
        (has_gpu(), option_env!("NCCL_SRC_KERNELS").is_some_and(|subset| !subset.is_empty()));
    let on_gpu = |name: &str, check: &'static str, possible: bool| {
        let run =
            move || Ok(_ = succeeds(Command::new(env!("CARGO_BIN_EXE_gpu-checks")).arg(check)));
        Trial::test(name, run).with_ignored_flag(gpu != Some(true) || !possible)
    };
    let without_driver = || {
        a_missing_driver_is_explained();
        Ok(())
    };
    let mut trials = vec![
        on_gpu("nccl_collectives_are_right_on_device_memory", "nccl", true),
        on_gpu("a_call_outside_the_kernel_subset_is_an_error", "missing-kernel", subset),
        on_gpu("cuda_aware_mpi_moves_device_memory", "mpi", cfg!(feature = "cuda")),
        Trial::test("a_missing_driver_is_explained", without_driver)
            .with_ignored_flag(gpu.is_some()),
    ];
    // Here "ignored" means "impossible on this machine", which no flag can change.
    trials.retain(|trial| !arguments.ignored || arguments.list && trial.has_ignored_flag());
    arguments.include_ignored = false;
    libtest_mimic::run(&arguments, trials).exit();
}
