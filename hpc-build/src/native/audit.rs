//! `HPC_SRC_MERGE=audit`: proof that merging changed no file's meaning. Run it when a pin moves.

use super::{merge, scan};
use crate::error::{Result, bail};
use crate::log::capture;
use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

/// Checks that each member preprocesses to the same tokens inside the unit as alone, and that no
/// two members have come to share a static variable.
pub fn same_meaning<'a>(
    unit: Command,
    members: impl Iterator<Item = (&'a Path, Result<Command>)>,
) -> Result {
    let merged = preprocess(unit)?;
    let mut seen = HashSet::new();
    for (path, alone) in members {
        let (inside, outside) = (lines_of(&merged, path), lines_of(&preprocess(alone?)?, path));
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
    Ok(())
}

fn preprocess(mut cc: Command) -> Result<String> {
    let unstable = ["-D__COUNTER__=0", "-D__TIME__=\"\"", "-D__DATE__=\"\""];
    capture(cc.args(["-E", "-w"]).args(unstable))
}

/// The preprocessor's output for the lines of one file.
fn lines_of(output: &str, path: &Path) -> String {
    let (name, mut inside, mut text) = (format!("\"{}\"", path.display()), false, String::new());
    for line in output.lines() {
        if line.starts_with("# ") {
            inside = line.contains(&name);
        } else if inside {
            text.extend([line, "\n"]);
        }
    }
    text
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
