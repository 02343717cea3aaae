//! Every program in `c`, linked as a Rust program links MPI. It runs the one it is named after.

#![no_main]

use openmpi_src as _;
use std::ffi::{CStr, c_char, c_int};

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char) -> c_int;

#[allow(unused_macros, reason = "the table is empty under DOCS_RS")]
macro_rules! case {
    ($name:literal, $symbol:ident) => {{
        unsafe extern "C" {
            fn $symbol(argc: c_int, argv: *mut *mut c_char) -> c_int;
        }
        ($name, $symbol)
    }};
}

const CASES: &[(&str, Main)] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

#[unsafe(no_mangle)]
unsafe extern "C" fn main(argc: c_int, argv: *mut *mut c_char) -> c_int {
    let path = unsafe { CStr::from_ptr(*argv) }.to_string_lossy();
    let named = CASES.iter().find(|(name, _)| path.rsplit('/').next() == Some(name));
    let (_, main) = named.expect("start this program through a link that has a case's name");
    unsafe { main(argc, argv) }
}
