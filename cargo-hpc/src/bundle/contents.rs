//! Working out what a bundle must hold.

use crate::cargo::Built;
use anyhow::{Context, Result, bail};
use fs_err as fs;
use hpc_build::store;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

/// These must be the running host's own: glibc, and what belongs to the GPU's driver.
const HOSTS_OWN: &str =
    "ld-linux linux-vdso libc.so libm.so libmvec.so libdl.so libpthread.so librt.so
    libutil.so libresolv.so libgcc_s.so libcuda.so libnvidia-";

/// A library, the directory beside it from which it loads plugins, and the starts of the paths,
/// from its prefix, of the files that it reads.
const COMPANIONS: [(&str, &str, &[&str]); 6] = [
    ("libmpi.so", "openmpi", &[]),
    ("libpmix.so", "pmix", &["share/pmix/", "etc/pmix-"]),
    ("libprrte.so", "prte", &["share/prte/", "etc/prte"]),
    ("libucs.so", "ucx", &[]),
    ("libibverbs.so", "libibverbs", &["etc/libibverbs.d/"]),
    ("libfabric.so", "libfabric", &[]),
];

/// What NCCL opens at run time: a library of the project, and the start of its files' names.
const OPENED_BY_NCCL: [(&str, &str); 4] = [
    ("rdma-core", "libibverbs.so"),
    ("rdma-core", "libmlx5.so"),
    ("gdrcopy", "libgdrapi.so"),
    ("aws-ofi-nccl", "libnccl-"),
];

/// No code of these ends up in a program.
const BUILD_TOOLS: [&str; 6] = ["m4", "autoconf", "automake", "libtool", "cmake", "python-tools"];

pub(super) enum Entry {
    /// An ELF file, by its real path, which is to find its libraries in the bundle.
    Linked(PathBuf),
    Verbatim(PathBuf),
    Text(String),
}

/// The files of a bundle, by their paths in it.
#[derive(Default)]
pub struct Contents {
    pub(super) entries: BTreeMap<String, Entry>,
}

impl Contents {
    /// `programs` in `bin`, `libraries` in `lib`, the launcher if the project has MPI, all that
    /// those load, and the licences.
    pub fn gather(built: &Built, programs: &[PathBuf], libraries: &[PathBuf]) -> Result<Self> {
        let mut contents = Self::default();
        let has_nccl = built.installs.contains_key("nccl");
        for program in programs {
            let name = format!("bin/{}", file_name(program));
            if has_nccl || !Dependencies::of(program)?.is_empty() {
                contents.add_linked(program, name)?;
            } else {
                contents.entries.insert(name, Entry::Verbatim(program.clone()));
            }
        }
        let mut libraries = libraries.to_vec();
        for (library, start) in OPENED_BY_NCCL.iter().filter(|_| has_nccl) {
            if let Some(install) = built.installs.get(*library) {
                libraries.extend(files_starting(&install.lib, start));
            }
        }
        for library in libraries {
            contents.add_linked(&library, format!("lib/{}", file_name(&library)))?;
        }
        if built.installs.contains_key("openmpi") {
            contents.add_launcher(built)?;
        }
        contents.add_licences(built);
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
        let is_this = |library: &str| name.starts_with(&format!("lib/{library}"));
        match COMPANIONS.iter().find(|(library, ..)| is_this(library)) {
            Some((_, plugins, data)) => self.add_companions(&real, plugins, data),
            None => Ok(()),
        }
    }

    fn add_companions(&mut self, library: &Path, plugins: &str, data: &[&str]) -> Result<()> {
        let lib = library.parent().context("a library has a directory")?;
        let is_plugin = |file: &PathBuf| file_name(file).contains(".so");
        for plugin in files_starting(&lib.join(plugins), "").filter(is_plugin) {
            match self.add_linked(&plugin, format!("lib/{plugins}/{}", file_name(&plugin))) {
                // A site's install often has plugins for hardware whose libraries this host lacks.
                Err(error) if !is_ours(&plugin) => eprintln!("warning: left out a plugin: {error}"),
                result => result?,
            }
        }
        for start in data {
            let (dir, start) = start.rsplit_once('/').unwrap_or_default();
            self.add_tree(&lib.with_file_name(dir), start, dir);
        }
        Ok(())
    }

    /// Copies what is below `dir`, and whose path from there begins with `start`, into `to`.
    fn add_tree(&mut self, dir: &Path, start: &str, to: &str) {
        let below = files_starting(dir, start).flat_map(|top| WalkDir::new(top).follow_links(true));
        for file in below.flatten().filter(|file| file.file_type().is_file()) {
            let relative = file.path().strip_prefix(dir).unwrap_or(file.path()).display();
            self.entries.insert(format!("{to}/{relative}"), Entry::Verbatim(file.path().into()));
        }
    }

    fn add_launcher(&mut self, built: &Built) -> Result<()> {
        let mpi = built.root("openmpi")?;
        // Our own `bin/mpirun` is a script that joins these two.
        let (libmpi, prrte) =
            (built.root("libmpi").unwrap_or(mpi), built.root("prrte").unwrap_or(mpi));
        if !prrte.join("bin/prterun").exists() {
            bail!(
                "the Open MPI in {} has no bin/prterun, so it cannot be bundled. Unset \
                 OPENMPI_SRC_PREFIX, or name an Open MPI 5 that holds its own PRRTE.",
                mpi.display()
            );
        }
        let programs = [(libmpi, "mpirun"), (prrte, "prterun"), (prrte, "prte"), (prrte, "prted")];
        for (prefix, name) in programs {
            self.add_linked(&prefix.join("bin").join(name), format!("libexec/{name}"))?;
        }
        // Whichever way Open MPI is linked, it reads these.
        self.add_tree(&libmpi.join("share/openmpi"), "help-", "share/openmpi");
        self.add_tree(&libmpi.join("etc"), "openmpi-", "etc");
        let settings = self.launcher_settings();
        let scripts =
            [("mpirun", "mpirun"), ("mpiexec", "mpirun"), ("prte", "prte"), ("prted", "prted")];
        for (name, program) in scripts {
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
    fn launcher_settings(&self) -> String {
        let mut settings: Vec<String> = [
            r#"HPC_SRC_PMIX_PREFIX="$root" HPC_SRC_PRTE_PREFIX="$root""#,
            r#"OMPI_PRTERUN="$root/libexec/prterun""#,
            "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
        ]
        .map(str::to_owned)
        .into();
        // Ours find their plugins unaided. A site's must be told.
        let providers = self.entries.keys().filter_map(|name| {
            name.strip_prefix("lib/libibverbs/lib")?.rsplit_once("-rdmav").map(|(name, _)| name)
        });
        let drivers = format!("RDMAV_DRIVERS={}", providers.collect::<Vec<_>>().join(":"));
        for (library, setting) in [
            ("lib/libopen-pal.so", r#"OPAL_PREFIX="$root""#),
            ("lib/libpmix.so", r#"PMIX_PREFIX="$root""#),
            ("lib/libprrte.so", r#"PRTE_PREFIX="$root""#),
            ("lib/libfabric.so", r#"FI_PROVIDER_PATH="$root/lib/libfabric""#),
            ("lib/libibverbs.so", &drivers),
        ] {
            if self.site_files().any(|(name, _)| name.starts_with(library)) {
                settings.push(setting.to_owned());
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

    fn add_licences(&mut self, built: &Built) {
        for (library, install) in &built.installs {
            let is_repeat = library == "libmpi";
            if store::is_entry(&install.root) && !is_repeat && !BUILD_TOOLS.contains(&&**library) {
                let to = format!("share/licenses/{library}");
                self.add_tree(&install.root.join("share/licenses"), "", &to);
            }
        }
        let ours = Entry::Text(include_str!("../../../LICENSE-MIT").to_owned());
        self.entries.insert("share/licenses/hpc-src/LICENSE-MIT".to_owned(), ours);
        let copied: String =
            self.site_files().map(|(name, file)| format!("{name}: {}\n", file.display())).collect();
        if !copied.is_empty() {
            let text = format!("Copied from the build host, under their own licences:\n\n{copied}");
            self.entries.insert("share/licenses/FROM-THE-HOST".to_owned(), Entry::Text(text));
        }
    }
}

/// The libraries that a file loads, directly or not, less the host's own.
#[derive(Default)]
struct Dependencies {
    found: Vec<PathBuf>,
    missing: Vec<String>,
}

impl Dependencies {
    fn of(file: &Path) -> Result<Self> {
        // `$ORIGIN` means the directory of the real file, not of a link to it.
        let (sh, file) = (Shell::new()?, fs::canonicalize(file)?);
        let listing = cmd!(sh, "ldd {file}").env("LC_ALL", "C").ignore_stderr().read()?;
        let mut dependencies = Self::default();
        for line in listing.lines().map(str::trim) {
            let line = line.rsplit_once(" (0x").map_or(line, |(before, _)| before);
            let (name, path) = line.split_once(" => ").unwrap_or((line, line));
            let name = file_name(Path::new(name));
            match path {
                _ if HOSTS_OWN.split_whitespace().any(|own| name.starts_with(own)) => {}
                "not found" => dependencies.missing.push(name.to_owned()),
                "statically linked" => {}
                _ => dependencies.found.push(path.into()),
            }
        }
        Ok(dependencies)
    }

    fn is_empty(&self) -> bool {
        self.found.is_empty() && self.missing.is_empty()
    }
}

fn is_ours(file: &Path) -> bool {
    file.ancestors().any(store::is_entry)
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The entries of `dir`, if there is one, whose names begin with `start`.
fn files_starting<'a>(dir: &Path, start: &'a str) -> impl Iterator<Item = PathBuf> + use<'a> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| file_name(path).starts_with(start))
}
