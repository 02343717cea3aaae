//! Compiling many files as one, and the audit that allows it.

use crate::fixture::Fixture;

/// Whether a build of the source as it now is merges any files.
fn merges(fixture: &Fixture, setting: &str) -> bool {
    fixture.release();
    let root = fixture.script().set("HPC_SRC_MERGE", setting).succeeds().root;
    let log = format!("cache/logs/{}.log", root.file_name().unwrap().display());
    fixture.sh(&format!("grep -c -e ' -xc ' {log} || true")) != "0"
}

#[test]
fn only_what_the_audit_has_passed_is_merged() {
    let fixture = Fixture::new();
    assert!(!merges(&fixture, "on"));
    assert!(merges(&fixture, "audit"));
    fixture.sh("cp cache/store/*/.hpc-src/audited.toml crate");
    assert!(merges(&fixture, "on"));
    assert!(!merges(&fixture, " OFF "));
    fixture.sh("mkdir tiny-1.0/docs; echo 'int example;' >tiny-1.0/docs/example.c");
    assert!(merges(&fixture, "on"));
    fixture.sh("echo 'extern int more;' >>tiny-1.0/tiny.h");
    assert!(!merges(&fixture, "on"));
    fixture.script().set("HPC_SRC_MERGE", "of").fails(&["HPC_SRC_MERGE=of", "audit"]);
}

#[test]
fn the_audit_catches_a_macro_that_leaks() {
    let fixture = Fixture::new();
    fixture.sh("cd tiny-1.0; echo '#define LEAK' >leak.h; echo '#include \"leak.h\"' >part0.c");
    fixture.sh("printf '#ifdef LEAK\\nint changed;\\n#endif\\n' >>tiny-1.0/part2.c");
    fixture.release();
    fixture.script().set("HPC_SRC_MERGE", "audit").fails(&["merging changes", "part2.c"]);
}

#[test]
fn the_audit_catches_two_headers_with_one_guard() {
    let fixture = Fixture::new();
    for name in ["part8", "part9"] {
        fixture.sh(&format!(
            r#"cd tiny-1.0; printf '#ifndef G\n#define G\nextern int {name};\n#endif\n' >{name}.h
               printf '#include "{name}.h"\nint {name};\n' >{name}.c"#
        ));
    }
    fixture.release();
    fixture.script().set("HPC_SRC_MERGE", "audit").fails(&["merging hides", "part9.h"]);
}

#[test]
fn the_audit_catches_a_static_of_a_header_that_two_files_use() {
    for header in [
        "static int count; static inline int next(void) { return ++count; }",
        "static inline int next(void) { static int count; return ++count; }",
    ] {
        let fixture = Fixture::new();
        let part = |name, body| {
            format!(
                "printf '#include \"state.h\"\\nint {name}(void) {{ return {body}; }}\\n' >tiny-1.0/{name}.c"
            )
        };
        fixture.sh(&format!("printf '#pragma once\\n{header}\\n' >tiny-1.0/state.h"));
        fixture.sh(&[part("part8", "next()"), part("part9", "0")].join("\n"));
        assert!(merges(&fixture, "audit"));
        fixture.sh(&part("part9", "next()"));
        fixture.release();
        fixture.script().set("HPC_SRC_MERGE", "audit").fails(&["part8.c", "part9.c", "`count`"]);
    }
}
