//! `cargo xtask marian`, its launchers, and `marian-src`.

use guessmarian::{Build, Kind, Level};
use hpc_src_command_tests::{awkward_dir, sandbox, xtask};
use hpc_src_tests::project::{Project, checkout};
use hpc_src_tests::{assert_mentions, fails, succeeds};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const MARIAN: &str = "marian-src = { path = 'CHECKOUT/marian-src' }";
const TRAIN: &str =
    "--type transformer --enc-depth 1 --dec-depth 1 --dim-emb 32 --transformer-dim-ffn 64
    --transformer-heads 2 -t source capitals -v source.yml target.yml -m model.npz --mini-batch 64
    --after-batches 1200 --learn-rate 0.003 --lr-warmup 100 --seed 1 --workspace 64";
const MODEL: &str = "-m model.npz -v source.yml target.yml --workspace 64";

fn fixture() -> PathBuf {
    checkout().join("tests/fixtures/marian")
}

/// Lines of two to four words. The language to learn is the same in capitals.
fn sentences(seed: u64) -> impl Iterator<Item = String> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let words: Vec<String> =
            (0..random.usize(2..=4)).map(|_| format!("w{}", random.u8(..12))).collect();
        words.join(" ") + "\n"
    })
}

/// The directory that `MARIAN_DIR` names, where a workflow has built Marian from source; else the wheel's.
fn installed(shared: &Path) -> PathBuf {
    if let Some(dir) = std::env::var_os("MARIAN_DIR") {
        return dir.into();
    }
    let (first, moved) = (shared.join("first"), shared.join("moved"));
    assert_mentions(&succeeds(xtask("marian --prebuilt").arg(&first)), &["Installed"]);
    fs::rename(first, &moved).unwrap();
    assert_mentions(&succeeds(xtask("marian --prebuilt").arg(&moved)), &["Fresh"]);
    moved
}

#[test]
#[ignore = "downloads 600 MB; `cargo xtask ci` runs it"]
fn marian_trains_and_translates() {
    let (shared, project) =
        (awkward_dir(), Project::new(MARIAN, include_str!("../programs/translate.rs")));
    let dir = installed(shared.path());
    let guess = |program: &str, args: &str| {
        let mut command = Command::new(dir.join(program));
        command
            .args(args.split_whitespace())
            .current_dir(project.path(""))
            .env("CUDA_VISIBLE_DEVICES", "");
        command
    };

    let seen: Vec<String> = sentences(1).take(4000).collect();
    project.write("source", &seen.concat());
    project.write("capitals", &seen.concat().to_uppercase());
    assert_mentions(
        &succeeds(&mut guess("guessmarian", TRAIN)),
        &["no usable GPU", "Training finished"],
    );
    let seen: HashSet<String> = seen.into_iter().collect();
    let held_out: String = sentences(2).filter(|line| !seen.contains(line)).take(100_000).collect();
    project.write("input", &held_out);

    let decode = format!("{MODEL} --beam-size 1 --quiet-translation");
    let mut decoder = guess("guessmarian-decoder", &format!("{decode} --mini-batch 64"));
    let output = decoder.stdin(File::open(project.path("input")).unwrap()).output().unwrap();
    assert!(
        output.stdout == held_out.to_uppercase().as_bytes(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let scores = succeeds(&mut guess(
        "guessmarian-scorer",
        &format!("{MODEL} -t source capitals --summary"),
    ));
    assert_mentions(&scores, &["Total time"]);

    let mut api = project.cargo("run");
    let errors = succeeds(api.env("MARIAN_SRC_PREFIX", &dir).env("CUDA_VISIBLE_DEVICES", ""));
    assert!(fs::read_to_string(project.path("output")).unwrap() == held_out.to_uppercase());
    assert_eq!(errors.matches("absent.npz").count(), 2, "{errors}");

    // Python must not keep Ctrl-C to itself.
    let mut decoder = guess("guessmarian-decoder", &decode);
    let mut decoder =
        decoder.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = decoder.stdin.take().unwrap();
    input.write_all(b"w1 w2\n").unwrap();
    assert_eq!(
        BufReader::new(decoder.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(),
        "W1 W2"
    );
    succeeds(Command::new("sh").args(["-c", &format!("kill -s INT {}", decoder.id())]));
    assert_eq!(decoder.wait().unwrap().signal(), Some(2));
}

/// What the fixture's decoder prints, when it is built with these features and variables.
fn report_of(project: &Project, features: &str, variables: &[(&str, &str)]) -> String {
    let mut cargo = project.cargo(&format!("run --features={features}"));
    succeeds(cargo.env("MARIAN_SRC_SOURCE", fixture()).envs(variables.iter().copied()))
}

fn reporting_project() -> Project {
    let main = r#"fn main() {
        println!("prefix {}", marian_src::prefix().display());
        assert!(marian_src::Program::Decoder.command().env_clear().status().unwrap().success());
    }"#;
    Project::new(MARIAN, main)
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn the_recipe_sets_every_option_and_supplies_a_working_blas() {
    let project = reporting_project();
    let report = report_of(&project, "", &[]);
    let portable = [
        "BUILD_ARCH=x86-64",
        "COMPILE_SSE4_2=ON",
        "COMPILE_AVX=OFF",
        "COMPILE_AVX2=OFF",
        "COMPILE_AVX512=OFF",
    ];
    assert_mentions(&report, &portable);
    assert_mentions(
        &report,
        &["COMPILE_CUDA=OFF", "USE_SENTENCEPIECE=ON", "USE_MKL=OFF", "product right"],
    );
    assert!(!report.contains("compiled for avx2"));

    let prefix = report.lines().find_map(|line| line.strip_prefix("prefix ")).unwrap();
    let script = r#"c++ -xc++ - <"$0/src/main.cpp" -xnone $(pkg-config --cflags --libs marian) -o own; ./own"#;
    let mut own = Command::new("sh");
    own.args(["-euc", script])
        .arg(fixture())
        .env("PKG_CONFIG_PATH", format!("{prefix}/lib/pkgconfig"));
    assert_mentions(&succeeds(own.current_dir(project.path(""))), &["product right"]);

    let report = report_of(&project, "marian-src/mpi", &[("MARIAN_SRC_CPU", " AVX-2 ")]);
    assert_mentions(
        &report,
        &["COMPILE_AVX2=ON", "COMPILE_AVX512=OFF", "compiled for avx2", "MPI tick"],
    );

    succeeds(Command::new("cp").arg("-R").arg(fixture()).arg(project.path("source")));
    project.write("source/lose-the-blas", "");
    let refusal = |name: &str, value: &Path| {
        fails(
            project
                .cargo("build")
                .env("MARIAN_SRC_SOURCE", project.path("source"))
                .env(name, value),
        )
    };
    assert_mentions(&refusal("MKLROOT", Path::new("")), &["BLAS_FOUND is not defined"]);
    assert_mentions(&refusal("MKLROOT", Path::new("/usr/share")), &["MKLROOT", "mkl.h"]);
    assert_mentions(
        &refusal("MARIAN_SRC_CPU", Path::new("mmx")),
        &["MARIAN_SRC_CPU", "avx512vnni"],
    );
}

#[test]
#[ignore = "downloads 220 MB; `cargo xtask ci --full` runs it"]
fn full_mkl_multiplies_from_the_wheels_and_from_the_host() {
    let project = reporting_project();
    let report = report_of(&project, "marian-src/mkl,marian-src/native", &[]);
    assert_mentions(
        &report,
        &["Intel Simplified Software License", "USE_MKL=ON", "BUILD_ARCH=native", "product right"],
    );
    let prefix = report.lines().find_map(|line| line.strip_prefix("prefix ")).unwrap();
    let flags = fs::read_to_string(format!("{prefix}/lib/pkgconfig/marian.pc")).unwrap();
    let mkl = flags.split(' ').find_map(|word| word.strip_suffix("/lib/libmkl_core.a")).unwrap();
    assert_mentions(
        &report_of(&project, "", &[("MKLROOT", mkl)]),
        &["USE_MKL=ON", "product right"],
    );
}

/// A directory with the fixture built for this node, and scripts in place of these other builds.
fn directory_with(levels: &[Level], dir: &Path) {
    succeeds(xtask("marian --cpu").arg(dir).env("MARIAN_SRC_SOURCE", fixture()));
    for &level in levels {
        let bin = dir.join(format!("builds/{}/bin", Build { kind: Kind::Cpu, level }));
        let script =
            format!("#!/bin/sh\necho built for {level}:; printf '[%s]' \"$@\"; cat; exit $#\n");
        let write =
            r#"mkdir -p "$0"; printf %s "$1" >"$0/marian-scorer"; chmod +x "$0/marian-scorer""#;
        succeeds(Command::new("sh").args(["-euc", write]).arg(bin).arg(script));
    }
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn a_source_build_runs_from_a_moved_directory_and_everything_passes_through() {
    let shared = awkward_dir();
    fs::write(shared.path().join("notes"), "").unwrap();
    assert_mentions(&fails(xtask("marian").arg(shared.path())), &["did not write it"]);
    let (first, dir, level) =
        (shared.path().join("first"), shared.path().join("moved"), Level::of_this_cpu().unwrap());
    directory_with(&[level], &first);
    fs::rename(first, &dir).unwrap();
    assert_mentions(
        &succeeds(xtask("marian --cpu").arg(&dir)),
        &["Fresh", &format!("cpu-{level}")],
    );

    let mut decoder = Command::new(dir.join("guessmarian-decoder"));
    let report = succeeds(decoder.env_clear().env("LD_DEBUG", "libs"));
    assert_mentions(&report, &["product right", "on the CPU", "/moved/builds/"]);
    assert!(!report.contains("/store/"), "{report}");

    std::os::unix::fs::symlink(dir.join("guessmarian-scorer"), shared.path().join("score"))
        .unwrap();
    fs::write(shared.path().join("input"), "input").unwrap();
    let mut scorer = Command::new(shared.path().join("score"));
    scorer
        .args(["a b", "", "$HOME"])
        .env("SECRET", "hidden")
        .stdin(File::open(shared.path().join("input")).unwrap());
    let output = scorer.output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        format!("built for {level}:\n[a b][][$HOME]input")
    );
    assert_eq!((output.status.code(), output.stderr.lines().count()), (Some(3), 1));
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_an_older_cpu_gets_an_older_build_and_adds_its_own() {
    let dir = tempfile::tempdir().unwrap();
    directory_with(&[Level::Avx, Level::Avx2, Level::Avx512Vnni], dir.path());
    let on = |cpu: &str, program: &Path| {
        let mut qemu = sandbox(&["qemu-user"]);
        qemu.args(["qemu-x86_64", "-cpu", cpu]).arg(program);
        qemu
    };
    let scorer = dir.path().join("guessmarian-scorer");
    for (cpu, build) in [("SandyBridge", "avx:"), ("Haswell", "avx2:"), ("Haswell,-fma", "avx:")] {
        assert_mentions(&succeeds(&mut on(cpu, &scorer)), &[&format!("built for {build}")]);
    }
    for cpu in ["core2duo", "Nehalem"] {
        assert_mentions(&fails(&mut on(cpu, &scorer)), &["can run none of", "cargo xtask marian"]);
    }

    let mut add = on("Nehalem", &checkout().join("target/debug/xtask"));
    succeeds(add.args(["marian", "--cpu"]).arg(dir.path()).env("MARIAN_SRC_SOURCE", fixture()));
    assert_mentions(&succeeds(&mut on("Nehalem", &scorer)), &["cpu-sse4.2", "COMPILE_AVX=OFF"]);
    // QEMU does not follow the launcher's exec, so run the build and its BLAS there directly.
    let program = dir.path().join("builds/cpu-sse4.2/bin/marian");
    assert_mentions(&succeeds(&mut on("Nehalem", &program)), &["product right"]);
}
