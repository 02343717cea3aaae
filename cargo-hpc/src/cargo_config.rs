//! `[env]` in Cargo's configuration. Cargo gives it to build scripts, but not to a command such
//! as ours, which must find the same store, sources and compiler as they do.

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item};

const DEEPEST_INCLUDE: usize = 32;

/// One variable. Cargo merges its fields separately.
#[derive(Default)]
struct Variable {
    value: String,
    /// What a relative value starts from.
    base: PathBuf,
    is_relative: bool,
    is_forced: bool,
}

#[derive(Default)]
struct Config(BTreeMap<String, Variable>);

/// Gives this process the engine's settings from Cargo's files and these `--config` arguments.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn adopt(arguments: &[String]) -> Result<()> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    for (name, variable) in Config::read(&env::current_dir()?, home, arguments)?.0 {
        let is_ours = name.starts_with("HPC_SRC_")
            || ["XDG_CACHE_HOME", "TMPDIR", "CC", "CXX", "CFLAGS"].contains(&name.as_str());
        if is_ours && (variable.is_forced || env::var_os(&name).is_none()) {
            // SAFETY: the caller runs no other thread.
            unsafe { env::set_var(name, variable.resolved()) };
        }
    }
    Ok(())
}

impl Variable {
    fn resolved(&self) -> OsString {
        if self.is_relative { self.base.join(&self.value).into() } else { (&self.value).into() }
    }
}

impl Config {
    /// Later sources win: Cargo's home, the directories down to `here`, then the arguments.
    fn read(here: &Path, home: Option<PathBuf>, arguments: &[String]) -> Result<Self> {
        let mut dirs: Vec<PathBuf> = here.ancestors().map(|dir| dir.join(".cargo")).collect();
        dirs.extend(home.filter(|home| !dirs.contains(home)));
        let mut config = Self::default();
        for dir in dirs.iter().rev() {
            let mut files = ["config", "config.toml"].into_iter().map(|name| dir.join(name));
            files.find(|file| file.is_file()).map_or(Ok(()), |file| config.add_file(&file, 0))?;
        }
        for argument in arguments {
            match here.join(argument) {
                file if file.is_file() => config.add_file(&file, 0)?,
                _ => config.add(argument, here, here, 0).context("--config")?,
            }
        }
        Ok(config)
    }

    fn add_file(&mut self, file: &Path, depth: usize) -> Result<()> {
        ensure!(depth < DEEPEST_INCLUDE, "{} includes itself", file.display());
        let dir = file.parent().unwrap_or(file);
        let added = self.add(&fs::read_to_string(file)?, dir, dir.parent().unwrap_or(dir), depth);
        added.with_context(|| file.display().to_string())
    }

    fn add(&mut self, text: &str, dir: &Path, base: &Path, depth: usize) -> Result<()> {
        // The parser's own message would quote the line, which may hold a password.
        let document: DocumentMut = text.parse().ok().context("it is not valid TOML")?;
        let includes = (0..).map_while(|index| document.get("include")?.get(index));
        for path in includes.filter_map(|include| value_of(include, "path")) {
            // Cargo itself reports a missing one that is not optional.
            if dir.join(path).is_file() {
                self.add_file(&dir.join(path), depth + 1)?;
            }
        }
        let table = document.get("env").and_then(Item::as_table_like);
        for (name, item) in table.into_iter().flat_map(|table| table.iter()) {
            let variable = self.0.entry(name.to_owned()).or_default();
            if let Some(value) = value_of(item, "value") {
                (variable.value, variable.base) = (value.to_owned(), base.to_owned());
            }
            let flag = |key| item.get(key).and_then(Item::as_bool);
            variable.is_relative = flag("relative").unwrap_or(variable.is_relative);
            variable.is_forced = flag("force").unwrap_or(variable.is_forced);
        }
        Ok(())
    }
}

/// A string, given alone or under `key` in a table.
fn value_of<'a>(item: &'a Item, key: &str) -> Option<&'a str> {
    item.get(key).unwrap_or(item).as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_setting_wins_and_is_relative_to_its_own_file() {
        let (sh, top) = (xshell::Shell::new().unwrap(), tempfile::tempdir().unwrap());
        sh.change_dir(top.path());
        let cache = |arguments: &[&str]| {
            let arguments: Vec<String> = arguments.iter().map(|text| text.to_string()).collect();
            let config =
                Config::read(&top.path().join("a/b"), Some(top.path().join("home")), &arguments);
            PathBuf::from(config.unwrap().0["HPC_SRC_CACHE"].resolved())
        };
        let relative = "[env.HPC_SRC_CACHE]\r\nvalue = 'store'\r\nrelative = true\r\n";
        sh.write_file("home/config.toml", "env.HPC_SRC_CACHE = { value = '/home' }").unwrap();
        assert_eq!(cache(&[]), Path::new("/home"));
        sh.write_file("a/.cargo/config", relative).unwrap();
        assert_eq!(cache(&[]), top.path().join("a/store"));
        sh.write_file("a/b/.cargo/config.toml", "include = [{ path = 'more.toml' }]").unwrap();
        sh.write_file("a/b/.cargo/more.toml", relative).unwrap();
        assert_eq!(cache(&[]), top.path().join("a/b/store"));
        sh.write_file("a/b/v/.cargo/config.toml", relative).unwrap();
        assert_eq!(cache(&["v/.cargo/config.toml"]), top.path().join("a/b/v/store"));
        assert_eq!(cache(&["env.HPC_SRC_CACHE.value='/typed'"]), Path::new("/typed"));
    }
}
