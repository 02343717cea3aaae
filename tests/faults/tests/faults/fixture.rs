//! A fixture crate with its own home, store and vendor directory.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

pub const ARCHIVE: &str = "tiny-1.0.tar.gz";
pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";

pub struct Fixture(TempDir);

/// A build script that succeeded.
pub struct Built {
    pub directives: String,
    pub root: PathBuf,
}

pub fn sh(dir: &Path, script: &str) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(dir).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Fixture {
    pub fn new() -> Self {
        let fixture = Self(TempDir::with_prefix("faults-").unwrap());
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixture");
        fixture.sh(&format!(
            "mkdir crate home out tmp vendor bin; cp -R '{source}' tiny-1.0; chmod -R u+w tiny-1.0"
        ));
        fixture.release();
        fixture
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn sh(&self, script: &str) -> String {
        sh(self.0.path(), script)
    }

    /// Packs `tiny-1.0` into the vendor directory and pins it. Its times make `configure` look stale.
    pub fn release(&self) {
        self.sh(&format!(
            "touch -d 2001-01-01 tiny-1.0/configure; tar -czf vendor/{ARCHIVE} tiny-1.0"
        ));
        self.pin("upstream", &format!("url = 'https://example.invalid/{ARCHIVE}'"));
    }

    /// Pins whatever the vendor directory holds as the archive, at one origin.
    pub fn pin(&self, origin: &str, location: &str) {
        let pin = format!(
            "name = 'tiny'\nversion = '1.0'\n[{origin}]\n{location}\nsha256 = '{}'",
            self.sha256()
        );
        fs::write(self.path("crate/pin.toml"), pin).unwrap();
    }

    pub fn sha256(&self) -> String {
        self.sh(&format!("sha256sum <vendor/{ARCHIVE} | cut -c-64"))
    }

    /// Shell code for `configure` to run.
    pub fn hook(&self, script: &str) {
        fs::write(self.path("home/hook"), script).unwrap();
    }

    /// A program that comes first on the build's `PATH`.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.path("bin").join(name);
        // Written by another process: a thread that forks while we hold it open would make it "busy".
        fs::write(self.path("script"), format!("#!/bin/sh\n{script}\n")).unwrap();
        self.sh(&format!("cp script bin/{name}"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// How many native builds have started.
    pub fn starts(&self) -> usize {
        fs::read_to_string(self.path("home/starts")).unwrap_or_default().lines().count()
    }

    pub fn list(&self, relative: &str) -> Vec<PathBuf> {
        fs::read_dir(self.path(relative))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect()
    }

    /// The build script as Cargo would start it, offline, with the vendor directory.
    pub fn script(&self) -> Script {
        self.script_of(env!("CARGO_BIN_EXE_fixture-recipe"))
    }

    pub fn script_of(&self, program: &str) -> Script {
        let mut command = Command::new(program);
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        command.env_clear().current_dir(self.path("crate")).env("PATH", path);
        // Launchers such as pyenv's find their installs through these.
        command.envs(std::env::vars().filter(|(name, _)| name.starts_with("PYENV")));
        command.envs([
            ("TARGET", TRIPLE),
            ("HOST", TRIPLE),
            ("NUM_JOBS", "2"),
            ("CARGO_PKG_NAME", "tiny-src"),
            ("HPC_SRC_ORIGINS", "none"),
        ]);
        let dirs = [
            ("CARGO_MANIFEST_DIR", "crate"),
            ("HOME", "home"),
            ("OUT_DIR", "out"),
            ("TMPDIR", "tmp"),
        ];
        let ours = [("HPC_SRC_CACHE", "cache"), ("HPC_SRC_VENDOR", "vendor")];
        command.envs(dirs.into_iter().chain(ours).map(|(name, dir)| (name, self.path(dir))));
        Script(command)
    }
}

pub struct Script(pub Command);

impl Script {
    pub fn set(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.0.env_remove(name);
        self
    }

    #[track_caller]
    pub fn succeeds(mut self) -> Built {
        Built::from(self.0.output().unwrap())
    }

    /// Asserts a failure whose report is short and has each of `parts`.
    #[track_caller]
    pub fn fails(mut self, parts: &[&str]) -> String {
        let output = self.0.output().unwrap();
        let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(1), "{report}");
        assert!(report.lines().count() < 30, "{report}");
        for part in parts {
            assert!(report.contains(part), "`{part}` is missing from:\n{report}");
        }
        report
    }
}

impl From<Output> for Built {
    #[track_caller]
    fn from(output: Output) -> Self {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let directives = String::from_utf8(output.stdout).unwrap();
        let root = directives
            .lines()
            .find_map(|line| line.strip_prefix("cargo::metadata=root="))
            .unwrap()
            .into();
        Self { directives, root }
    }
}

impl Built {
    /// Links the fixture's program with the directives' libraries, as rustc would, and runs it.
    pub fn link_and_run(&self, fixture: &Fixture) -> String {
        assert!(self.link(fixture).status().unwrap().success());
        fixture.sh("env -i ./linked")
    }

    pub fn link(&self, fixture: &Fixture) -> Command {
        let values = |key: &'static str| {
            self.directives.lines().filter_map(move |line| line.strip_prefix(key))
        };
        let mut cc = Command::new("cc");
        cc.args(["-fno-lto", "tiny-1.0/main.c", "-o", "linked"]).current_dir(fixture.path(""));
        cc.args(values("cargo::rustc-link-search=native=").map(|dir| format!("-L{dir}")));
        cc.args(
            values("cargo::rustc-link-lib=")
                .map(|library| format!("-l{}", library.rsplit('=').next().unwrap())),
        );
        cc
    }

    /// The environment that `configure` saw.
    pub fn seen(&self) -> String {
        fs::read_to_string(self.root.join("include/seen")).unwrap()
    }
}
