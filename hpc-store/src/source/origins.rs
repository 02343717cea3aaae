//! Getting a verified archive: from the vendor directory, the cache, or an origin.

use super::mirror::Mirror;
use super::pin::{Archive, Form};
use super::{debian, git, http};
use crate::process::capture;
use crate::{Context, Error, Result, bail, files, scratch, settings};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Origin {
    Mirror,
    Debian,
    Pypi,
    Upstream,
}

const ORIGINS: [(&str, Origin); 4] = [
    ("mirror", Origin::Mirror),
    ("debian", Origin::Debian),
    ("pypi", Origin::Pypi),
    ("upstream", Origin::Upstream),
];

/// A verified copy of an archive.
pub enum Fetched {
    /// It was in the vendor directory or the cache.
    Found(PathBuf),
    /// It is new in the cache.
    Downloaded(PathBuf),
}

/// The places that the user lets us ask for an archive.
pub struct Origins {
    vendor: Option<PathBuf>,
    mirror: Option<Mirror>,
    allowed: Vec<Origin>,
}

impl Origins {
    /// Reads and checks `HPC_SRC_VENDOR`, `HPC_SRC_MIRROR`, `HPC_SRC_ORIGINS` and Cargo's offline setting.
    pub fn from_env() -> Result<Self> {
        let vendor = settings::path("HPC_SRC_VENDOR")?;
        if let Some(dir) = vendor.as_ref().filter(|dir| !dir.is_dir()) {
            bail!("HPC_SRC_VENDOR={} is not a directory", dir.display());
        }
        let mirror = Mirror::from_env()?;
        let mut allowed = match settings::text("HPC_SRC_ORIGINS")? {
            Some(list) => parse_origins(&list)?,
            None => ORIGINS.map(|(_, origin)| origin).into(),
        };
        if std::env::var("CARGO_NET_OFFLINE").is_ok_and(|offline| offline == "true") {
            allowed.clear();
        }
        Ok(Self { vendor, mirror, allowed })
    }

    /// Leaves only the vendor directory and the cache.
    pub fn go_offline(&mut self) {
        self.allowed.clear();
    }

    pub(super) fn is_offline(&self) -> bool {
        self.allowed.is_empty()
    }

    /// Finds `archive`, or downloads it into `cache`.
    pub fn fetch(&self, archive: &Archive, cache: &Path) -> Result<Fetched> {
        if let Some(vendor) = &self.vendor
            && let Some(path) = archive.find_in(vendor).context("HPC_SRC_VENDOR")?
        {
            return Ok(Fetched::Found(path));
        }
        // Crates that share an archive download it once.
        let first = archive.forms().next().context("the pin names no archive")?;
        let _lock = scratch::lock(&scratch::private_dir()?.join("locks").join(&first.digest))?;
        if archive.git.is_some() {
            // Or a good pack would fail to verify, and be thrown away.
            settings::require_programs(&["git".into()])?;
        }
        let mut failures = Vec::new();
        for form in archive.forms().filter(|form| cache.join(&form.file).exists()) {
            let path = cache.join(&form.file);
            match archive.verify(&path, form) {
                Ok(()) => return Ok(Fetched::Found(path)),
                Err(error) => failures.push(format!("cache: {error}; removed it")),
            }
            files::remove(&path)?;
        }
        // A repository on this machine needs no network, and so no permission.
        let is_local = archive.git.as_ref().is_some_and(|pack| git::is_local(&pack.locator));
        for &origin in if is_local { &[Origin::Upstream][..] } else { &self.allowed } {
            for form in self.offered(origin, archive) {
                match self.download(origin, form, archive, cache) {
                    Ok(path) => return Ok(Fetched::Downloaded(path)),
                    Err(error) => failures.push(format!("{}: {error}", name_of(origin))),
                }
            }
        }
        Err(self.unavailable(first, archive, cache, &failures))
    }

    fn offered<'a>(&self, origin: Origin, archive: &'a Archive) -> Vec<&'a Form> {
        match origin {
            Origin::Mirror => archive.forms().filter(|_| self.mirror.is_some()).collect(),
            Origin::Debian => archive.debian.iter().collect(),
            Origin::Pypi => archive.pypi.iter().collect(),
            Origin::Upstream => archive.upstream.iter().chain(&archive.git).collect(),
        }
    }

    fn download(
        &self,
        origin: Origin,
        form: &Form,
        archive: &Archive,
        cache: &Path,
    ) -> Result<PathBuf> {
        let kept = cache.join(&form.file);
        let incoming =
            scratch::fresh_dir(cache, &format!(".{}.{}", form.file, scratch::user_on_host()?))?;
        let file = incoming.join(&form.file);
        let result = match origin {
            Origin::Mirror => self.mirror.iter().try_for_each(|mirror| {
                http::download(&mirror.url_of(&form.file), mirror.login.as_deref(), &file)
            }),
            Origin::Debian => debian::download(&form.locator, &incoming),
            Origin::Pypi => pip(form, &incoming),
            Origin::Upstream if archive.git.is_some() => {
                git::download(&form.locator, &form.digest, archive.submodules.as_deref(), &file)
            }
            Origin::Upstream => http::download(&form.locator, None, &file),
        };
        let result = result
            .and_then(|()| archive.verify(&file, form))
            .and_then(|()| files::rename(&file, &kept));
        files::remove(&incoming)?;
        result.map(|()| kept)
    }

    fn unavailable(
        &self,
        form: &Form,
        archive: &Archive,
        cache: &Path,
        failures: &[String],
    ) -> Error {
        let mut report = format!("no origin has {}", form.file);
        if self.is_offline() {
            report += "\n  offline: HPC_SRC_ORIGINS is `none`, or CARGO_NET_OFFLINE is true";
        } else if failures.is_empty() {
            report += "\n  HPC_SRC_ORIGINS allows none of the origins that carry it";
        }
        for failure in failures {
            // A tool's first line says what failed and its last line why.
            let mut lines = failure.lines();
            report += &format!("\n  {}", lines.next().unwrap_or_default());
            report.extend(lines.last().map(str::to_owned));
        }
        let dir = self.vendor.as_deref().unwrap_or(cache);
        if archive.git.is_some() {
            let advice = "Run `cargo hpc vendor` on a machine that reaches";
            return Error::new(format!(
                "{report}\n{advice} {}, and put that file in {}",
                form.locator,
                dir.display()
            ));
        }
        let source = if archive.upstream.is_some() { "url" } else { "package" };
        report += &format!("\nGet it on another machine:\n  {source}: {}", form.locator);
        report += &format!(
            "\n  sha256: {}\n  put it at: {}",
            form.digest,
            dir.join(&form.file).display()
        );
        Error::new(report)
    }
}

fn name_of(origin: Origin) -> &'static str {
    ORIGINS.iter().find(|(_, known)| *known == origin).map_or("", |(name, _)| name)
}

fn parse_origins(list: &str) -> Result<Vec<Origin>> {
    let lower = list.to_lowercase();
    let words: Vec<&str> =
        lower.split([',', ';', ':', ' ', '\t']).filter(|word| !word.is_empty()).collect();
    if words == ["none"] {
        return Ok(Vec::new());
    }
    let origin = |word: &&str| {
        ORIGINS.iter().find(|(name, _)| name == word).map(|(_, origin)| *origin).context(format_args!(
            "HPC_SRC_ORIGINS={list} has `{word}`; list some of mirror, debian, pypi and upstream, or say `none` alone"
        ))
    };
    words.iter().map(origin).collect()
}

fn pip(form: &Form, dir: &Path) -> Result {
    // pip runs a source archive's setup.py to read its name, so it must check the hash first.
    let requirement = dir.join("requirement.txt");
    files::write(&requirement, format!("{} --hash=sha256:{}\n", form.locator, form.digest))?;
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "download", "--quiet", "--no-deps", "--ignore-requires-python"]);
    if form.file.ends_with(".whl") {
        pip.arg("--only-binary=:all:");
        // A wheel that is for one Python is the pinned one, whichever Python downloads it.
        let python = form.file.split('-').nth(2).and_then(|tag| tag.strip_prefix("cp"));
        pip.args(python.map(|version| format!("--python-version={version}")));
    } else {
        let name = form.locator.split("==").next().unwrap_or_default();
        pip.args(["--use-pep517", "--no-binary", name]);
    }
    capture(pip.arg("--dest").arg(dir).arg("--requirement").arg(requirement)).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_means_the_same_however_it_is_typed() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..200 {
            let mut chosen = ORIGINS.to_vec();
            random.shuffle(&mut chosen);
            chosen.truncate(random.usize(1..=4));
            let mut typed = String::new();
            for (name, _) in &chosen {
                typed += &if random.bool() { name.to_uppercase() } else { name.to_string() };
                typed += random.choice([",", ", ", " ", ";", " , "]).unwrap();
            }
            let expected: Vec<Origin> = chosen.iter().map(|(_, origin)| *origin).collect();
            assert_eq!(parse_origins(&typed).unwrap(), expected, "{typed}");
            assert!(parse_origins(&format!("{typed}none")).is_err(), "{typed}none");
        }
    }
}
