//! What can be observed of a prefix, as lines that two builds of it should share.

use anyhow::Result;
use hpc_store::files;
use hpc_store::store::CONFIGURATION;
use std::collections::BTreeSet;
use std::path::Path;
use xshell::{Shell, cmd};

pub type Facts = BTreeSet<String>;

/// Its files, the symbols of its libraries, the macros of its configuration headers, and the
/// lines that the shell command `components` prints in it.
pub fn of(prefix: &Path, components: &Option<String>) -> Result<Facts> {
    let (sh, mut facts) = (Shell::new()?, Vec::new());
    sh.change_dir(prefix);
    let is_the_engines = |path: &Path| matches!(files::name(path), ".hpc-src" | "hpc-src");
    for file in files::walk(prefix, &is_the_engines)? {
        facts.push(format!("file {}", file.strip_prefix(prefix)?.display()));
        if let Some((library, version)) = files::name(&file).split_once(".so")
            && (version.is_empty() || version.starts_with('.'))
            && !file.is_symlink()
        {
            let listing = cmd!(sh, "nm -DP --defined-only {file}").read()?;
            let symbols = listing.lines().filter_map(|line| line.split(' ').next());
            facts.extend(symbols.map(|symbol| format!("symbol {library} {symbol}")));
        }
    }
    for header in files::walk(&prefix.join(CONFIGURATION), &|_| false)? {
        for line in files::read(&header)?.lines() {
            let words: Vec<&str> =
                line.trim_start().trim_start_matches('#').split_whitespace().collect();
            if let ["define", definition @ ..] = &words[..] {
                facts.push(format!("define {} {}", files::name(&header), definition.join(" ")));
            }
        }
    }
    if let Some(script) = components {
        let listing = cmd!(sh, "sh -euc {script}").read()?;
        facts.extend(listing.lines().map(|line| format!("component {}", line.trim())));
    }
    Ok(facts.iter().map(|fact| without_keys(fact)).collect())
}

/// The two builds lie in different entries of the store.
fn without_keys(fact: &str) -> String {
    let is_key = |part: &str| part.len() == 16 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let parts = fact.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    let hide = |part: &str| match part.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()) {
        word if is_key(word) => part.replace(word, "KEY"),
        _ => part.to_owned(),
    };
    parts.map(hide).collect()
}
