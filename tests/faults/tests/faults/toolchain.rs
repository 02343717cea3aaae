//! Compilers, flags, targets, job counts and failures.

use crate::fixture::{Fixture, Script};

#[test]
fn no_compiler_wrapper_reaches_the_build() {
    let fixture = Fixture::new();
    let ccache = fixture.program("ccache", "exit 9");
    std::os::unix::fs::symlink(&ccache, fixture.path("bin/cc")).unwrap();
    let seen =
        fixture.script().set("CC", "ccache cc").set("RUSTC_WRAPPER", "sccache").succeeds().seen();
    let cc = seen.lines().find_map(|line| line.strip_prefix("CC=")).unwrap();
    assert!(cc.ends_with("/cc") && !cc.starts_with(fixture.path("").to_str().unwrap()), "{cc}");
}

#[test]
fn a_distributions_flags_build_and_link() {
    let fixture = Fixture::new();
    let flags = "-Og -flto=auto -ffat-lto-objects -g -Werror=format-security -Wp,-D_FORTIFY_SOURCE=2 -fstack-protector-all -fPIE";
    let built = fixture.script().set("CFLAGS", flags).succeeds();
    assert_eq!(built.link_and_run(&fixture), "answer 42");
    assert!(
        fixture
            .sh(&format!("nm -D {}/lib/libtiny.so", built.root.display()))
            .contains("__stack_chk_fail")
    );
}

#[test]
fn a_flag_with_spaces_and_quotes_stays_one_flag() {
    let fixture = Fixture::new();
    fixture.sh(r#"echo '_Static_assert(sizeof TEXT == 4 && SUM == 3, "");' >>tiny-1.0/part1.c"#);
    fixture.release();
    fixture.hook("$CC $CFLAGS -fsyntax-only part1.c || exit 1");
    fixture.script().set("CFLAGS", r#"-DTEXT='"a b"' -DSUM="1 + 2""#).succeeds();
    fixture.script().set("CFLAGS", "-DTEXT='a").fails(&["CFLAGS", "unclosed quote"]);
}

#[test]
fn libtools_lists_of_exports_are_honoured() {
    for option in ["-export-symbols list", "-export-symbols-regex '^(tiny)_'"] {
        let fixture = Fixture::new();
        fixture.sh(&format!(
            r#"cd tiny-1.0; grep -o 'tiny_[a-z_]*' tiny.h >list; echo 'int internal;' >>part1.c
               sed -i "s/-version-info/{option} &/" Makefile.in"#
        ));
        fixture.release();
        let built = fixture.script().succeeds();
        assert_eq!(built.link_and_run(&fixture), "answer 42");
        let exports = fixture.sh(&format!("nm -D {}/lib/libtiny.so", built.root.display()));
        assert!(exports.contains("tiny_forty") && !exports.contains("internal"), "{exports}");
    }
}

#[test]
fn other_installs_do_not_leak_in() {
    let fixture = Fixture::new();
    fixture.sh("mkdir conda; echo '#error leaked' >conda/stdio.h");
    let conda = fixture.path("conda").display().to_string();
    let mut script = fixture.script().set("CFLAGS", format!("-isystem {conda} -I{conda}"));
    for name in [
        "CPATH",
        "C_INCLUDE_PATH",
        "LIBRARY_PATH",
        "PKG_CONFIG_PATH",
        "CONFIG_SITE",
        "OPAL_PREFIX",
        "LD_RUN_PATH",
    ] {
        script = script.set(name, &conda);
    }
    let seen = script
        .set("CPPFLAGS", format!("-I{conda}"))
        .set("LDFLAGS", format!("-L{conda}"))
        .succeeds()
        .seen();
    assert!(!seen.contains(&conda), "{seen}");
}

/// The most compilers that run at once, when `limit` has restricted the build.
fn peak_load(limit: impl FnOnce(&Fixture, Script) -> Script) -> String {
    let fixture = Fixture::new();
    let running = fixture.path("running").display().to_string();
    let count = format!(
        "mkdir -p {running}/$$; sleep 0.3; ls {running} | wc -l >>{running}.log; sleep 0.1; rmdir {running}/$$"
    );
    let cc = fixture.program(
        "counting",
        &format!("case \" $* \" in *' -c '*) {count} ;; esac; exec cc \"$@\""),
    );
    limit(&fixture, fixture.script().set("CC", cc).set("HPC_SRC_MERGE", "off")).succeeds();
    fixture.sh("sort -n running.log | tail -n 1")
}

#[test]
fn load_follows_cargos_jobs() {
    for jobs in ["1", "3"] {
        assert_eq!(peak_load(|_, script| script.set("NUM_JOBS", jobs)), jobs);
    }
}

fn after_mounting(Script(script): Script, mounts: &str) -> Script {
    let mut unshare = std::process::Command::new("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-ec", &format!("{mounts}; exec $0")]);
    unshare.arg(script.get_program()).env_clear();
    unshare.envs(script.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Script(unshare)
}

#[test]
#[ignore = "needs mount namespaces; `cargo xtask ci --full` runs it"]
fn full_load_follows_a_containers_memory() {
    let limit = "mount -t tmpfs none /sys/fs/cgroup; echo 1073741824 >/sys/fs/cgroup/memory.max";
    let in_container = |_: &Fixture, script| after_mounting(script, limit).set("NUM_JOBS", "64");
    assert_eq!(peak_load(in_container), "2");
}

#[test]
#[ignore = "needs mount namespaces; `cargo xtask ci` runs it"]
fn a_temporary_directory_that_runs_nothing_is_named() {
    let fixture = Fixture::new();
    let script = after_mounting(fixture.script(), "mount -t tmpfs -o noexec none $TMPDIR");
    let report = script.fails(&["noexec", "set TMPDIR"]);
    assert!(!report.contains("CFLAGS") && fixture.starts() == 0, "{report}");
}

#[test]
fn docs_rs_builds_nothing() {
    let fixture = Fixture::new();
    let built =
        fixture.script().unset("HPC_SRC_VENDOR").set("DOCS_RS", "1").set("PATH", "").succeeds();
    assert!(!built.directives.contains("rustc-link") && !fixture.path("cache").exists());
}

#[test]
fn other_targets_are_refused_before_any_work() {
    let fixture = Fixture::new();
    fixture
        .script()
        .set("TARGET", "aarch64-apple-darwin")
        .fails(&["aarch64-apple-darwin", "Linux"]);
    fixture.script().set("TARGET", "x86_64-unknown-linux-musl").fails(&["glibc"]);
    fixture.script().set("TARGET", "aarch64-unknown-linux-gnu").fails(&["cross-compile"]);
    assert!(!fixture.path("cache").exists());
}

#[test]
fn missing_tools_are_all_named_before_any_work() {
    let fixture = Fixture::new();
    fixture.script().set("CC", "gcc-99").fails(&["gcc-99", "set CC"]);
    fixture.sh("for tool in cc c++; do ln -s $(command -v $tool) bin; done");
    fixture.script().set("PATH", fixture.path("bin")).fails(&["make", "perl", "pkg-config"]);
    assert_eq!(fixture.starts(), 0);
}

#[test]
fn a_feature_that_was_not_built_fails_by_name() {
    let fixture = Fixture::new();
    fixture.script().set("CARGO_FEATURE_TURBO", "1").fails(&["feature was not built", "turbo"]);
    assert!(fixture.list("cache/store").is_empty());
}

#[test]
fn a_failure_gives_step_first_error_log_and_fix() {
    let fixture = Fixture::new();
    fixture.hook(
        "seq 500; echo 'configure: error: the real cause'; seq 500; echo 'error: an echo'; exit 1",
    );
    let report =
        fixture.script().fails(&["tiny 1.0", "`configure`", "the real cause", "likely fix"]);
    let log = report.lines().find_map(|line| line.trim().strip_prefix("log: ")).unwrap();
    assert!(std::fs::read_to_string(log).unwrap().contains("an echo"));

    fixture.hook("echo 'int broken = undeclared;' >>part2.c");
    fixture.script().fails(&["`compile`", "part2.c", "undeclared"]);
}
