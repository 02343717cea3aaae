//! A user's project, outside the checkout.

use crate::succeeds;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

/// The program of the README's first command.
pub const HELLO: &str = include_str!("../examples/hello.rs");

/// The root of this repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs the MPI smoke tests whose names have `filter` on another variant of the stack.
pub fn run_smoke_tests(features: &str, filter: &str, variables: &[(&str, &str)]) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "test",
        "--package=hpc-src-tests",
        "--test=mpi",
        "--target-dir=target/variants",
        "--features",
        features,
    ]);
    // A variant may be linked dynamically.
    cargo.args(["--", filter, "--skip=a_static_program"]).envs(variables.iter().copied());
    let output = succeeds(cargo.current_dir(checkout()));
    assert!(output.contains("defaults::messages ... ok"), "{output}");
}

const PACKAGE: &str = "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false";

/// A target directory with the engine in it, which saves each project half a minute.
fn compiled_engine() -> &'static Path {
    static TARGET: LazyLock<PathBuf> = LazyLock::new(|| {
        let dir = checkout().join("target/compiled-engine");
        fs::create_dir_all(dir.join("src")).unwrap();
        let lock = fs::File::create(dir.join("lock")).unwrap();
        lock.lock().unwrap();
        let engine = format!("hpc-build = {{ path = {:?} }}", checkout().join("hpc-build"));
        let manifest =
            format!("{}\n[build-dependencies]\n{engine}", PACKAGE.replace("app", "seed"));
        for (file, text) in
            [("Cargo.toml", &*manifest), ("build.rs", "fn main() {}"), ("src/lib.rs", "")]
        {
            // Written once, so that Cargo changes nothing while another test is copying.
            if fs::read_to_string(dir.join(file)).ok().as_deref() != Some(text) {
                fs::write(dir.join(file), text).unwrap();
            }
        }
        fs::copy(checkout().join("Cargo.lock"), dir.join("Cargo.lock")).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        succeeds(cargo.args(["check", "--target-dir=target"]).current_dir(&dir));
        dir.join("target")
    });
    &TARGET
}

/// A package named `app` in a temporary directory whose name has spaces, brackets and an accent.
pub struct Project(TempDir);

impl Project {
    /// `manifest` follows the line `[dependencies]`; in it, `CHECKOUT` stands for this repository.
    pub fn new(manifest: &str, main: &str) -> Self {
        let project = Self(TempDir::with_prefix("my projét (1) ").unwrap());
        project.set_dependencies(manifest);
        project.write("src/main.rs", main);
        // The same versions as we test with, and no need to ask the registry about them.
        fs::copy(checkout().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
        succeeds(Command::new("cp").arg("-a").arg(compiled_engine()).arg(project.path("target")));
        project
    }

    /// Replaces all that follows `[dependencies]`.
    pub fn set_dependencies(&self, manifest: &str) {
        let manifest = manifest.replace("CHECKOUT", checkout().to_str().unwrap());
        self.write("Cargo.toml", &format!("{PACKAGE}\n[dependencies]\n{manifest}\n"));
    }

    /// A path inside the project.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// Writes a file of the project.
    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    /// Cargo with these space-separated arguments, as run from a shell in the project.
    pub fn cargo(&self, args: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(args.split(' ')).current_dir(self.0.path());
        cargo.env_remove("CARGO_TARGET_DIR").env_remove("LD_LIBRARY_PATH");
        cargo
    }

    /// As [`Self::cargo`], but it fails if the store lacks anything that needs compiling.
    pub fn cargo_without_native_builds(&self, args: &str) -> Command {
        let mut cargo = self.cargo(args);
        let refusing = checkout().join("tests/fixtures/no-native-builds");
        let path = format!("{}:{}", refusing.display(), std::env::var("PATH").unwrap());
        cargo.env("PATH", path);
        cargo
    }

    /// Builds the project and returns its program.
    pub fn build(&self) -> PathBuf {
        succeeds(&mut self.cargo("build"));
        self.path("target/debug/app")
    }
}
