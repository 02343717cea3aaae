//! How a linked program behaves under different launchers and in different surroundings.

use hpc_src_tests::{assert_mentions, fails, succeeds};
use openmpi_src::mpirun;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

const PROBE: &str = env!("CARGO_BIN_EXE_probe");

fn probe(action: &str) -> Command {
    let mut command = Command::new(PROBE);
    command.arg(action);
    command
}

#[test]
fn a_launcher_without_pmix_is_refused_with_advice() {
    for variable in ["PMI_SIZE", "SLURM_STEP_NUM_TASKS", "FLUX_JOB_SIZE", "JSM_NAMESPACE_SIZE"] {
        assert_mentions(
            &fails(probe("rank").env(variable, "2")),
            &["2 copies", "srun --mpi=pmix", "mpirun"],
        );
        assert_mentions(&succeeds(probe("rank").env(variable, "1")), &["rank 0 of 1"]);
        succeeds(probe("rank").env(variable, "2").env("HPC_SRC_SINGLETON", "1"));
    }
    // A batch script has the job's variables, but is not a step.
    succeeds(probe("rank").env("SLURM_JOB_ID", "7").env("SLURM_NTASKS", "8"));
}

#[test]
fn a_launcher_that_gives_only_a_rank_is_refused() {
    for variable in ["PMI_RANK", "PALS_RANKID"] {
        assert_mentions(&fails(probe("rank").env(variable, "1")), &["several copies"]);
        succeeds(probe("rank").env(variable, "0"));
    }
}

#[test]
fn slurms_interactive_shell_may_run_one_copy_but_its_srun_not_several() {
    let in_step = |step: &str| {
        let mut command = probe("rank");
        command.envs([("SLURM_PTY_PORT", "40000"), ("SLURM_STEP_NUM_TASKS", "4")]);
        command.envs([("SLURM_PROCID", "0"), ("SLURM_STEP_ID", step)]);
        command
    };
    assert_mentions(&succeeds(&mut in_step("4294967290")), &["rank 0 of 1"]);
    assert_mentions(&fails(&mut in_step("0")), &["4 copies"]);
}

#[test]
fn another_installs_variables_have_no_effect() {
    let other = tempfile::tempdir().unwrap();
    std::fs::create_dir(other.path().join("etc")).unwrap();
    std::fs::write(other.path().join("etc/openmpi-mca-params.conf"), "pml = absent\n").unwrap();
    let variables = ["OPAL_PREFIX", "PMIX_PREFIX", "PRTE_PREFIX", "OMPI_PRTERUN"]
        .map(|name| (name, other.path()));
    let output =
        succeeds(mpirun().envs(variables).args(["-n", "2", "--oversubscribe", PROBE, "rank"]));
    assert_mentions(&output, &["rank 1 of 2"]);
}

#[test]
fn the_launcher_needs_no_home() {
    let args = ["-n", "2", "--oversubscribe", PROBE, "rank"];
    assert_mentions(&succeeds(mpirun().env_remove("HOME").args(args)), &["rank 1 of 2"]);
}

#[test]
fn a_small_job_is_not_pinned_unless_it_asks() {
    let cores = |options: &[&str]| {
        succeeds(mpirun().args(["-n", "1"]).args(options).args([
            "grep",
            "Cpus_allowed:",
            "/proc/self/status",
        ]))
    };
    let ours = std::fs::read_to_string("/proc/self/status").unwrap();
    assert_mentions(&ours, &[&cores(&[])]);
    let mask = cores(&["--bind-to", "hwthread"]);
    let digits = mask.split_once(':').unwrap().1.chars().filter_map(|digit| digit.to_digit(16));
    assert_eq!(digits.map(u32::count_ones).sum::<u32>(), 1);
}

#[test]
fn signals_panics_and_exit_codes_stay_rusts_own() {
    assert_mentions(&fails(&mut probe("overflow")), &["has overflowed its stack"]);
    assert_eq!(probe("panic").output().unwrap().status.code(), Some(101));
    let hung_up = probe("hang-up").output().unwrap();
    assert_eq!((hung_up.status.signal(), hung_up.stderr.len()), (Some(1), 0));
}
