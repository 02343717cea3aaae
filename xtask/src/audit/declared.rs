//! A crate's `audit.toml`: how its two builds may differ, and why.

use super::facts::Facts;
use anyhow::{Context, Result};
use hpc_store::files;
use hpc_store::table::Table;
use std::path::Path;

#[derive(Default)]
pub struct Declared {
    /// A shell command that lists the library's components, one on a line, when run in its prefix.
    pub components: Option<String>,
    /// Patterns for the facts of the fast build alone, and of the plain one alone.
    fast: Vec<String>,
    plain: Vec<String>,
}

impl Declared {
    pub fn read(crate_dir: &Path) -> Result<Self> {
        let file = crate_dir.join("audit.toml");
        if !file.exists() {
            return Ok(Self::default());
        }
        Self::parse(&files::read(&file)?).with_context(|| file.display().to_string())
    }

    fn parse(text: &str) -> hpc_store::Result<Self> {
        let difference = |table: &mut Table| {
            if table.string("reason")?.trim().is_empty() {
                hpc_store::bail!("`reason` must not be empty");
            }
            let both = table.strings("both")?;
            Ok((
                [table.strings("fast")?, both.clone()].concat(),
                [table.strings("plain")?, both].concat(),
            ))
        };
        Table::parse(text, |table| {
            let (fast, plain): (Vec<_>, Vec<_>) =
                table.tables("difference", difference)?.into_iter().unzip();
            Ok(Self {
                components: table.optional("components")?,
                fast: fast.concat(),
                plain: plain.concat(),
            })
        })
    }

    pub fn undeclared(&self, fast: &Facts, plain: &Facts) -> Vec<String> {
        let sides = [("fast", fast, plain, &self.fast), ("plain", plain, fast, &self.plain)];
        let alone = sides.into_iter().flat_map(|(side, own, other, patterns)| {
            let is_declared = |fact: &&String| patterns.iter().any(|it| files::matches(it, fact));
            own.difference(other)
                .filter(move |it| !is_declared(it))
                .map(move |it| format!("only {side}: {it}"))
        });
        alone.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::facts;
    use super::*;
    use xshell::{Shell, cmd};

    #[test]
    fn each_kind_of_planted_difference_is_found_unless_it_is_declared() {
        let text =
            "components = 'cat list'\n[[difference]]\nreason = 'Unread.'\nplain = ['file man/*']";
        let (declared, sh) = (Declared::parse(text).unwrap(), Shell::new().unwrap());
        let facts_after = |change: &str| {
            let prefix = tempfile::tempdir().unwrap();
            sh.change_dir(prefix.path());
            let script = format!(
                "mkdir -p man .hpc-src/configuration; echo tcp >list; touch a.conf; code='int f;' level=1
                 {change}
                 echo \"#define LEVEL $level\" >.hpc-src/configuration/config.h
                 echo \"$code\" | cc -shared -xc - -o libx.so"
            );
            cmd!(sh, "sh -euc {script}").quiet().run().unwrap();
            facts::of(prefix.path(), &declared.components).unwrap()
        };
        let plain = facts_after("touch man/x.1");
        for (change, found) in [
            ("", &[][..]),
            ("rm a.conf", &["only plain: file a.conf"]),
            ("touch man/y.1", &["only fast: file man/y.1"]),
            ("code='int f, g;'", &["only fast: symbol libx g"]),
            (": >list", &["only plain: component tcp"]),
            (
                "level=2",
                &["only fast: define config.h LEVEL 2", "only plain: define config.h LEVEL 1"],
            ),
        ] {
            assert_eq!(declared.undeclared(&facts_after(change), &plain), found);
        }
        assert!(Declared::parse(&text.replace("reason = 'Unread.'", "")).is_err());
    }
}
