//! Each library under Open MPI can be called by itself.

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void};
use std::ptr::{null, null_mut};
use {
    hwloc_src as _, libevent_src as _, libnl_src as _, numactl_src as _, pmix_src as _,
    zlib_src as _,
};

unsafe extern "C" {
    fn crc32(crc: c_ulong, bytes: *const u8, length: c_uint) -> c_ulong;
    fn event_get_version() -> *const c_char;
    fn hwloc_get_api_version() -> c_uint;
    fn nl_geterror(error: c_int) -> *const c_char;
    fn rtnl_link_alloc() -> *mut c_void;
    fn numa_pagesize() -> c_int;
    fn getpagesize() -> c_int;
    fn PMIx_Get_version() -> *const c_char;
}

fn text(pointer: *const c_char) -> &'static str {
    unsafe { CStr::from_ptr(pointer) }.to_str().unwrap()
}

#[test]
fn the_small_libraries_answer() {
    unsafe {
        assert_eq!(crc32(0, b"123456789".as_ptr(), 9), 0xcbf4_3926);
        assert_eq!(text(event_get_version()), "2.1.13-stable");
        assert_eq!(hwloc_get_api_version() >> 16, 2);
        assert_eq!(text(nl_geterror(0)), "Success");
        assert!(!rtnl_link_alloc().is_null());
        assert_eq!(numa_pagesize(), getpagesize());
        assert!(text(PMIx_Get_version()).contains("5.0.5"));
    }
}

#[test]
fn ucx_makes_a_worker() {
    use ucx_src::ffi::*;
    unsafe {
        let params = ucp_params_t {
            field_mask: UCP_PARAM_FIELD_FEATURES.into(),
            features: UCP_FEATURE_TAG.into(),
            ..std::mem::zeroed()
        };
        let (mut context, mut worker) = (null_mut(), null_mut());
        assert_eq!(ucp_init(&params, null(), &mut context), UCS_OK);
        assert_eq!(ucp_worker_create(context, &std::mem::zeroed(), &mut worker), UCS_OK);
        ucp_worker_destroy(worker);
        ucp_cleanup(context);
    }
}

#[test]
fn a_static_program_carries_every_verbs_provider() {
    use rdma_core_src::ffi::*;
    assert_eq!(text(unsafe { ibv_wc_status_str(IBV_WC_SUCCESS) }), "success");
    let symbols = hpc_src_tests::succeeds(
        std::process::Command::new("nm").arg(std::env::current_exe().unwrap()),
    );
    for driver in std::fs::read_dir(rdma_core_src::prefix().join("etc/libibverbs.d")).unwrap() {
        let name = driver.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned();
        assert!(symbols.contains(&format!(" {name}_register_driver")), "{name} is not linked");
    }
}

#[test]
#[ignore = "needs Debian's archives; `cargo xtask ci` runs it"]
fn the_audit_has_seen_todays_patches() {
    let libmpi = openmpi_src::prefix().join("lib").canonicalize().unwrap().with_file_name("");
    let prrte = openmpi_src::prefix().join("bin/prte").canonicalize().unwrap().with_file_name("..");
    for prefix in [&libmpi, &prrte, pmix_src::prefix(), ucx_src::prefix(), rdma_core_src::prefix()]
    {
        let manifest = std::fs::read_to_string(prefix.join(".hpc-src/manifest.toml")).unwrap();
        assert!(
            manifest.contains("merged = true"),
            "{} was compiled file by file: run `cargo xtask audit --merging`",
            prefix.display()
        );
    }
}
