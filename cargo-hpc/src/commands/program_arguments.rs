//! Getting a program's arguments past mpirun, which would act on some, such as `:`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

/// Linux starts no program with a variable of 128 KiB.
const VARIABLE_BYTES: usize = 100_000;

/// Ends mpirun's command line with a program and its arguments. They travel in variables, to a
/// shell that becomes the program.
pub fn append(mpirun: &mut Command, command: &[OsString]) {
    if let [program] = command {
        mpirun.arg(program);
        return;
    }
    let quoted: Vec<u8> = command.iter().flat_map(|word| quote(word)).collect();
    let mut names = Vec::new();
    for piece in quoted.chunks(VARIABLE_BYTES) {
        let name = format!("HPC_SRC_COMMAND_{}", names.len());
        mpirun.env(&name, OsStr::from_bytes(piece)).args(["-x", &name]);
        names.push(name);
    }
    let script = format!(r#"eval "unset {}; exec ${}""#, names.join(" "), names.join("$"));
    mpirun.args(["/bin/sh", "-c", &script]);
}

fn quote(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<&[u8]> = word.as_bytes().split(|&byte| byte == b'\'').collect();
    [&b"'"[..], &pieces.join(&br"'\''"[..]), b"' "].concat()
}
