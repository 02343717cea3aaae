//! Telling a watching command what is being built. Cargo shows nothing until a build script ends.

use std::fs::OpenOptions;
use std::io::Write;

/// Names a file to which each build appends a line, `<library> <version>: <phase>`, as a phase starts.
pub const PROGRESS: &str = "HPC_SRC_PROGRESS";

pub fn report(library: &str, phase: &str) {
    // Not through `settings`: Cargo would then run every script again for each new watcher.
    let Some(path) = std::env::var_os(PROGRESS) else { return };
    if let Ok(mut file) = OpenOptions::new().append(true).open(path) {
        _ = file.write_all(format!("{library}: {phase}\n").as_bytes());
    }
}
