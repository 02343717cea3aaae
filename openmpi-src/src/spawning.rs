//! Telling the library where `prte` is, which a program started alone needs before it can spawn.

use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering};

unsafe extern "C" {
    /// A function pointer, from the patch `spawn-finds-prte`.
    safe static hpc_src_find_prte: AtomicPtr<()>;
}

extern "C" fn find_prte() -> *const c_char {
    static PATH: LazyLock<CString> = LazyLock::new(|| {
        CString::new(crate::prefix().join("bin/prte").into_os_string().into_vec())
            .unwrap_or_default()
    });
    PATH.as_ptr()
}

/// A constructor may run while other threads do, in a library that is loaded late.
#[used]
#[unsafe(link_section = ".init_array")]
static REGISTER: extern "C" fn() = {
    extern "C" fn register() {
        hpc_src_find_prte.store(find_prte as *mut (), Ordering::Relaxed);
    }
    register
};
