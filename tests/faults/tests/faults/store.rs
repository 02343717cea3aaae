//! One build for everyone, whatever happens to the store.

use crate::fixture::{Built, Fixture};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

#[test]
fn one_prefix_links_both_ways_and_the_static_program_outlives_it() {
    let fixture = Fixture::new();
    let shared = fixture.script().set("CARGO_FEATURE_SHARED", "1").succeeds();
    assert_eq!(shared.link_and_run(&fixture), "answer 42");
    assert!(
        fixture
            .sh("readelf -d linked")
            .contains(&format!("[{}/lib/libtiny.so.1]", shared.root.display()))
    );
    assert_eq!(fixture.script().succeeds().link_and_run(&fixture), "answer 42");
    assert_eq!(fixture.sh("rm -r cache; ./linked"), "answer 42");
    assert_eq!(fixture.starts(), 1);
}

#[test]
fn only_what_changes_the_output_changes_the_key() {
    let fixture = Fixture::new();
    let first = fixture.script().succeeds().root;
    let path = format!("/nowhere:{}", std::env::var("PATH").unwrap());
    let harmless = [
        ("PATH", &*path),
        ("PKG_CONFIG_PATH", "/opt/lib"),
        ("PROFILE", "release"),
        ("OPT_LEVEL", "3"),
        ("DEBUG", "true"),
        ("NUM_JOBS", "64"),
        ("OUT_DIR", "/elsewhere"),
        ("CC", "ccache cc"),
        ("CXX", "ccache c++"),
        ("CFLAGS", " -O0 -I/opt "),
        ("RUSTC_WRAPPER", "sccache"),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..10 {
        let chosen = harmless.iter().filter(|_| random.bool());
        assert_eq!(
            chosen
                .fold(fixture.script(), |script, (name, value)| script.set(name, value))
                .succeeds()
                .root,
            first
        );
    }
    assert_eq!(fixture.starts(), 1);

    fixture.script().set("CFLAGS", "-fstack-protector-all").succeeds();
    fixture.script().set("CARGO_FEATURE_NATIVE", "1").succeeds();
    fixture.script().set("CC", fixture.program("newer", "exec cc -D__NEWER__ \"$@\"")).succeeds();
    fixture.script().set("CXX", fixture.path("bin/newer")).succeeds();
    fixture.sh("mkdir crate/patches; printf -- '--- a/tiny.h\\n+++ b/tiny.h\\n@@ -1 +1,2 @@\\n int tiny_forty(void);\\n+int patched;\\n' | sed 's/int patched/extern &/' >crate/patches/a.patch");
    let patched = fixture.script().succeeds();
    assert!(
        std::fs::read_to_string(patched.root.join("include/tiny.h")).unwrap().contains("patched")
    );
    assert_eq!(fixture.starts(), 6);
}

#[test]
fn of_two_builds_at_once_one_builds_and_one_waits() {
    let fixture = Fixture::new();
    fixture.hook("sleep 0.5");
    let children = [(); 2].map(|()| {
        fixture.script().0.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let [first, second] = children.map(|child| Built::from(child.wait_with_output().unwrap()));
    assert_eq!((first.root, fixture.starts()), (second.root, 1));
}

#[test]
fn losing_the_race_to_another_machine_is_success() {
    let fixture = Fixture::new();
    let root = fixture.script().succeeds().root;
    fixture.sh(&format!("mv {} theirs; touch theirs/winner", root.display()));
    fixture.hook(&format!("mv {} $prefix", fixture.path("theirs").display()));
    assert!(fixture.script().succeeds().root.join("winner").exists());
    assert!(fixture.list("cache/staging").is_empty());
}

#[test]
fn cargo_is_told_to_notice_a_deleted_store() {
    let fixture = Fixture::new();
    let built = fixture.script().succeeds();
    let watched =
        built.directives.lines().filter_map(|line| line.strip_prefix("cargo::rerun-if-changed="));
    let marker =
        watched.map(std::path::Path::new).find(|path| path.starts_with(&built.root)).unwrap();
    assert!(
        marker.metadata().unwrap().modified().unwrap()
            < SystemTime::now() - Duration::from_secs(86_400)
    );
    fixture.sh("rm -r cache");
    assert_eq!(fixture.script().succeeds().link_and_run(&fixture), "answer 42");
}

#[test]
fn a_damaged_entry_is_noticed_and_built_again() {
    let fixture = Fixture::new();
    let built = fixture.script().succeeds();
    let archive = built.root.join("lib/hpc-src/libhpcsrc_tiny.a");
    assert!(built.directives.contains(&format!("rerun-if-changed={}", archive.display())));
    let after = |damage: &str| {
        fixture.sh(&format!("file={}; {damage}", archive.display()));
        assert_eq!(fixture.script().succeeds().link_and_run(&fixture), "answer 42");
        fixture.starts()
    };
    assert_eq!(after("touch $file"), 1);
    assert_eq!(after("rm $file"), 2);
    assert_eq!(after("truncate -s 100 $file"), 3);
    assert_eq!(after("echo junk | dd of=$file conv=notrunc status=none"), 4);
}

#[test]
fn two_manifests_show_why_a_library_was_built_again() {
    let fixture = Fixture::new();
    let [first, second] =
        ["-g", "-g -DMORE"].map(|it| fixture.script().set("CFLAGS", it).succeeds().root);
    let [first, second] = [first, second].map(|root| root.join(".hpc-src/manifest.toml"));
    let changes = fixture.sh(&format!("diff {} {} | grep '^>'", first.display(), second.display()));
    assert!(changes.contains("-DMORE") && changes.lines().count() <= 5, "{changes}");
}

#[test]
fn a_killed_build_leaves_nothing_in_the_way() {
    let fixture = Fixture::new();
    fixture.hook("kill -KILL 0");
    assert!(!fixture.script().0.process_group(0).output().unwrap().status.success());
    assert_eq!((fixture.list("cache/store").len(), fixture.list("cache/staging").len()), (0, 1));
    fixture.hook("");
    assert_eq!(fixture.script().succeeds().link_and_run(&fixture), "answer 42");
    assert_eq!(fixture.sh("find cache/staging tmp/*/build -mindepth 1"), "");
}

#[test]
fn a_full_disk_is_named_and_keeps_what_had_finished() {
    let fixture = Fixture::new();
    let finished = fixture.script().succeeds().root;
    fixture.hook("cat Makefile.in >/dev/full || exit 1");
    let another = || fixture.script().set("CFLAGS", "-g");
    another().fails(&["No space left", "free some space"]);
    assert_eq!(fixture.list("cache/store"), [finished]);
    fixture.hook("");
    another().succeeds();
}

#[test]
fn awkward_paths_build() {
    let fixture = Fixture::new();
    let awkward = fixture.path(&format!("Jos\u{e9}'s files [old] (2)/{}", "deep/".repeat(30)));
    std::fs::create_dir_all(&awkward).unwrap();
    let script = fixture.script().unset("HPC_SRC_CACHE").set("CARGO_FEATURE_SHARED", "1");
    let built = ["HOME", "OUT_DIR", "TMPDIR"]
        .iter()
        .fold(script, |script, name| script.set(name, &awkward))
        .succeeds();
    assert_eq!(built.link_and_run(&fixture), "answer 42");
    assert!(built.root.canonicalize().unwrap().starts_with(awkward.join(".cache/hpc-src")));
    std::fs::remove_file(built.root.ancestors().nth(2).unwrap()).unwrap();

    let deep = fixture.script().set("HPC_SRC_CACHE", fixture.path(&"deep/".repeat(30))).succeeds();
    assert_eq!(deep.link_and_run(&fixture), "answer 42");
}

#[test]
fn an_unwritable_home_builds_elsewhere_and_the_crate_is_never_written() {
    let fixture = Fixture::new();
    // A file in the way stops even root.
    fixture.sh("touch home/.cache");
    let unique = format!("-DRUN={}", std::process::id());
    let built = fixture.script().unset("HPC_SRC_CACHE").set("CFLAGS", unique).succeeds();
    assert!(built.root.starts_with("/var/tmp"));
    assert_eq!(fixture.list("crate"), [fixture.path("crate/pin.toml")]);
    std::fs::remove_dir_all(built.root).unwrap();
}

#[test]
fn a_wrong_cache_variable_is_an_error() {
    let fixture = Fixture::new();
    fixture
        .script()
        .set("HPC_SRC_CACHE", fixture.path("crate/pin.toml/cache"))
        .fails(&["HPC_SRC_CACHE"]);
    fixture.script().set("HPC_SRC_CACHE", "cache").fails(&["HPC_SRC_CACHE", "absolute"]);
}

#[test]
fn a_scratch_directory_that_others_can_write_is_refused() {
    let fixture = Fixture::new();
    fixture.sh("mkdir -m 777 tmp/hpc-src-$(id -u)");
    fixture.script().fails(&["only you can write"]);
}
