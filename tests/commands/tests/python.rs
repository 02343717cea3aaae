//! `cargo xtask horovod` and `cargo xtask bluefog`.

use hpc_src_command_tests::{awkward_dir, conda, file, xtask};
use hpc_src_tests::project::checkout;
use hpc_src_tests::{assert_mentions, fails, succeeds};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A directory for the commands' `--dir`.
struct Place(TempDir);

impl Place {
    fn new() -> Self {
        Self(awkward_dir())
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn xtask(&self, args: &str) -> Command {
        let mut command = xtask(args);
        command.arg("--dir").arg(self.0.path());
        command
    }

    /// Runs shell code after sourcing the env file, with `$EXAMPLES` and `$TESTS` naming our scripts.
    fn sh(&self, package: &str, script: &str) -> String {
        let mut sh = Command::new("timeout");
        sh.args(["600", "sh", "-euc", &format!(". ./{package}.env; {script}")])
            .current_dir(self.0.path());
        sh.env("EXAMPLES", checkout().join("python/examples")).env("TESTS", file("python"));
        succeeds(sh.env("PYTHONDONTWRITEBYTECODE", "1").env_remove("LD_LIBRARY_PATH"))
    }

    /// An example must end with equal weights on two ranks, and with those of one process.
    fn trains(&self, example: &str, launcher_option: &str) {
        let script = format!(
            r#"rm -rf one two; mkdir one two
            horovodrun {launcher_option} -np 2 -H localhost:2 python "$EXAMPLES/train_{example}.py" two
            python "$EXAMPLES/train_{example}.py" one
            python "$TESTS/compare_weights.py""#
        );
        assert_mentions(&self.sh("horovod", &script), &["accuracy 0.9", "the weights agree"]);
    }

    fn runs_bluefog(&self) {
        let script = r#"bfrun -np 4 python "$TESTS/bluefog_optimizers.py""#;
        assert_eq!(self.sh("bluefog", script), "all optimizers work\n");
        let check = format!("python '{}/python/checks/bluefog_torch.py' 4", checkout().display());
        for option in ["", "--use-infiniband"] {
            let output = self.sh("bluefog", &format!("bfrun -np 4 {option} {check}"));
            assert!(output.starts_with("check passed") && output.lines().count() == 1, "{output}");
        }
    }

    /// A virtual environment of the user's own, with these packages.
    fn own_venv(&self, python: &Path, packages: &str) -> PathBuf {
        succeeds(Command::new(python).args(["-m", "venv"]).arg(self.path("own")));
        self.install(packages);
        self.path("own/bin/python")
    }

    fn install(&self, packages: &str) {
        let uv = xtask::tools::from_pypi(&xtask::shell().unwrap(), &["uv==0.14.0"]).unwrap();
        let mut uv = Command::new(uv.join("bin/uv"));
        uv.args(["pip", "install", "--system-certs", "--python"]).arg(self.path("own"));
        succeeds(uv.args(packages.split(' ')));
    }

    /// The name, size and time of every file but bytecode.
    fn files(&self) -> String {
        let listing = "find . -name __pycache__ -prune -o ! -type d -printf '%p %s %T@\\n' | sort";
        succeeds(Command::new("sh").args(["-c", listing]).current_dir(self.0.path()))
    }
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn horovod_trains_with_keras_3() {
    let place = Place::new();
    assert_mentions(&succeeds(&mut place.xtask("horovod")), &["tensorflow-cpu 2.22.1", "Passed"]);
    assert_mentions(&succeeds(&mut place.xtask("horovod")), &["Fresh"]);
    place.trains("keras", "");
    place.trains("tape", "");
    let features = r#"horovodrun -np 2 -H localhost:2 python "$TESTS/keras_features.py" ."#;
    assert_mentions(&place.sh("horovod", features), &["all features work"]);

    let maps = place.sh(
        "horovod",
        r#"once=$(env); . ./horovod.env; [ "$once" = "$(env)" ]; [ -z "${LD_LIBRARY_PATH-}" ]; pip check
        mpirun -n 1 python -c 'import horovod.tensorflow as hvd; hvd.init(); print(open("/proc/self/maps").read())'"#,
    );
    assert!(maps.contains("/libmpi.so") && !maps.contains("/store/"), "{maps}");

    // This one builds and installs, and only the check can tell that it is useless.
    let before = place.files();
    let mut broken = place.xtask("horovod");
    broken.env("HOROVOD_SRC_SOURCE", checkout().join("tests/fixtures/horovod"));
    assert_mentions(&fails(&mut broken), &["the check failed"]);
    assert!(before == place.files(), "a failed run changed the environment");
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn what_cannot_work_is_refused_and_the_users_packages_stay() {
    let place = Place::new();
    assert_mentions(
        &fails(&mut place.xtask("horovod --python /bin/true")),
        &["/bin/true", "Python 3.9"],
    );
    assert_mentions(&fails(place.xtask("bluefog").env("CXX", "no-such-cxx")), &["no-such-cxx"]);
    assert_mentions(&fails(&mut place.xtask("bluefog --editable /usr")), &["not a checkout"]);

    // TensorFlow needs a later protobuf.
    let python = place.own_venv(Path::new("python3"), "protobuf==3.20.3");
    let before = place.files();
    let refusal = fails(place.xtask("horovod").arg("--python").arg(&python));
    assert_mentions(&refusal, &["leave its packages as they are", "protobuf"]);
    assert_eq!(before, place.files());
}

fn both_packages_work_on(version: &str) {
    let (place, python) = (Place::new(), conda(&format!("python={version}")).join("bin/python"));
    succeeds(place.xtask("horovod --torch --tensorflow").arg("--python").arg(&python));
    for example in ["torch", "tape", "keras"] {
        place.trains(example, "");
    }
    succeeds(place.xtask("bluefog").arg("--python").arg(place.path("horovod-venv")));
    place.runs_bluefog();
    assert_mentions(
        &place.sh("bluefog", r#"bfrun -np 4 python "$EXAMPLES/train_bluefog.py""#),
        &["accuracy 0.9"],
    );
    place.trains("torch", "--gloo");
}

#[test]
#[ignore = "needs micromamba; `cargo xtask ci --full` runs it"]
fn full_python_3_11() {
    both_packages_work_on("3.11");
}

#[test]
#[ignore = "needs micromamba; `cargo xtask ci --full` runs it"]
fn full_python_3_12() {
    both_packages_work_on("3.12");
}

#[test]
#[ignore = "needs micromamba; `cargo xtask ci --full` runs it"]
fn full_python_3_13() {
    both_packages_work_on("3.13");
}

#[test]
#[ignore = "downloads two of torch; `cargo xtask ci --full` runs it"]
fn full_the_users_older_torch_is_used_and_an_upgrade_rebuilds() {
    let place = Place::new();
    let python = place.own_venv(Path::new("python3"), "torch==2.5.1 psutil==5.9.8 scikit-learn");
    let before = place.files();
    assert_mentions(
        &succeeds(place.xtask("horovod").arg("--python").arg(python)),
        &["torch 2.5.1"],
    );
    let after = place.files();
    let after: std::collections::HashSet<&str> = after.lines().collect();
    assert_eq!(before.lines().find(|file| !after.contains(file)), None);
    assert!(!place.sh("horovod", "python -m pip list").contains("tensorflow"));
    place.trains("torch", "");

    place.install("torch==2.16.0");
    assert_mentions(&succeeds(&mut place.xtask("horovod")), &["torch 2.16.0", "Passed"]);
    place.trains("torch", "");
}

#[test]
#[ignore = "builds CUDA-aware MPI; `cargo xtask ci --full` runs it"]
fn full_nccl_is_built_in_beside_torchs_own() {
    let place = Place::new();
    let kernels = std::env::var("NCCL_SRC_KERNELS").unwrap_or_default();
    for (package, args) in [("horovod", "horovod --torch --nccl"), ("bluefog", "bluefog --nccl")] {
        succeeds(place.xtask(args).arg("--nccl-kernels").arg(&kernels));
        for imports in
            [format!("torch, {package}.torch as ours"), format!("{package}.torch as ours, torch")]
        {
            let report =
                "print('ours', bool(ours.nccl_built()), 'theirs', torch.cuda.nccl.version())";
            let output = place.sh(package, &format!(r#"python -c "import {imports}; {report}""#));
            assert_mentions(&output, &["ours True theirs (2, 32, 3)"]);
        }
    }
}

#[test]
#[ignore = "builds BlueFog twice; `cargo xtask ci --full` runs it"]
fn full_an_editable_bluefog_follows_its_checkout() {
    use hpc_store::source::{Origins, Pin};
    let pin = Pin::read(&checkout().join("python/bluefog-src")).unwrap();
    let (store, origins) =
        (hpc_store::store::Store::locate().unwrap(), Origins::from_env().unwrap());
    let archive = store.fetch(&origins, &pin.archive.unwrap()).unwrap();
    let place = Place::new();
    succeeds(Command::new("tar").arg("-xf").arg(archive).current_dir(place.path("")));
    let source = place.path("bluefog-0.3.0");
    let append = |file: &str, text: &str| {
        fs::write(source.join(file), fs::read_to_string(source.join(file)).unwrap() + text)
            .unwrap();
    };
    let install = || succeeds(place.xtask("bluefog").arg("--editable").arg(&source));
    let print = |code: &str| {
        place.sh("bluefog", &format!("python -c 'import bluefog.torch as bf; print({code})'"))
    };

    assert_mentions(&install(), &["Patched", "Passed"]);
    assert_mentions(&install(), &["Fresh"]);
    append("bluefog/torch/__init__.py", "\nEDITED = 7\n");
    assert_eq!(print("bf.EDITED"), "7\n");
    append("bluefog/common/common.cc", "\nextern \"C\" int edited() { return 8; }\n");
    assert!(!install().contains("Patched"));
    assert_eq!(print("bf.mpi_ops._basics._MPI_LIB_CTYPES.edited()"), "8\n");
    place.runs_bluefog();

    succeeds(&mut place.xtask("bluefog"));
    assert_eq!(print(r#"hasattr(bf, "EDITED")"#), "False\n");
}
