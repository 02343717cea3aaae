//! Environment variables, written for sh or as a modulefile so that every value stays text.

use anyhow::{Context, Result, bail};
use std::fmt::Write;
use std::path::Path;

/// Changes to an environment. Making them twice is the same as making them once.
#[derive(Default)]
pub struct Variables(Vec<(String, Change)>);

enum Change {
    Set(String),
    Prepend(String),
    Unset,
}

impl Variables {
    /// Sets a variable to a path.
    pub fn set(&mut self, name: &str, path: &Path) -> Result<()> {
        self.0.push((name.to_owned(), Change::Set(text(path)?.to_owned())));
        Ok(())
    }

    /// Puts directories at the front of a search path.
    pub fn prepend(&mut self, name: &str, dirs: &[impl AsRef<Path>]) -> Result<()> {
        let dirs: Vec<&str> =
            dirs.iter().map(|dir| searchable(dir.as_ref())).collect::<Result<_>>()?;
        if !dirs.is_empty() {
            self.0.push((name.to_owned(), Change::Prepend(dirs.join(":"))));
        }
        Ok(())
    }

    /// Removes a variable.
    pub fn unset(&mut self, name: &str) {
        self.0.push((name.to_owned(), Change::Unset));
    }

    /// For any POSIX shell, also under `set -eu`.
    pub fn for_sh(&self) -> String {
        let mut script = String::new();
        for (name, change) in &self.0 {
            _ = match change {
                Change::Set(value) => writeln!(script, "export {name}={}", sh_quote(value)),
                Change::Unset => writeln!(script, "unset {name}"),
                Change::Prepend(dirs) => writeln!(
                    script,
                    "case \"${{{name}-}}:\" in\n    {dirs}:*) ;;\n    \
                     *) export {name}={dirs}\"${{{name}:+:${name}}}\" ;;\nesac",
                    dirs = sh_quote(dirs)
                ),
            };
        }
        script
    }

    /// In Tcl, which Environment Modules and Lmod both read.
    pub fn for_modules(&self) -> String {
        let mut script = String::from("#%Module1.0\n");
        for (name, change) in &self.0 {
            _ = match change {
                Change::Set(value) => writeln!(script, "setenv {name} {}", tcl_quote(value)),
                Change::Unset => writeln!(script, "unsetenv {name}"),
                Change::Prepend(dirs) => {
                    writeln!(script, "prepend-path {name} {}", tcl_quote(dirs))
                }
            };
        }
        script
    }
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))
}

/// The text of a directory that is to go on a search path.
pub fn searchable(dir: &Path) -> Result<&str> {
    let text = text(dir)?;
    if text.contains(':') {
        bail!("{text} has a colon, which no search path can hold");
    }
    Ok(text)
}

/// One word for a POSIX shell.
pub fn sh_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn tcl_quote(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' => r"\n".to_owned(),
        '\r' => r"\r".to_owned(),
        '"' | '$' | '[' | ']' | '{' | '}' | '\\' => format!("\\{c}"),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use xshell::{Shell, cmd};

    fn awkward_paths() -> impl Iterator<Item = String> {
        let mut random = fastrand::Rng::with_seed(5);
        let characters: Vec<char> = " \t\n'\"`$\\*?[]{}();&|<>!#~%=-aé".chars().collect();
        (0..40).map(move |_| {
            let middle: String = (0..12).map(|_| random.choice(&characters).unwrap()).collect();
            format!("/{middle}/bin")
        })
    }

    fn changes(path: &str) -> Variables {
        let mut variables = Variables::default();
        variables.set("ROOT", Path::new(path)).unwrap();
        variables.prepend("FILLED", &[path, "/second"]).unwrap();
        variables.prepend("EMPTY", &[path]).unwrap();
        variables
    }

    #[test]
    fn any_path_survives_being_sourced_twice() {
        let sh = Shell::new().unwrap();
        for path in awkward_paths() {
            let script = changes(&path).for_sh().repeat(2) + "printenv ROOT FILLED EMPTY";
            for shell in ["sh", "bash"] {
                let printed = cmd!(sh, "{shell} -euc {script}").env("FILLED", "/old").read();
                assert_eq!(printed.unwrap(), format!("{path}\n{path}:/second:/old\n{path}"));
            }
        }
    }

    #[test]
    #[ignore = "needs tclsh"]
    fn full_any_path_survives_a_modulefile() {
        let sh = Shell::new().unwrap();
        let commands = "proc setenv {name value} {puts $value}\n\
                        proc prepend-path {name value} {puts $value}\n";
        for path in awkward_paths() {
            let script = format!("{commands}{}", changes(&path).for_modules());
            let printed = cmd!(sh, "tclsh").stdin(script).env("LC_ALL", "C.UTF-8").read();
            assert_eq!(printed.unwrap(), format!("{path}\n{path}:/second\n{path}"));
        }
    }

    #[test]
    fn a_colon_is_refused_in_a_search_path() {
        let error = Variables::default().prepend("PATH", &["/a:b"]).unwrap_err();
        assert!(error.to_string().contains("colon"));
    }
}
