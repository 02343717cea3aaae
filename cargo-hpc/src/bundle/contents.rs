//! Working out what a bundle must hold.

use super::dependencies::Dependencies;
use crate::cargo::{Built, Install};
use anyhow::{Context, Result, bail};
use fs_err as fs;
use hpc_store::files::name as file_name;
use hpc_store::store::{self, Loader, MANIFEST, Manifest};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub(super) enum Entry {
    /// An ELF file, by its real path, which is to find its libraries in the bundle.
    Linked(PathBuf),
    Verbatim(PathBuf),
    Text(String),
}

/// The files of a bundle, by their paths in it.
pub struct Contents {
    pub(super) entries: BTreeMap<String, Entry>,
    loaders: Vec<Loader>,
}

impl Contents {
    /// `programs` in `bin`, `libraries` in `lib`, all that those load, and whatever else the
    /// manifests of the project's libraries ask for.
    pub fn gather(built: &Built, programs: &[PathBuf], libraries: &[PathBuf]) -> Result<Self> {
        let manifests = built.installs.values().map(|it| &it.manifest).chain(&built.replaced);
        let loaders = manifests.flat_map(|manifest| manifest.contents.loaders.clone()).collect();
        let mut contents = Self { entries: BTreeMap::new(), loaders };
        let opens_any = built.installs.values().any(|it| !it.manifest.contents.opens.is_empty());
        for program in programs {
            let name = format!("bin/{}", file_name(program));
            if opens_any || !Dependencies::of(program)?.is_empty() {
                contents.add_linked(program, name)?;
            } else {
                contents.entries.insert(name, Entry::Verbatim(program.clone()));
            }
        }
        let mut libraries = libraries.to_vec();
        for install in built.installs.values() {
            for start in &install.manifest.contents.opens {
                let below = install.library_path.iter().skip(1);
                libraries.extend(below.flat_map(|dir| files_starting(dir, start)));
            }
        }
        for library in libraries {
            contents.add_linked(&library, format!("lib/{}", file_name(&library)))?;
        }
        for install in built.installs.values() {
            contents.add_data(&install.root, &install.manifest.contents.data);
            contents.add_commands(install)?;
        }
        contents.add_licences(built)?;
        Ok(contents)
    }

    fn add_linked(&mut self, file: &Path, name: String) -> Result<()> {
        let dependencies = Dependencies::of(file)?;
        if let Some(missing) = dependencies.missing.first() {
            bail!("{} needs {missing}, which cannot be found", file.display());
        }
        self.add_one(file, name)?;
        let mut found = dependencies.found.iter();
        found.try_for_each(|library| self.add_one(library, format!("lib/{}", file_name(library))))
    }

    fn add_one(&mut self, file: &Path, name: String) -> Result<()> {
        let real = fs::canonicalize(file)?;
        // A site's library may ask for the system's copy of one of ours. Ours serves both.
        if let Some(Entry::Linked(known)) = self.entries.get(&name)
            && (is_ours(known) || !is_ours(&real))
        {
            return Ok(());
        }
        self.entries.insert(name.clone(), Entry::Linked(real.clone()));
        let is_this = |loader: &&Loader| name.starts_with(&format!("lib/{}", loader.library));
        let loader = self.loaders.iter().find(is_this).cloned();
        loader.map_or(Ok(()), |loader| self.add_companions(&real, &loader))
    }

    fn add_companions(&mut self, library: &Path, loader: &Loader) -> Result<()> {
        let lib = library.parent().context("a library has a directory")?;
        self.add_data(&lib.with_file_name(""), &loader.data);
        let Some(plugins) = &loader.plugin_dir else { return Ok(()) };
        let is_plugin = |file: &PathBuf| file_name(file).contains(".so");
        for plugin in files_starting(&lib.join(plugins), "").filter(is_plugin) {
            match self.add_linked(&plugin, format!("lib/{plugins}/{}", file_name(&plugin))) {
                // A site's install often has plugins for hardware whose libraries this host lacks.
                Err(error) if !is_ours(&plugin) => eprintln!("warning: left out a plugin: {error}"),
                result => result?,
            }
        }
        Ok(())
    }

    fn add_data(&mut self, prefix: &Path, starts: &[String]) {
        for start in starts {
            let (dir, start) = start.rsplit_once('/').unwrap_or_default();
            self.add_tree(&prefix.join(dir), start, dir);
        }
    }

    /// Copies what is below `dir`, and whose path from there begins with `start`, into `to`.
    fn add_tree(&mut self, dir: &Path, start: &str, to: &str) {
        let below = files_starting(dir, start).flat_map(|top| WalkDir::new(top).follow_links(true));
        for file in below.flatten().filter(|file| file.file_type().is_file()) {
            let relative = file.path().strip_prefix(dir).unwrap_or(file.path()).display();
            self.entries.insert(format!("{to}/{relative}"), Entry::Verbatim(file.path().into()));
        }
    }

    fn add_commands(&mut self, install: &Install) -> Result<()> {
        let described = &install.manifest.contents;
        for name in &described.programs {
            let mut places =
                ["libexec", "bin"].into_iter().map(|dir| install.root.join(dir).join(name));
            let program = places.find(|path| path.exists()).with_context(|| {
                format!(
                    "the {} in {} has no bin/{name}, so it cannot be bundled. Name an install that \
                     has one, or let hpc-src build it.",
                    install.manifest.name,
                    install.root.display()
                )
            })?;
            self.add_linked(&program, format!("libexec/{name}"))?;
        }
        let settings = self.command_settings(&described.command_variables);
        for (name, program) in described.commands.iter().filter_map(|pair| pair.split_once('=')) {
            let script = format!(
                "#!/bin/sh\nroot=$(readlink -f \"$0\")\nroot=${{root%/bin/*}}\n{settings}\
                 exec \"$root/libexec/{program}\" \"$@\"\n"
            );
            if self.entries.insert(format!("bin/{name}"), Entry::Text(script)).is_some() {
                bail!("a bundle has its own bin/{name}; give the program another name");
            }
        }
        Ok(())
    }

    /// The ranks inherit these from the launcher, or from its daemon on their host.
    fn command_settings(&self, own: &[String]) -> String {
        let mut settings = own.to_vec();
        settings
            .extend(hpc_host::launch::ALLOW_ROOT.map(|(name, value)| format!("{name}={value}")));
        // Our libraries find their files unaided. A site's must be told.
        for Loader { library, site_variables, .. } in &self.loaders {
            if self.site_files().any(|(name, _)| name.starts_with(&format!("lib/{library}"))) {
                settings.extend(site_variables.iter().cloned());
            }
        }
        settings.iter().map(|setting| format!("export {setting}\n")).collect()
    }

    fn site_files(&self) -> impl Iterator<Item = (&String, &PathBuf)> {
        self.entries.iter().filter_map(|(name, entry)| match entry {
            Entry::Linked(file) if !name.starts_with("bin/") && !is_ours(file) => {
                Some((name, file))
            }
            _ => None,
        })
    }

    fn add_licences(&mut self, built: &Built) -> Result<()> {
        for Install { root, .. } in built.installs.values().filter(|it| store::is_entry(&it.root)) {
            // That of a library which waited to be built has the licences only in its prefix.
            let manifest = Manifest::read(&root.join(MANIFEST))?;
            for licence in manifest.licences.iter().filter(|_| !manifest.contents.is_build_tool) {
                let name =
                    format!("share/licenses/{}/{}", manifest.name, file_name(licence.as_ref()));
                self.entries.insert(name, Entry::Verbatim(root.join(licence)));
            }
        }
        let ours = Entry::Text(include_str!("../../LICENSE-MIT").to_owned());
        self.entries.insert("share/licenses/hpc-src/LICENSE-MIT".to_owned(), ours);
        let copied: String =
            self.site_files().map(|(name, file)| format!("{name}: {}\n", file.display())).collect();
        if !copied.is_empty() {
            let text = format!("Copied from the build host, under their own licences:\n\n{copied}");
            self.entries.insert("share/licenses/FROM-THE-HOST".to_owned(), Entry::Text(text));
        }
        Ok(())
    }
}

fn is_ours(file: &Path) -> bool {
    file.ancestors().any(store::is_entry)
}

/// The entries of `dir`, if there is one, whose names begin with `start`.
fn files_starting<'a>(dir: &Path, start: &'a str) -> impl Iterator<Item = PathBuf> + use<'a> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| file_name(path).starts_with(start))
}
