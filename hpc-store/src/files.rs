//! File operations whose errors name the file.

use crate::{Context, Result};
use filetime::FileTime;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

/// A file's text. Bytes that are not UTF-8 are replaced.
pub fn read(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path).cannot("read", path)?).into_owned())
}

/// Creates a directory and those above it.
pub fn create_dir(path: &Path) -> Result {
    fs::create_dir_all(path).cannot("create", path)
}

/// Creates the directory that `path` is to be in.
pub fn create_parent(path: &Path) -> Result {
    path.parent().map_or(Ok(()), create_dir)
}

/// Writes a file, and creates the directories above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result {
    create_parent(path)?;
    fs::write(path, contents).cannot("write", path)
}

/// Makes a file readable by all, and executable or not.
pub fn set_executable(path: &Path, executable: bool) -> Result {
    let mode = if executable { 0o755 } else { 0o644 };
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).cannot("set the mode of", path)
}

/// Whether its owner may run it.
pub fn is_executable(path: &Path) -> Result<bool> {
    Ok(path.metadata().cannot("read", path)?.permissions().mode() & 0o100 != 0)
}

/// Copies a file. The copy is writable even if the original is not.
pub fn copy(from: &Path, to: &Path) -> Result {
    create_parent(to)?;
    fs::copy(from, to).context(format_args!(
        "cannot copy {} to {}",
        from.display(),
        to.display()
    ))?;
    set_executable(to, is_executable(from)?)
}

/// Moves a file or a tree, and creates the directories above its new place.
pub fn rename(from: &Path, to: &Path) -> Result {
    create_parent(to)?;
    fs::rename(from, to).cannot("create", to)
}

/// Creates or replaces a symbolic link.
pub fn symlink(target: impl AsRef<Path>, link: &Path) -> Result {
    create_parent(link)?;
    remove(link)?;
    std::os::unix::fs::symlink(target, link).cannot("create", link)
}

/// Removes a file, link or tree, if there is one.
pub fn remove(path: &Path) -> Result {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    };
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.cannot("remove", path),
    }
}

/// The time, in 2020, that [`backdate`] gives.
pub const LONG_AGO: FileTime = FileTime::from_unix_time(1_577_836_800, 0);

/// Gives a file, directory or link one fixed time, so that make and Cargo never see it as new.
pub fn backdate(path: &Path) -> Result {
    filetime::set_symlink_file_times(path, LONG_AGO, LONG_AGO).cannot("set the time of", path)
}

/// So that make finds no generated file of a source tree stale.
pub fn backdate_tree(dir: &Path) -> Result {
    let files = walk(dir, &|path| name(path) == ".git" || path.is_symlink())?;
    files.iter().try_for_each(|file| backdate(file))
}

/// The last part of a path.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A directory's entries in name order; none if it does not exist.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    if !dir.is_dir() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(dir).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.cannot("list", dir)?;
    paths.sort();
    Ok(paths)
}

/// The files and links below `dir`, in name order, less what `skip` names.
pub fn walk(dir: &Path, skip: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in list(dir)?.into_iter().filter(|path| !skip(path)) {
        if path.is_dir() && !path.is_symlink() {
            found.extend(walk(&path, skip)?);
        } else {
            found.push(path);
        }
    }
    Ok(found)
}

/// Whether `text` fits `pattern`, in which `*` stands for any text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(head).is_some_and(|text| {
        let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
        starts.any(|at| matches(rest, &text[at..]))
    })
}

/// The existing paths below `root` that fit `pattern`, one `*` pattern for each component.
pub fn glob(root: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let mut found = vec![root.to_owned()];
    for part in pattern.split('/') {
        let mut next = Vec::new();
        for dir in &found {
            if part.contains('*') {
                next.extend(list(dir)?.into_iter().filter(|path| matches(part, name(path))));
            } else {
                next.extend(Some(dir.join(part)).filter(|path| path.exists()));
            }
        }
        found = next;
    }
    Ok(found)
}

/// Directories between colons, as in `PATH`.
pub fn search_path(dirs: &[PathBuf]) -> String {
    dirs.iter().map(|dir| dir.to_string_lossy()).collect::<Vec<_>>().join(":")
}

/// Resolves `.` and `..` in an absolute path without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = normal.pop(),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_run_of_text() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: Vec<char> =
                (0..random.usize(1..12)).map(|_| random.char('a'..='é')).collect();
            let start = random.usize(..text.len());
            let end = random.usize(start..=text.len());
            let pattern: String = [&text[..start], &['*'], &text[end..]].concat().iter().collect();
            let text: String = text.iter().collect();
            assert!(matches(&pattern, &text), "{pattern} {text}");
            assert!(!matches(&format!("{pattern}!"), &text), "{pattern} {text}");
        }
    }
}
