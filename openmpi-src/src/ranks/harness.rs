//! Whether this program is a test. No harness says so, and any thread may have any name.

use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::{env, slice};

pub fn is_main_thread() -> bool {
    // SAFETY: it has no arguments. Before version 2.30, glibc has no function for it.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) };
    u32::try_from(thread) == Ok(std::process::id())
}

/// True for unit, integration and documentation tests, with any harness or none.
pub fn is_test() -> bool {
    let program = env::current_exe().unwrap_or_default();
    let is_doctest = program.ends_with("rust_out");
    // Cargo runs tests and benchmarks from there, and links other programs one level up.
    let hash = program.to_str().and_then(|path| Some(path.rsplit_once('-')?.1)).unwrap_or_default();
    let is_in_deps = program.parent().is_some_and(|dir| dir.ends_with("deps"))
        && u64::from_str_radix(hash, 16).is_ok();
    is_doctest || (is_in_deps && !env::args_os().any(|word| word == "--bench")) || is_linked()
}

/// Whether this program has the words of the summary that libtest and its imitators print.
pub fn is_linked() -> bool {
    // Backwards, so that these are not what is found.
    [" :tluser tset", "tuo deretlif "]
        .map(|words| black_box(words).bytes().rev().collect::<Vec<u8>>())
        .iter()
        .all(|words| constants().iter().any(|segment| contains(segment, words)))
}

/// The program's read-only segments.
fn constants() -> Vec<&'static [u8]> {
    unsafe extern "C" fn collect(
        object: *mut libc::dl_phdr_info,
        _: usize,
        segments: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes mapped memory, and `segments` is the vector below.
        unsafe {
            let (object, segments) = (&*object, &mut *segments.cast::<Vec<&[u8]>>());
            for header in slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) {
                let access = header.p_flags & (libc::PF_R | libc::PF_W);
                if header.p_type == libc::PT_LOAD && access == libc::PF_R {
                    let start = object.dlpi_addr.wrapping_add(header.p_vaddr) as *const u8;
                    segments.push(slice::from_raw_parts(start, header.p_filesz as usize));
                }
            }
        }
        // The first object is the program.
        1
    }
    let mut segments = Vec::new();
    // SAFETY: `collect` expects this argument.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut segments).cast()) };
    segments
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    // SAFETY: both are live slices. Rust's own search would be slow in a debug build.
    !unsafe { libc::memmem(bytes.as_ptr().cast(), bytes.len(), part.as_ptr().cast(), part.len()) }
        .is_null()
}
