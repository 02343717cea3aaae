//! Jobs on more than a laptop. These need root on Debian; `cargo xtask ci --full` runs them.

use hpc_src_command_tests::{PATCH, RSMPI, awkward_dir, conda, file, hpc, job_project, sandbox};
use hpc_src_tests::project::{Project, checkout, run_smoke_tests};
use hpc_src_tests::{assert_mentions, fails, succeeds};
use hpc_store::store::Store;
use std::path::{Path, PathBuf};
use std::process::Command;
use xtask::tools;

fn bundle(project: &Project, dir: &Path) -> PathBuf {
    succeeds(&mut hpc(project, "bundle --out out"));
    std::fs::rename(project.path("out"), dir.join("moved")).unwrap();
    dir.join("moved")
}

/// What the last of four ranks has mapped, on a second host that cannot see the store.
fn across_two_hosts(bundle: &Path, settings: &[(&str, &str)]) -> String {
    let mut job = sandbox(&[]);
    job.arg("sh").arg(file("scripts/two_hosts.sh")).arg(Store::locate().unwrap().root());
    job.arg(bundle.join("bin/mpirun")).args(["--host", "10.77.0.1:2,10.77.0.2:2"]);
    let output =
        succeeds(job.arg(bundle.join("bin/app")).arg("maps").envs(settings.iter().copied()));
    assert_mentions(&output, &["rank 1 of 4 on first", "rank 3 of 4 on second"]);
    output
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_a_bundle_runs_across_two_hosts() {
    let dir = awkward_dir();
    across_two_hosts(&bundle(&job_project(""), dir.path()), &[]);
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_a_cuda_bundle_runs_across_two_hosts() {
    let dir = awkward_dir();
    let bundle = bundle(&job_project("'cuda'"), dir.path());
    for file in
        ["lib/openmpi/mca_accelerator_cuda.so", "lib/ucx/libuct_cuda.so", "lib/libcudart.so.13"]
    {
        assert!(bundle.join(file).exists(), "{file}");
    }
    assert!(!bundle.join("lib/libcuda.so.1").exists());
    let over_ucx = &hpc_src_tests::UCX[..4];
    assert_mentions(
        &across_two_hosts(&bundle, over_ucx),
        &["moved/lib/libmpi.so", "moved/lib/libucp.so"],
    );
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_jobs_run_under_slurm() {
    let project = job_project("");
    project.build();
    let under_slurm = |script: &str| {
        let mut slurm = sandbox(&["slurmd", "slurmctld", "slurm-client", "munge", "libpmix-dev"]);
        slurm.arg("sh").arg(file("scripts/slurm.sh")).arg(script).current_dir(project.path(""));
        slurm
    };
    let output = succeeds(&mut under_slurm(
        "srun --mpi=pmix -n 4 target/debug/app
         salloc -n 3 cargo hpc run --offline
         salloc -n 4 cargo hpc run --offline -n 2
         srun -n 1 target/debug/app
         cargo hpc doctor",
    ));
    assert_mentions(&output, &["3 of 4", "2 of 3", "1 of 2", "0 of 1", "with its PMIx plugin"]);
    let refusal = fails(&mut under_slurm("srun -n 2 target/debug/app"));
    assert_mentions(&refusal, &["2 copies", "srun --mpi=pmix"]);

    project.write(
        "shell",
        r#"[ "$SLURM_PROCID" = 0 ] || exit 0
        target/debug/app
        srun --overlap -n 3 target/debug/app || echo "srun failed"
        sbatch -n 1 --output batch.log --wrap target/debug/app"#,
    );
    project.write("login", "#!/bin/sh\nexec sh shell\n");
    for interactive in ["salloc -n 3", "srun -n 3 --pty ./login"] {
        let output = succeeds(&mut under_slurm(&format!(
            "chmod +x login; SHELL=/bin/sh script -qec 'SHELL=./login {interactive}' /dev/null
             while squeue --noheader | grep -q .; do sleep 0.2; done; cat batch.log"
        )));
        assert_mentions(&output, &["3 copies", "srun failed"]);
        assert_eq!(output.matches("rank 0 of 1 on").count(), 2, "{output}");
    }
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_checked_data_moves_over_soft_roce() {
    let packages = ["qemu-system-x86", "busybox-static", "linux-image-amd64"];
    let kernel = tools::with_dependencies(
        &xtask::shell().unwrap(),
        &[&packages[..], &["iproute2"]].concat(),
    );
    let kernel = kernel.unwrap();
    // The shared form must also find its provider, which is a plugin there.
    for features in ["", "'shared'"] {
        let dir = tempfile::tempdir().unwrap();
        let bundle = bundle(&job_project(features), dir.path());
        let mut guest = sandbox(&packages);
        guest.arg("sh").arg(file("scripts/soft_roce.sh")).arg(&kernel).arg(bundle);
        let output = succeeds(guest.arg("/job/bin/mpirun -n 2 --oversubscribe /job/bin/app"));
        assert_mentions(&output, &["rank 1 of 2 on guest", "job ended with 0"]);
        // Two megabytes, in packets of at most a kilobyte.
        let packets: u32 = output
            .split("packets ")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .trim()
            .parse()
            .unwrap();
        assert!(packets >= 2048, "{output}");
    }
}

#[test]
#[ignore = "needs root, and builds the stack again; `cargo xtask ci --full` runs it"]
fn full_a_vendored_project_builds_with_no_network() {
    let project = job_project("");
    // As users have it, so that our own crates are vendored too.
    project.set_dependencies(&format!(
        "{RSMPI}\n{}",
        PATCH.replace("path = 'CHECKOUT/mpi-sys'", "git = 'file://CHECKOUT'")
    ));
    succeeds(&mut hpc(&project, "vendor vendored"));
    let mut build = sandbox(&[]);
    build.args([env!("CARGO"), "hpc", "run", "-n", "2", "--config", "vendored/.cargo/config.toml"]);
    build.env("HPC_SRC_CACHE", project.path("cache")).env("CARGO_HOME", project.path("cargo"));
    let output = succeeds(build.current_dir(project.path("")));
    assert_mentions(&output, &["openmpi 5.0.7: configure", "ucx 1.18.1: compile", "rank 1 of 2"]);
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_debians_mpis_are_refused_with_advice() {
    let project = job_project("");
    let app = project.build();
    let mut mpich = sandbox(&["libopenmpi-dev", "mpich"]);
    assert_mentions(
        &fails(mpich.args(["mpiexec.hydra", "-n", "2"]).arg(app)),
        &["2 copies", "mpirun"],
    );

    // These links are made when the packages are installed.
    let script = r#"lib=$(echo /usr/lib/*/openmpi); mkdir -p links/bin "links/${lib#/usr}/.."
        ln -s "$lib/lib/libmpi.so" "links/${lib#/usr}/.."; ln -s mpirun.openmpi links/bin/mpirun
        mount -t overlay overlay -o lowerdir=links:/usr /usr; cargo hpc run --offline -n 2"#;
    let mut debian = sandbox(&["libopenmpi-dev", "mpich"]);
    debian.args(["sh", "-euc", script]).env("OPENMPI_SRC_PREFIX", "/usr");
    let output = debian.current_dir(project.path("")).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // Debian 12 has Open MPI 4, and Debian 13 has 5.
    assert_mentions(
        &text,
        &[if output.status.success() { "rank 1 of 2" } else { "feature `bindgen`" }],
    );
}

#[test]
#[ignore = "needs micromamba and root; `cargo xtask ci --full` runs it"]
fn full_conda_forges_open_mpi_runs_and_bundles() {
    let site = conda("openmpi=5");
    let prefix = [("OPENMPI_SRC_PREFIX", site.to_str().unwrap())];
    run_smoke_tests("", "defaults::", &prefix);

    let (project, dir) = (job_project(""), tempfile::tempdir().unwrap());
    succeeds(hpc(&project, "bundle --out").arg(dir.path()).envs(prefix));
    let script = r#"mount -t tmpfs tmpfs "$0"; "$1/bin/mpirun" -n 2 --oversubscribe "$1/bin/app""#;
    let output = succeeds(sandbox(&[]).args(["sh", "-euc", script]).args([&site, dir.path()]));
    assert_mentions(&output, &["rank 1 of 2"]);
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_many_launches_leave_nothing_behind() {
    let project = job_project("");
    project.build();
    let script = r#"export TMPDIR=/dev/shm
        for _ in $(seq 200); do cargo hpc run -q --offline -n 2 >/dev/null; done
        cargo hpc run -q --offline -n 2 -- wait >/dev/null 2>&1 &
        until [ "$(ls /dev/shm | grep -c sm_segment)" = 2 ]; do sleep 0.1; done
        kill -s KILL "$(grep -lx app /proc/[0-9]*/comm | cut -d/ -f3 | tail -n 1)"
        if wait $!; then exit 1; fi
        echo "files: [$(ls -A /dev/shm)] processes: [$(cat /proc/[0-9]*/comm | grep -E 'app|prte|mpirun')]""#;
    let output = succeeds(sandbox(&[]).args(["sh", "-euc", script]).current_dir(project.path("")));
    assert_mentions(&output, &["files: [] processes: []"]);
}

#[test]
#[ignore = "needs root; `cargo xtask ci --full` runs it"]
fn full_a_cramped_container_runs_local_jobs() {
    let (project, dir) = (job_project(""), tempfile::tempdir().unwrap());
    let bundle = bundle(&project, dir.path());
    // No ssh, no home, little shared memory, and no reading of other processes.
    let script = r#"mount -o remount,size=$1 /dev/shm; mkdir -p "$0/path"; ln -sf "$(command -v readlink)" "$0/path"
        python3 "$2" /usr/bin/env -i PATH="$0/path" "$0/bin/mpirun" -n 8 --oversubscribe "$0/bin/app""#;
    for size in ["64m", "1m"] {
        let mut container = sandbox(&[]);
        container
            .args(["sh", "-euc", script])
            .arg(&bundle)
            .arg(size)
            .arg(file("python/without_cma.py"));
        assert_mentions(&succeeds(&mut container), &["rank 7 of 8"]);
    }
}

#[test]
#[ignore = "builds the committed tree; `cargo xtask ci --full` runs it"]
fn full_cargo_hpc_installs_from_git() {
    let root = tempfile::tempdir().unwrap();
    let mut install = Command::new(env!("CARGO"));
    install.args(["install", "--debug", "--git", &format!("file://{}", checkout().display())]);
    succeeds(install.args(["cargo-hpc", "--root"]).arg(root.path()));
    let mut installed = Command::new(root.path().join("bin/cargo-hpc"));
    assert_mentions(&succeeds(installed.args(["hpc", "doctor"])), &["between hosts"]);
}
