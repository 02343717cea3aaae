//! `<NAME>_SRC_SOURCE` and `<NAME>_SRC_PREFIX`.

use crate::fixture::{Fixture, Script};
use std::ffi::OsStr;

fn from_source(fixture: &Fixture, source: impl AsRef<OsStr>) -> Script {
    fixture.script().unset("HPC_SRC_VENDOR").set("TINY_SRC_SOURCE", source)
}

#[test]
fn a_directory_is_left_untouched_and_rebuilt_when_it_changes() {
    let fixture = Fixture::new();
    let (dir, before) = (fixture.path("tiny-1.0"), fixture.sh("ls -lA --full-time tiny-1.0"));
    assert_eq!(from_source(&fixture, &dir).succeeds().link_and_run(&fixture), "answer 42");
    assert_eq!(fixture.sh("ls -lA --full-time tiny-1.0"), before);
    fixture.sh("touch tiny-1.0/part1.c tiny-1.0/part1.lo");
    from_source(&fixture, format!(" {}/ ", dir.display())).succeeds();
    assert_eq!(fixture.starts(), 1);
    fixture.sh("echo 'int more;' >>tiny-1.0/part1.c");
    from_source(&fixture, &dir).succeeds();
    assert_eq!(fixture.starts(), 2);
}

#[test]
fn an_archive_builds_in_each_compression_and_skips_a_stale_patch() {
    let fixture = Fixture::new();
    fixture.sh("mkdir crate/patches; printf -- '--- a/tiny.h\\n+++ b/tiny.h\\n@@ -1 +1 @@\\n-gone\\n+new\\n' >crate/patches/old.patch");
    fixture.script().fails(&["old.patch does not apply"]);
    for name in ["a.tar", "a.tar.xz", "a.tar.bz2"] {
        fixture.sh(&format!("python3 -m tarfile -c {name} tiny-1.0"));
        assert!(
            from_source(&fixture, fixture.path(name))
                .succeeds()
                .directives
                .contains("warning=skipped a patch")
        );
    }
}

#[test]
fn a_git_revision_builds_with_its_submodules() {
    let fixture = Fixture::new();
    let git =
        "git -c user.name=test -c user.email=test@example.invalid -c protocol.file.allow=always";
    let commit = fixture.sh(&format!(
        "mkdir inner; mv tiny-1.0/part3.c inner; cd inner; git init -q; git add .; {git} commit -qm inner
         cd ../tiny-1.0; git init -qb trunk; {git} submodule -q add $PWD/../inner; ln -s inner/part3.c .
         git add .; {git} commit -qm first; {git} tag -am release v1; git rev-parse HEAD
         echo broken >part1.c; {git} commit -qam second"
    ));
    let at = |revision: &str| {
        from_source(
            &fixture,
            format!("git+file://{}#{revision}", fixture.path("tiny-1.0").display()),
        )
    };
    assert_eq!(at("v1").succeeds().root, at(&commit).succeeds().root);
    at("trunk").fails(&["part1.c"]);
    at("no-such-branch").fails(&["TINY_SRC_SOURCE", "no-such-branch"]);
}

#[test]
fn an_existing_prefix_is_linked_and_nothing_is_built() {
    let fixture = Fixture::new();
    fixture.sh("mkdir -p 'my site/lib64' 'my site/include'; cp tiny-1.0/tiny.h 'my site/include'");
    fixture.sh("cc -shared -fPIC tiny-1.0/part*.c -o 'my site/lib64/libtiny.so'");
    let built = fixture.script().set("TINY_SRC_PREFIX", fixture.path("my site")).succeeds();
    assert_eq!((built.link_and_run(&fixture).as_str(), fixture.starts()), ("answer 42", 0));
}

#[test]
fn an_existing_prefix_is_found_through_pkg_config_and_a_linker_script() {
    let fixture = Fixture::new();
    let site = fixture.path("site");
    fixture.sh("mkdir -p site/lib/pkgconfig site/odd/h site/odd/l; cp tiny-1.0/tiny.h site/odd/h
        cc -shared -fPIC tiny-1.0/part*.c -Wl,-soname,libtiny.so.1 -o site/odd/l/libtiny.so.1
        echo 'INPUT(libtiny.so.1)' >site/odd/l/libtiny.so");
    let existing = || fixture.script().set("TINY_SRC_PREFIX", &site);
    existing().fails(&["it has no tiny.h"]);
    let flags = format!("Cflags: -I{0}/odd/h\nLibs: -L{0}/odd/l -ltiny", site.display());
    let description = format!("Name: tiny\nDescription: tiny\nVersion: 1\n{flags}\n");
    std::fs::write(site.join("lib/pkgconfig/tiny.pc"), description).unwrap();
    assert_eq!(existing().succeeds().link_and_run(&fixture), "answer 42");
    fixture.sh("echo 'int other;' >site/odd/h/tiny.h");
    existing().fails(&["TINY_SRC_PREFIX", "this is another tiny"]);
}

#[test]
fn a_skipped_patch_is_reported_on_failure_on_reuse_and_from_git() {
    let fixture = Fixture::new();
    fixture.sh("mkdir crate/patches; printf -- '--- a/tiny.h\\n+++ b/tiny.h\\n@@ -1 +1 @@\\n-gone\\n+new\\n' >crate/patches/old.patch");
    let build = || from_source(&fixture, fixture.path("tiny-1.0"));
    fixture.hook("exit 1");
    build().fails(&["skipped a patch"]);
    fixture.hook("");
    build().succeeds();
    assert!(build().succeeds().directives.contains("warning=skipped a patch"));

    // Cargo's part: it keeps a git dependency in its home, and discards what the script prints.
    let Script(script) = build().set("CARGO_HOME", fixture.path(""));
    let mut cargo = std::process::Command::new("sh");
    cargo.args(["-c", "(exec $0 >/dev/null 2>&1); true"]).arg(script.get_program()).env_clear();
    let output = cargo.envs(script.get_envs().filter_map(|(name, it)| Some((name, it?)))).output();
    let shown = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(shown.starts_with("warning: tiny-src: skipped a patch"), "{shown}");
}

#[test]
fn a_wrong_replacement_never_falls_back_to_the_pin() {
    let fixture = Fixture::new();
    let with = |name, value: &str| {
        fixture.script().set(name, value.replace("ROOT", fixture.path("").to_str().unwrap()))
    };
    with("TINY_SRC_SOURCE", "/nonexistent").fails(&["TINY_SRC_SOURCE=/nonexistent"]);
    with("TINY_SRC_SOURCE", "../tiny-1.0").fails(&["TINY_SRC_SOURCE", "absolute"]);
    with("TINY_SRC_SOURCE", "ROOT/home").fails(&["no `configure`"]);
    with("TINY_SRC_SOURCE", "ROOT/tiny-1.0/configure").fails(&["not a .tar"]);
    with("TINY_SRC_PREFIX", "ROOT/home").fails(&["TINY_SRC_PREFIX", "tiny.h"]);
    with("TINY_SRC_PREFIX", "/usr").set("TINY_SRC_SOURCE", "/usr").fails(&["both set"]);
    assert_eq!(fixture.starts(), 0);
}
