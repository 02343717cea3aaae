//! SHA-256, by coreutils: a hash crate, compiled unoptimised as build dependencies are, is nine
//! times slower and adds to every user's first build.

use crate::error::{Context, Result};
use crate::log::{capture, capture_with_input};
use std::fs::File;
use std::path::Path;
use std::process::Command;

fn first_word(output: &str) -> String {
    output.split(' ').next().unwrap_or_default().to_owned()
}

/// In lower-case hexadecimal, as all of these are.
pub fn of_file(path: &Path) -> Result<String> {
    let file = File::open(path).cannot("open", path)?;
    Ok(first_word(&capture(Command::new("sha256sum").stdin(file))?))
}

/// The digest of a text.
pub fn of_text(text: &str) -> Result<String> {
    Ok(first_word(&capture_with_input(&mut Command::new("sha256sum"), text)?))
}

/// One digest over the names and contents of `paths`, which are relative to `root`.
pub fn of_files(root: &Path, paths: &[&Path]) -> Result<String> {
    let mut listing = String::new();
    for batch in paths.chunks(500) {
        listing += &capture(Command::new("sha256sum").arg("--").args(batch).current_dir(root))?;
    }
    of_text(&listing)
}
