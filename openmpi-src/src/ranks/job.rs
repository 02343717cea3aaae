//! The caller's part: starting the ranks, and judging how they ended.

use super::scratch::Scratch;
use super::{Call, Origin, rank, variables};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs, iter};

pub fn run(ranks: usize, call: &Call, origin: &Origin) -> Result<(), String> {
    let scratch = Scratch::create()
        .map_err(|error| format!("cannot create a temporary directory: {error}"))?;
    let dir = scratch.path();
    let program =
        env::current_exe().map_err(|error| format!("cannot find this program: {error}"))?;
    let mut mpirun = local_launcher(ranks, dir);

    // mpirun would act on some of a program's arguments, such as `:` and `--mca`.
    let mut script = rank::instruct(&mut mpirun, call, &program, dir).into_bytes();
    script.extend(exec_line(iter::once(program.into()).chain(origin.arguments())));
    fs::write(dir.join("start"), script)
        .map_err(|error| format!("cannot write in {}: {error}", dir.display()))?;
    mpirun.arg("/bin/sh").arg(dir.join("start"));

    if let Origin::Test(_) = origin {
        mpirun.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    }
    let output = scratch.spawn(&mut mpirun).and_then(Child::wait_with_output).map_err(|error| {
        format!(
            "cannot start {}: {error}. Build again to restore it, or use another launcher.",
            mpirun.get_program().display()
        )
    })?;
    // Through the macros, so that the harness captures it like the test's own output.
    print!("{}", String::from_utf8_lossy(&output.stdout));
    eprint!("{}", String::from_utf8_lossy(&output.stderr));

    let panics = rank::panics(dir);
    match (0..ranks).find(|&rank| !rank::has_finished(dir, rank)) {
        _ if !panics.is_empty() => Err(panics.join("\n")),
        _ if !output.status.success() => {
            Err(format!("the ranks failed: mpirun ended with {}", output.status))
        }
        Some(rank) => Err(format!("rank {rank} ended without reaching the end of the closure")),
        None => Ok(()),
    }
}

fn local_launcher(ranks: usize, scratch: &Path) -> Command {
    let mut mpirun = crate::mpirun();
    mpirun.args(["-n", &ranks.to_string(), "--host", &format!("localhost:{ranks}")]);
    mpirun.args(["--oversubscribe", "--bind-to", "none"]);
    variables::hide_outer_job(&mut mpirun);
    // Launchers that share a session directory remove it under one another.
    mpirun.env("PRTE_MCA_prte_tmpdir_base", scratch);
    // Other tests may be running too, so a waiting rank must not hold its core.
    mpirun.env("OMPI_MCA_mpi_yield_when_idle", "1");
    mpirun
}

/// The line with which a shell becomes this command.
fn exec_line(words: impl Iterator<Item = OsString>) -> Vec<u8> {
    let mut line = b"exec".to_vec();
    for word in words {
        let pieces: Vec<&[u8]> = word.as_bytes().split(|&byte| byte == b'\'').collect();
        line.extend([b" '", &pieces.join(&br"'\''"[..])[..], b"'"].concat());
    }
    line
}
