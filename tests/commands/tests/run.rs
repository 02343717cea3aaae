//! Where `cargo hpc run` puts its ranks, and what it hands them.

use hpc_src_command_tests::{hpc, job_project, path_with_cargo_hpc};
use hpc_src_tests::{assert_mentions, fails, succeeds};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::Command;

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn run_takes_mpiruns_spellings_and_names_mistakes() {
    let project = job_project("");
    let output = succeeds(&mut hpc(&project, "run -np 2 -host localhost:2 -- echo -np"));
    assert_mentions(&output, &["rank 1 of 2", r#"["-np"]"#]);
    project.write("mine", "localhost\nlocalhost slot=3\n");
    let refusal = fails(&mut hpc(&project, "run -hostfile mine"));
    assert_mentions(&refusal, &["mine", "line 2", "`slot`"]);
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn run_passes_any_arguments() {
    let odd = [&b""[..], b":", b"--mca", b"\xff\x01'\n", &[b'\''; 40_000]];
    let many = (0..50_000).map(|number| OsString::from(number.to_string()));
    let given: Vec<_> = many.chain(odd.map(|bytes| OsString::from_vec(bytes.into()))).collect();
    let project = job_project("");
    let output = hpc(&project, r"run -q -n 1 printf %s\0").args(&given).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let expected = given.iter().flat_map(|word| [word.as_bytes(), b"\0"].concat());
    assert!(output.stdout.into_iter().eq(expected));
}

#[test]
#[ignore = "slow; `cargo xtask ci` runs it"]
fn run_pins_when_asked_for_cores() {
    let project = job_project("");
    project.write("ranks", "rank 0=localhost slot=0\n");
    for request in ["slot:PE=1:hwtcpus", "rankfile:file=ranks:hwtcpus", "pe-list=0:hwtcpus"] {
        let run = format!("run -n 1 --mpirun-arg=--map-by --mpirun-arg={request}");
        assert_mentions(&succeeds(&mut hpc(&project, &run)), &["with 1 cores"]);
    }
}

#[test]
#[ignore = "needs root; `cargo xtask ci` runs it"]
fn run_uses_the_hosts_as_given() {
    let script = concat!(
        include_str!("../../cases/hosts.sh"),
        r#"
        plug_in
        runs_on() {
            local found
            found=$(cargo hpc run "${@:2}" target/debug/app | sort | sed -E 's/.* on (.*),.*/\1/' | xargs)
            [[ $found = "$1" ]] || { echo "${*:2}: on $found, not on $1"; return 1; }
        }
        runs_on 'gpu.rack1.example gpu.rack2.example' --hosts 'gpu.rack1.example:1,jo.e@gpu.rack2.example 1'
        grep -x jo.e@gpu.rack2.example dialled
        runs_on 'n09 n10 first.example 2001:db8::1' --hosts 'n[09-10]:1,[::1]:1,[2001:db8::1]:1'
        printf 'a\r\nb\r\n' >hosts
        runs_on 'a b' -n 2 --hosts a,b
        runs_on 'a b' -n 2 --hostfile hosts
        LSB_MCPU_HOSTS='first 1 b 2' runs_on 'first.example b b'"#
    );
    let project = job_project("");
    project.build();
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).env("SHELLOPTS", "errexit:pipefail").current_dir(project.path(""));
    succeeds(bash.env("PATH", path_with_cargo_hpc()).env("TMPDIR", project.path("")));
}
