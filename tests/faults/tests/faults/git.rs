//! A pin that is a git commit.

use crate::fixture::Fixture;
use std::fs;

const GIT: &str =
    "git -c user.name=test -c user.email=test@example.invalid -c protocol.file.allow=always";

/// Pins a commit of a local repository. The build needs a submodule and that one's own, and must
/// not ask for a third, which is gone.
fn pinned() -> Fixture {
    let fixture = Fixture::new();
    let commit = fixture.sh(&format!(
        "rm vendor/*; mkdir deep inner unused; mv tiny-1.0/part3.c deep; touch unused/file
         save() {{ git add .; {GIT} commit -qm saved; }}
         for dir in deep unused; do (cd $dir; git init -q; save); done
         (cd inner; git init -q; {GIT} submodule -q add $PWD/../deep; save)
         cd tiny-1.0; git init -q; ln -s inner/deep/part3.c .
         for dir in inner unused; do {GIT} submodule -q add $PWD/../$dir; done
         save; git rev-parse HEAD; echo broken >part1.c; save; rm -rf ../unused"
    ));
    let url = format!("file://{}", fixture.path("tiny-1.0").display());
    let pin = format!(
        "name = 'tiny'\nversion = '1.0'\n[git]\nurl = '{url}'\ncommit = '{commit}'\nsubmodules = ['inner']"
    );
    fs::write(fixture.path("crate/pin.toml"), pin).unwrap();
    fixture
}

#[test]
fn a_commit_builds_with_the_submodules_it_needs_and_then_offline() {
    let fixture = pinned();
    assert_eq!(fixture.script().succeeds().link_and_run(&fixture), "answer 42");
    fixture.sh("mv cache/archives/tiny-*.pack .; rm -rf cache inner deep tiny-1.0/.git");
    fixture.script().fails(&["no origin has", "cargo hpc vendor"]);
    fixture.sh("mv tiny-*.pack vendor");
    fixture.script().succeeds();
    assert_eq!(fixture.starts(), 2);
}

#[test]
fn a_pack_that_is_not_the_whole_commit_is_refused() {
    let fixture = pinned();
    fixture.script().succeeds();
    let pack = fixture.sh("basename cache/archives/tiny-*.pack");
    let objects_of = |commit: &str| {
        format!(
            "git -C tiny-1.0 rev-list --objects --no-walk {commit} | git -C tiny-1.0 pack-objects -q --stdout"
        )
    };
    fixture.sh(&format!("mv cache/archives/{pack} whole; rm -rf cache"));
    for contents in [objects_of("HEAD"), objects_of("HEAD~"), "head -c -30 whole".to_owned()] {
        fixture.sh(&format!("{contents} >vendor/{pack}"));
        fixture.script().fails(&["is not a pack of commit"]);
    }
}

#[test]
fn another_revision_takes_only_the_pins_submodules() {
    let fixture = pinned();
    fixture.sh("git -C tiny-1.0 branch older HEAD~");
    let source = format!("git+file://{}#older", fixture.path("tiny-1.0").display());
    let built = fixture.script().set("TINY_SRC_SOURCE", source).succeeds();
    assert_eq!(built.link_and_run(&fixture), "answer 42");
}
