//! `HPC_SRC_MERGE=audit`: proof that merging changed no file's meaning.

use super::{merge, scan};
use crate::context::Build;
use hpc_store::process::capture;
use hpc_store::{Result, bail, files};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The command that compiles the member at a position by itself.
type Alone<'a> = &'a dyn Fn(usize) -> Result<Command>;

/// Checks that each member preprocesses to the same tokens inside the unit as alone, and that no
/// two members have come to share a static variable. Returns the files of the tree that it read.
pub fn same_meaning(
    build: &Build,
    unit: Command,
    object: &Path,
    members: &[&Path],
    alone: Alone,
) -> Result<BTreeSet<PathBuf>> {
    let dir = unit.get_current_dir().unwrap_or(&build.tree).to_owned();
    let merged = preprocess(unit)?;
    let by_file = lines_by_file(&merged);
    let (included, mut seen) = (with_code(&by_file, &dir, &build.tree), HashSet::new());
    for (position, path) in members.iter().enumerate() {
        let (name, command) = (path.to_string_lossy(), alone(position)?);
        let own_dir = command.get_current_dir().unwrap_or(&build.tree).to_owned();
        let by_itself = preprocess(command)?;
        let by_itself = lines_by_file(&by_itself);
        // Two headers may have one include guard, and then the unit has only the first.
        let mut headers = with_code(&by_itself, &own_dir, &build.tree).into_iter();
        if let Some(header) = headers.find(|it| !included.iter().any(|other| is_copy(it, other))) {
            bail!("merging hides {} from {}; keep it apart", header.display(), path.display());
        }
        let [inside, outside] =
            [&by_file, &by_itself].map(|it| it.get(&*name).cloned().unwrap_or_default());
        let (inside, outside) = (scan::tokens(&inside), scan::tokens(&outside));
        let (found, wanted) = (original_words(&inside), original_words(&outside));
        if found != wanted {
            let at =
                found.iter().zip(&wanted).take_while(|(a, b)| a == b).count().saturating_sub(4);
            let near =
                |words: &[&str]| words[at..].iter().take(12).copied().collect::<Vec<_>>().join(" ");
            bail!(
                "merging changes {}: `{}` becomes `{}`",
                path.display(),
                near(&wanted),
                near(&found)
            );
        }
        if let Some(name) =
            scan::statics(&inside).into_iter().find(|name| !seen.insert(name.to_string()))
        {
            bail!("merging makes {} share the static `{name}` with another file", path.display());
        }
    }
    let headers = by_file.iter().filter(|(name, _)| !members.contains(&Path::new(name)));
    let declared = headers.flat_map(|(_, text)| scan::statics_anywhere(&scan::tokens(text)));
    no_shared_state(build, object, members, alone, &declared.collect())?;
    let read = by_file.keys().map(|name| files::normalize(&dir.join(name)));
    Ok(read.filter(|path| path.starts_with(&build.tree)).collect())
}

/// The files of the tree that gave the compiler anything to read.
fn with_code(by_file: &HashMap<&str, String>, dir: &Path, tree: &Path) -> Vec<PathBuf> {
    let names = by_file.iter().filter(|(_, text)| !text.trim().is_empty()).map(|(name, _)| name);
    names.map(|name| files::normalize(&dir.join(name))).filter(|it| it.starts_with(tree)).collect()
}

fn is_copy(one: &Path, other: &Path) -> bool {
    one.file_name() == other.file_name()
        && (one == other || files::read(one).ok() == files::read(other).ok())
}

/// Each file has its own copy of a variable that a header declares `static`, and a unit has one.
/// The compiler knows best which files use one, and leaves it out of the others.
fn no_shared_state(
    build: &Build,
    object: &Path,
    members: &[&Path],
    alone: Alone,
    in_headers: &HashSet<&str>,
) -> Result {
    if variables(build, object, in_headers)?.is_empty() {
        return Ok(());
    }
    let (trial, mut users) = (object.with_extension("alone.o"), HashMap::new());
    for (position, path) in members.iter().enumerate() {
        capture(alone(position)?.args(["-Og", "-c", "-o"]).arg(&trial))?;
        for name in variables(build, &trial, in_headers)? {
            if let Some(other) = users.insert(name, path) {
                bail!(
                    "merging makes {} and {} share `{name}`, a static of a header; keep them apart",
                    other.display(),
                    path.display()
                );
            }
        }
    }
    Ok(())
}

/// Those of `names` that are an object's own writable variables.
fn variables<'a>(
    build: &Build,
    object: &Path,
    names: &HashSet<&'a str>,
) -> Result<BTreeSet<&'a str>> {
    let listing = capture(build.command(build.toolchain.binutil("nm")).arg("-fsysv").arg(object))?;
    let variable = |line: &str| {
        let fields: Vec<&str> = line.split('|').map(str::trim).collect();
        let [symbol, _, "b" | "d", .., section] = fields[..] else { return None };
        // Inside a function, GCC names it `count.0` and Clang `function.count`.
        let name = symbol.split('.').find_map(|part| names.get(part))?;
        (!section.starts_with(".data.rel.ro")).then_some(*name)
    };
    Ok(listing.lines().filter_map(variable).collect())
}

fn preprocess(mut cc: Command) -> Result<String> {
    let unstable = ["-D__COUNTER__=0", "-D__TIME__=\"\"", "-D__DATE__=\"\""];
    capture(cc.args(["-E", "-w"]).args(unstable))
}

/// The preprocessor's output, parted by the file that each line came from.
fn lines_by_file(output: &str) -> HashMap<&str, String> {
    let mut texts = HashMap::<&str, String>::new();
    for part in output.split("\n# ") {
        let (marker, lines) = part.split_once('\n').unwrap_or((part, ""));
        texts
            .entry(marker.split('"').nth(1).unwrap_or_default())
            .or_default()
            .extend([lines, "\n"]);
    }
    texts
}

fn original_words<'a>(tokens: &[scan::Token<'a>]) -> Vec<&'a str> {
    let original = |token: &scan::Token<'a>| match token.kind {
        // Autoconf's headers define one as the other.
        scan::Kind::Word if token.text == "__inline__" => "inline",
        scan::Kind::Word => token
            .text
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .strip_suffix(merge::SUFFIX)
            .unwrap_or(token.text),
        _ => token.text,
    };
    tokens.iter().map(original).collect()
}
