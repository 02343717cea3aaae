//! `cargo hpc` on one machine, in a project that has only the `mpi-sys` patch.

use hpc_src_command_tests::{awkward_dir, hpc, job_project, path_with_cargo_hpc};
use hpc_src_tests::project::{HELLO, Project, checkout};
use hpc_src_tests::{assert_mentions, fails, succeeds};
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Starts two ranks that never finish, and returns their process ids.
fn waiting_job(project: &Project) -> (Child, Vec<String>) {
    let mut run = hpc(project, "run -q -n 2 -- wait");
    let mut job =
        run.stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
    let lines = BufReader::new(job.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let ranks =
        lines.filter_map(|line| Some(line.strip_prefix("pid ")?.to_owned())).take(2).collect();
    (job, ranks)
}

fn kill(signal: &str, process: &str) {
    succeeds(Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, signal, process]));
}

/// The job's exit code, once it and its ranks have ended. The limit only keeps a failure from hanging.
fn end_of(mut job: Child, ranks: &[String]) -> Option<i32> {
    let is_alive = |rank: &String| {
        fs::read_to_string(format!("/proc/{rank}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    };
    let start = Instant::now();
    while job.try_wait().unwrap().is_none() || ranks.iter().any(is_alive) {
        assert!(start.elapsed() < Duration::from_secs(10), "the job or a rank is still running");
        std::thread::sleep(Duration::from_millis(20));
    }
    job.wait().unwrap().code()
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn run_launches_and_passes_everything_through() {
    let project = job_project("");
    let cores = format!("with {} cores", std::thread::available_parallelism().unwrap());
    assert_mentions(&succeeds(&mut hpc(&project, "run -n 5")), &["rank 4 of 5", &cores]);
    assert_mentions(&succeeds(&mut hpc(&project, "run --hosts localhost:3")), &["rank 2 of 3"]);
    project.write("hosts", "\u{feff}# ours\r\nlocalhost : 2\r\n");
    assert_mentions(&succeeds(&mut hpc(&project, "run --hostfile hosts")), &["rank 1 of 2"]);
    assert_mentions(&fails(&mut hpc(&project, "run --hosts a:x")), &["`a:x`", "number"]);

    let awkward = [":", "-n", "--mca", "a b", "", "$HOME", "it's", "--"];
    let echoed = succeeds(hpc(&project, "run -n 1 -- echo").args(awkward));
    assert_mentions(&echoed, &[&format!("{awkward:?}")]);
    assert_eq!(hpc(&project, "run -n 2 -- exit 42").output().unwrap().status.code(), Some(42));

    let (job, ranks) = waiting_job(&project);
    kill("INT", &format!("-{}", job.id()));
    assert_eq!(end_of(job, &ranks), Some(130));
    let (job, ranks) = waiting_job(&project);
    kill("KILL", &ranks[1]);
    assert_eq!(end_of(job, &ranks), Some(137));

    for runner in ["cargo hpc run -n 3", "cargo hpc run -n 3 --"] {
        project.write(".cargo/config.toml", &format!("[target.'cfg(unix)']\nrunner = '{runner}'"));
        let output = succeeds(project.cargo("run -- echo -n").env("PATH", path_with_cargo_hpc()));
        assert_mentions(&output, &["rank 2 of 3", r#"["-n"]"#]);
    }

    project.write("src/bin/other.rs", "fn main() { compile_error!(\"broken\") }");
    assert_eq!(hpc(&project, "run").output().unwrap().status.code(), Some(101));
    project.write("src/bin/other.rs", "fn main() {}");
    assert_mentions(&fails(&mut hpc(&project, "run")), &["--bin", "app, other"]);
    assert_mentions(&succeeds(&mut hpc(&project, "run -n 2 --bin app")), &["rank 1 of 2"]);
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn env_is_enough_to_build_and_run_c() {
    let project = job_project("");
    project.write(
        "env.sh",
        &String::from_utf8(hpc(&project, "env").output().unwrap().stdout).unwrap(),
    );
    fs::copy(checkout().join("tests/c/profiled.c"), project.path("ring.c")).unwrap();
    let script = r#". ./env.sh; once=$(env); . ./env.sh; [ "$once" = "$(env)" ]
        [ -z "${LD_LIBRARY_PATH-}" ]
        mpicc ring.c -o one; cc ring.c -o two $(pkg-config --cflags --libs ompi-c)
        mpirun --allow-run-as-root --oversubscribe -n 2 ./one; ./two
        python3 -c 'import ctypes, os; ctypes.CDLL(os.environ["MPI4PY_LIBMPI"]).MPI_Wtick'"#;
    let mut sh = Command::new("sh");
    succeeds(sh.args(["-euc", script]).current_dir(project.path("")).env_remove("LD_LIBRARY_PATH"));
    assert_mentions(
        &succeeds(&mut hpc(&project, "env --format modulefile")),
        &["#%Module", "prepend-path PATH"],
    );
}

fn run_bundle(bundle: &Path, argument: &str) -> String {
    let mut mpirun = Command::new(bundle.join("bin/mpirun"));
    mpirun.args(["-n", "2", "--oversubscribe"]).arg(bundle.join("bin/app")).arg(argument);
    succeeds(
        mpirun.env_clear().env("PATH", "/usr/bin:/bin").envs(hpc_src_tests::UCX.iter().copied()),
    )
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn a_bundle_runs_after_a_move_and_keeps_what_others_wrote() {
    let (project, elsewhere) = (job_project("'shared'"), awkward_dir());
    assert_mentions(&fails(&mut hpc(&project, "bundle --out src")), &["did not write it"]);
    succeeds(&mut hpc(&project, "bundle --out out"));
    let moved = elsewhere.path().join("moved");
    fs::rename(project.path("out"), &moved).unwrap();
    let maps = run_bundle(&moved, "maps");
    assert_mentions(&maps, &["rank 1 of 2", "moved/lib/libmpi.so", "moved/lib/ucx/libuct_cma"]);
    assert!(!maps.contains("/store/"), "{maps}");
    for file in ["share/licenses/openmpi/LICENSE", "lib/libibverbs/libmlx5-rdmav34.so"] {
        assert!(moved.join(file).exists(), "{file}");
    }
    // Started by no launcher of ours, Open MPI must still read the bundle's own settings.
    fs::write(moved.join("etc/openmpi-mca-params.conf"), "pml = absent\n").unwrap();
    assert_mentions(&fails(&mut Command::new(moved.join("bin/app"))), &["absent"]);

    // The program of the README finds the bundle's launcher by itself.
    let setting = "pml = ob1\n";
    fs::write(moved.join("etc/openmpi-mca-params.conf"), setting).unwrap();
    fs::write(moved.join("lib/results.txt"), "mine").unwrap();
    project.set_dependencies("openmpi-src = { path = 'CHECKOUT/openmpi-src' }");
    project.write(
        "src/main.rs",
        &HELLO.replacen("fn main() {", "fn main() { dbg!(openmpi_src::prefix());", 1),
    );
    succeeds(hpc(&project, "bundle --out").arg(&moved));
    assert_mentions(&succeeds(&mut Command::new(moved.join("bin/app"))), &["moved\""]);
    assert!(!moved.join("lib/libmpi.so.40").exists());
    assert_eq!(fs::read_to_string(moved.join("lib/results.txt")).unwrap(), "mine");

    project.write("src/bin/other.rs", "fn main() {}");
    succeeds(hpc(&project, "bundle --bin other --out").arg(&moved));
    assert!(moved.join("bin/app").exists() && moved.join("bin/other").exists());
    assert_eq!(fs::read_to_string(moved.join("etc/openmpi-mca-params.conf")).unwrap(), setting);
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn vendor_feeds_an_empty_store_and_cleaning_it_breaks_no_static_program() {
    let main = r#"use zlib_src as _;
        unsafe extern "C" { safe fn compressBound(size: u64) -> u64; }
        fn main() { println!("bound {}", compressBound(0)); }"#;
    let project = Project::new("zlib-src = { path = 'CHECKOUT/deps/zlib-src' }", main);
    let read = |file: &str| fs::read(project.path(file)).unwrap();
    let vendor = || hpc(&project, "vendor vendored");
    project.write("vendored/zlib-1.3.1.tar.gz", "mine");
    assert_mentions(&fails(&mut vendor()), &["zlib-1.3.1.tar.gz", "move it away"]);
    assert_eq!(read("vendored/zlib-1.3.1.tar.gz"), b"mine");
    fs::remove_file(project.path("vendored/zlib-1.3.1.tar.gz")).unwrap();
    succeeds(&mut vendor());
    let config = "vendored/.cargo/config.toml";
    let edited = [&read(config)[..], b"\n[build] # mine\nincremental = false\n"].concat();
    fs::write(project.path(config), &edited).unwrap();
    project.write("vendored/crates/tar/fix.rs", "mine");
    assert_mentions(&fails(&mut vendor()), &["tar/fix.rs has been edited"]);
    fs::remove_file(project.path("vendored/crates/tar/fix.rs")).unwrap();
    succeeds(&mut vendor());
    assert_eq!(read(config), edited);
    fs::rename(project.path("vendored"), project.path("moved")).unwrap();
    let offline = |args: &str| {
        let mut command = hpc(&project, args);
        command.env("HPC_SRC_CACHE", project.path("cache")).env("HPC_SRC_ORIGINS", "none");
        command
    };
    let build = "bundle --offline --config moved/.cargo/config.toml --out out";
    let bundle = || succeeds(&mut offline(build));
    assert_mentions(&bundle(), &["zlib 1.3.1: compile"]);

    assert_mentions(&succeeds(&mut offline("cache")), &["store/zlib-1.3.1-", "iB"]);
    assert!(!succeeds(&mut offline("cache clean --older-than 1h")).contains("zlib"));
    succeeds(&mut offline("cache clean --older-than 0 --dry-run"));
    let not_ours = [
        "cache/logs/train-1704067200123456.log",
        "cache/store/model-9f86d081884c7d65/weights",
        "cache/staging/zlib-1.3.1-0123456789abcdef/notes",
        "cache/archives/data.tar",
        "cache/used/data.tar",
        "cache/held/0-queue.1",
    ];
    not_ours.iter().for_each(|file| project.write(file, "not ours"));
    let cleaned = succeeds(&mut offline("cache clean --older-than 0 --archives"));
    not_ours.iter().for_each(|file| assert!(project.path(file).exists(), "{file}"));
    assert!(cleaned.find("`shared`").unwrap() < cleaned.find("freed").unwrap(), "{cleaned}");
    assert_eq!(fs::read_dir(project.path("cache/store")).unwrap().count(), 1);
    assert_mentions(&succeeds(&mut Command::new(project.path("target/debug/app"))), &["bound 13"]);
    assert_mentions(&bundle(), &["zlib 1.3.1: compile"]);

    // The project's own build script runs after zlib's has ended, and before the link that needs it.
    let clean = r#"fn main() {
        let mut clean = std::process::Command::new("cargo-hpc");
        let said = clean.args(["hpc", "cache", "clean", "--older-than=0"]).output().unwrap().stdout;
        assert!(String::from_utf8(said).unwrap().contains("a running build needs it"));
    }"#;
    succeeds(&mut offline("cache clean --older-than 0"));
    project.write("build.rs", clean);
    bundle();
}

#[test]
fn the_commands_use_the_store_that_cargos_configuration_names() {
    let project = Project::new("", "");
    let store = |args| succeeds(hpc(&project, args).env("HPC_SRC_CACHE", project.path("shell")));
    let setting = "[env]\nHPC_SRC_CACHE = { value = 'configured', relative = true }";
    project.write(".cargo/config.toml", setting);
    assert_mentions(&store("cache"), &[&store_name(&project, "shell")]);
    let configured = store_name(&project, "configured");
    assert_mentions(&store("cache clean --config env.HPC_SRC_CACHE.force=true"), &[&configured]);
    assert_mentions(&succeeds(hpc(&project, "cache").env_remove("HPC_SRC_CACHE")), &[&configured]);
}

/// How `cargo hpc cache` names the store in a directory of the project.
fn store_name(project: &Project, dir: &str) -> String {
    let mut elsewhere = hpc(project, "cache");
    let listing = succeeds(elsewhere.current_dir("/").env("HPC_SRC_CACHE", project.path(dir)));
    listing.rsplit_once(" in ").unwrap().1.to_owned()
}

#[test]
fn doctor_reports_each_topic_and_fails_without_a_compiler() {
    let project = Project::new("", "");
    let topics = [
        "compiler",
        "RDMA",
        "GPU",
        "modules",
        "Slurm",
        "locked memory",
        "/dev/shm",
        "between hosts",
    ];
    assert_mentions(&succeeds(&mut hpc(&project, "doctor")), &topics);
    assert_mentions(&fails(hpc(&project, "doctor").env("CC", "no-such-cc")), &["no-such-cc"]);
}
