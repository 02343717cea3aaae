//! Compiling many C files as one unit, since parsing the same headers again is most of their cost.
//!
//! Each file is rewritten so that it cannot affect the next: its macros are undone at its end, and
//! its static names are changed where another file of the unit has the same word. Any other clash
//! is a compile error, which sends the file to another unit.

use super::scan::{self, Kind, Token};
use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

/// Marks a renamed static; the file's number in its unit follows.
pub const SUFFIX: &str = "_merged";

/// What a file says before its last `#include`.
#[derive(Default)]
pub struct Preamble<'a> {
    /// Macros that it sets for the headers to see. Only files that agree on these can merge.
    pub settings: Vec<&'a str>,
    /// The operands of its `#include` lines, with their quotes or brackets.
    pub includes: Vec<&'a str>,
    /// It has a pragma whose effect would outlast the file.
    pub must_be_alone: bool,
}

pub fn preamble(text: &str) -> Preamble<'_> {
    let (mut found, mut pending) = (Preamble::default(), Vec::new());
    for (at, _) in text.match_indices('#') {
        let before = text[..at].trim_end_matches([' ', '\t']);
        if !(before.is_empty() || before.ends_with('\n')) {
            continue;
        }
        let line = text[at + 1..].lines().next().unwrap_or_default().trim();
        if let Some(operand) = line.strip_prefix("include") {
            found.includes.extend(operand.split_whitespace().next());
            found.settings.append(&mut pending);
        } else if line.starts_with("define") || line.starts_with("undef") {
            pending.push(line);
        } else if let Some(pragma) = line.strip_prefix("pragma") {
            found.must_be_alone |= !(pragma.contains("weak") || pragma.contains("diagnostic"));
        }
    }
    found
}

/// Rewrites the `(path, text)` members of one unit so that they can follow one another.
pub fn isolate(members: &[(&Path, &str)]) -> Vec<String> {
    let lexed: Vec<Vec<Token>> = members.iter().map(|(_, text)| scan::tokens(text)).collect();
    let statics: Vec<Vec<&str>> = lexed.iter().map(|tokens| scan::statics(tokens)).collect();
    // For each static name, where it occurs as a plain identifier: (file, token).
    let mut uses: HashMap<&str, Vec<(usize, &Token)>> =
        statics.iter().flatten().map(|&name| (name, Vec::new())).collect();
    for (file, tokens) in lexed.iter().enumerate() {
        let mut previous = "";
        for token in tokens {
            if token.kind == Kind::Word
                && !matches!(previous, "." | "->" | "struct" | "union" | "enum")
                && let Some(found) = uses.get_mut(token.text)
            {
                found.push((file, token));
            }
            previous = token.text;
        }
    }
    let rewrite = |(file, (path, text)): (usize, &(&Path, &str))| {
        let contested = statics[file]
            .iter()
            .map(|name| &uses[name])
            .filter(|uses| uses.iter().any(|(other, _)| *other != file));
        let own_uses = contested.flatten().filter(|(owner, _)| *owner == file);
        let renames =
            own_uses.map(|(_, token)| (token.start + token.text.len(), format!("{SUFFIX}{file}")));
        let (mut insertions, ending) = scoped_macros(text, &lexed[file]);
        insertions.extend(renames);
        insertions.sort();
        let (mut rewritten, mut copied) = (format!("#line 1 \"{}\"\n", path.display()), 0);
        for (at, insertion) in insertions {
            rewritten.extend([&text[copied..at], &insertion]);
            copied = at;
        }
        rewritten + &text[copied..] + "\n" + &ending
    };
    members.iter().enumerate().map(rewrite).collect()
}

/// Text to insert that saves each macro just before the file changes it, and an ending that restores them.
fn scoped_macros(text: &str, tokens: &[Token]) -> (Vec<(usize, String)>, String) {
    let (mut insertions, mut ending) = (Vec::new(), String::new());
    let (mut line, mut counted) = (1, 0);
    let mut line_at = |at: usize| {
        line += text[counted..at].matches('\n').count();
        counted = at;
        line
    };
    for (index, hash) in
        tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Directive)
    {
        let word = |offset| tokens.get(index + offset).map_or("", |token: &Token| token.text);
        if matches!(word(1), "define" | "undef") {
            let name = word(2);
            insertions.push((
                hash.start,
                format!("#pragma push_macro(\"{name}\")\n#line {}\n", line_at(hash.start)),
            ));
            _ = writeln!(ending, "#pragma pop_macro(\"{name}\")");
        } else if matches!(word(1), "endif" | "else" | "elif") && !insertions.is_empty() {
            // A skipped branch also skips the `#line` that made up for the lines added to it.
            let after = tokens[index + 1..]
                .iter()
                .find(|token| !token.in_directive || token.kind == Kind::Directive);
            insertions.extend(
                after.map(|next| (next.start, format!("\n#line {}\n", line_at(next.start)))),
            );
        }
    }
    (insertions, ending)
}
