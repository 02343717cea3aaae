//! SHA-256, in lower-case hexadecimal. `ring`'s is assembly, and so fast in a build script too.

use crate::{Context, Result};
use ring::digest::{self, Digest, SHA256};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

fn hexadecimal(digest: Digest) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The digest of a file's contents.
pub fn of_file(path: &Path) -> Result<String> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).cannot("open", path)?);
    let mut sum = digest::Context::new(&SHA256);
    while let block @ [_, ..] = file.fill_buf().cannot("read", path)? {
        sum.update(block);
        let length = block.len();
        file.consume(length);
    }
    Ok(hexadecimal(sum.finish()))
}

/// The digest of a text.
pub fn of_text(text: &str) -> String {
    hexadecimal(digest::digest(&SHA256, text.as_bytes()))
}

/// The digest of a file's contents, or of where a link leads.
pub fn of_file_or_link(path: &Path) -> Result<String> {
    path.read_link().map_or_else(|_| of_file(path), |target| Ok(of_text(&target.to_string_lossy())))
}

/// One digest over the names and contents of `paths`, which are relative to `root`.
pub fn of_files(root: &Path, paths: &[impl AsRef<Path>]) -> Result<String> {
    let line = |path: &Path| Ok(format!("{} {path:?}\n", of_file_or_link(&root.join(path))?));
    Ok(of_text(&paths.iter().map(|path| line(path.as_ref())).collect::<Result<String>>()?))
}
