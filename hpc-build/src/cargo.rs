//! What the build script tells Cargo.
//!
//! Lines are held back until the build has succeeded, because Cargo repeats a failed script's
//! whole output and they would bury the error.

use std::fmt::Display;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

fn pending() -> MutexGuard<'static, Vec<String>> {
    static PENDING: Mutex<Vec<String>> = Mutex::new(Vec::new());
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn emit(key: &str, value: impl Display) {
    let line = format!("cargo::{key}={value}").replace('\n', " ");
    let mut lines = pending();
    if !lines.contains(&line) {
        lines.push(line);
    }
}

pub fn watch(path: &Path) {
    emit("rerun-if-changed", path.display());
}

/// Shows a warning when the build script ends.
pub fn warn(message: impl Display) {
    emit("warning", message);
}

pub fn flush() {
    for line in pending().drain(..) {
        println!("{line}");
    }
}
