//! Moving a new bundle's files in among an earlier one's, without losing anyone's work.

use super::{MARKER, create_parent};
use crate::own_dir::FORMAT;
use anyhow::{Result, bail};
use fs_err as fs;
use hpc_store::digest;
use std::collections::BTreeSet;
use std::path::Path;

type Names = BTreeSet<String>;

/// Has a line `<digest> <name>` for each file as we wrote it. While an update runs, a file has two.
const WRITTEN: &str = ".hpc-src-bundle.sums";

/// The one setting that was not a comment in bundles that have no digests.
const FORMER_DEFAULT: &str = "hwloc_default_binding_policy = none\n";

/// Replaces the files `old` of `dir` with the files `new` of `incoming`.
pub fn apply(dir: &Path, old: &Names, incoming: &Path, new: &Names) -> Result<()> {
    let exists = |name: &&String| dir.join(name).symlink_metadata().is_ok();
    if let Some(taken) = new.difference(old).find(exists) {
        bail!("{} is in the way, and is not part of the bundle", dir.join(taken).display());
    }
    let written = Written::read(dir)?;
    let mut edited = Names::new();
    for name in old.iter().filter(exists) {
        edited.extend(written.is_edited(dir, name)?.then(|| name.clone()));
    }
    let mut fresh = Names::new();
    for name in new {
        let line = line_for(incoming, name)?;
        // An edited file stays if it is a setting, or if we have nothing newer to put there.
        if edited.contains(name) && !is_setting(name) && !written.0.contains(&line) {
            bail!(
                "{} has been edited, and the new bundle has another version. Move it away, or \
                 name a new directory.",
                dir.join(name).display()
            );
        }
        fresh.insert(line);
    }
    // A program that was bundled earlier may load any of the earlier files.
    let has_other_programs =
        old.difference(new).filter(exists).any(|name| name.starts_with("bin/"));
    let (kept, stale): (Names, Names) =
        old.difference(new).cloned().partition(|name| has_other_programs || edited.contains(name));

    record(dir, old.union(new), written.0.union(&fresh))?;
    for name in new.difference(&edited) {
        create_parent(&dir.join(name))?;
        fs::rename(incoming.join(name), dir.join(name))?;
    }
    stale.iter().filter(exists).try_for_each(|name| fs::remove_file(dir.join(name)))?;
    fresh.extend(written.0.into_iter().filter(|line| kept.contains(name_in(line))));
    record(dir, new.union(&kept), &fresh)
}

struct Written(Names);

impl Written {
    fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(WRITTEN);
        let text = if path.exists() { fs::read_to_string(path)? } else { String::new() };
        Ok(Self(text.lines().map(str::to_owned).collect()))
    }

    fn is_edited(&self, dir: &Path, name: &str) -> Result<bool> {
        if self.0.iter().any(|line| name_in(line) == name) {
            return Ok(!self.0.contains(&line_for(dir, name)?));
        }
        Ok(is_setting(name) && fs::read(dir.join(name))? != FORMER_DEFAULT.as_bytes())
    }
}

fn is_setting(name: &str) -> bool {
    name.starts_with("etc/")
}

fn line_for(dir: &Path, name: &str) -> Result<String> {
    Ok(format!("{} {name}", digest::of_file_or_link(&dir.join(name))?))
}

fn name_in(line: &str) -> &str {
    line.split_once(' ').unwrap_or_default().1
}

fn record<'a>(
    dir: &Path,
    names: impl IntoIterator<Item = &'a String>,
    digests: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    let names: Vec<&str> =
        [FORMAT].into_iter().chain(names.into_iter().map(String::as_str)).collect();
    let digests: Vec<&str> = digests.into_iter().map(String::as_str).collect();
    for (file, lines) in [(WRITTEN, digests), (MARKER, names)] {
        let next = dir.join(format!("{file}.next"));
        fs::write(&next, lines.join("\n") + "\n")?;
        fs::rename(next, dir.join(file))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use tempfile::TempDir;

    struct Bundle(TempDir);

    impl Bundle {
        fn of(files: &[(&str, &str)]) -> Self {
            let bundle = Self(TempDir::new().unwrap());
            bundle.update(files).unwrap();
            bundle
        }

        fn update(&self, files: &[(&str, &str)]) -> Result<()> {
            let incoming = Self(TempDir::new()?);
            files.iter().for_each(|(name, text)| incoming.edit(name, text));
            let old = super::super::claim(self.0.path())?.into_iter().collect();
            let new = files.iter().map(|(name, _)| name.to_string()).collect();
            apply(self.0.path(), &old, incoming.0.path(), &new)
        }

        fn edit(&self, name: &str, text: &str) {
            xshell::Shell::new().unwrap().write_file(self.0.path().join(name), text).unwrap();
        }

        fn read(&self, name: &str) -> String {
            fs::read_to_string(self.0.path().join(name)).unwrap_or("gone".into())
        }
    }

    #[test]
    fn edits_stay_through_any_number_of_updates() {
        let version = |text| {
            [("bin/a", text), ("etc/conf", text), ("etc/other", text), ("bin/mpirun", "same")]
        };
        let bundle =
            Bundle::of(&[&version("1")[..], &[("lib/stale", "1"), ("etc/stale", "1")]].concat());
        ["etc/conf", "bin/mpirun", "etc/stale"].iter().for_each(|name| bundle.edit(name, "mine"));
        for text in ["2", "3"] {
            bundle.update(&version(text)).unwrap();
            let names = ["bin/a", "etc/other", "etc/conf", "bin/mpirun", "etc/stale", "lib/stale"];
            assert_eq!(
                names.map(|name| bundle.read(name)),
                [text, text, "mine", "mine", "mine", "gone"]
            );
        }
    }

    #[test]
    fn an_edit_that_would_be_lost_stops_the_update() {
        let bundle = Bundle::of(&[("bin/a", "1"), ("lib/x", "1")]);
        bundle.edit("lib/x", "mine");
        let error = bundle.update(&[("bin/a", "2"), ("lib/x", "2")]).unwrap_err();
        assert!(error.to_string().contains("lib/x has been edited"), "{error}");
        assert_eq!([bundle.read("bin/a"), bundle.read("lib/x")], ["1", "mine"]);
    }

    #[test]
    fn another_program_joins_the_first_and_its_libraries() {
        let bundle = Bundle::of(&[("bin/a", "1"), ("lib/for-a", "1")]);
        bundle.update(&[("bin/b", "1")]).unwrap();
        assert_eq!(["bin/a", "lib/for-a", "bin/b"].map(|name| bundle.read(name)), ["1"; 3]);
        fs::remove_file(bundle.0.path().join("bin/a")).unwrap();
        bundle.update(&[("bin/b", "2")]).unwrap();
        assert_eq!(["lib/for-a", "bin/b"].map(|name| bundle.read(name)), ["gone", "2"]);
    }

    #[test]
    fn a_bundle_with_no_digests_keeps_its_settings() {
        let bundle =
            Bundle::of(&[("bin/a", "1"), ("etc/conf", "mine"), ("etc/prte", FORMER_DEFAULT)]);
        fs::remove_file(bundle.0.path().join(WRITTEN)).unwrap();
        let names = ["bin/a", "etc/conf", "etc/prte"];
        bundle.update(&names.map(|name| (name, "2"))).unwrap();
        assert_eq!(names.map(|name| bundle.read(name)), ["2", "mine", "2"]);
    }
}
