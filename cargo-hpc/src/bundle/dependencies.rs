//! Asking the loader what a file needs.

use anyhow::Result;
use fs_err as fs;
use hpc_store::files::name as file_name;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// These must be the running host's own: glibc, and what belongs to the GPU's driver.
const HOSTS_OWN: &str =
    "ld-linux linux-vdso libc.so libm.so libmvec.so libdl.so libpthread.so librt.so
    libutil.so libresolv.so libgcc_s.so libcuda.so libnvidia-";

/// The libraries that a file loads, directly or not, less the host's own.
#[derive(Default)]
pub struct Dependencies {
    pub found: Vec<PathBuf>,
    pub missing: Vec<String>,
}

impl Dependencies {
    pub fn of(file: &Path) -> Result<Self> {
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

    pub fn is_empty(&self) -> bool {
        self.found.is_empty() && self.missing.is_empty()
    }
}
