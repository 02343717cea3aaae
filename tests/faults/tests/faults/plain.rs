//! `HPC_SRC_BUILD=plain`.

use crate::fixture::Fixture;

/// Upstream's own rules, with no Libtool.
const MAKEFILE: &str = "prefix = @prefix@
all:
\tcc @CFLAGS@ -shared -fPIC part*.c -Wl,-soname,libtiny.so -o libtiny.so
\tcc main.c -L. -ltiny -Wl,-rpath,$(prefix)/lib -o tiny
install:
\tinstall -D libtiny.so $(DESTDIR)$(prefix)/lib/libtiny.so
\tinstall -D tiny $(DESTDIR)$(prefix)/bin/tiny
\tinstall -D -t $(DESTDIR)$(prefix)/include tiny.h seen
";

#[test]
fn upstreams_own_build_runs_in_a_clean_environment_and_links_shared() {
    let fixture = Fixture::new();
    std::fs::write(fixture.path("tiny-1.0/Makefile.in"), MAKEFILE).unwrap();
    fixture.release();
    let plain = || fixture.script().set("HPC_SRC_BUILD", " Plain ");
    let built = plain().set("LDFLAGS", "-L/conda").set("OPT_LEVEL", "0").succeeds();
    assert_eq!(built.link_and_run(&fixture), "answer 42");
    assert!(fixture.sh("readelf -d linked").contains("/lib/libtiny.so]"));
    let seen = built.seen();
    assert!(
        seen.contains(" -O2 ") && !seen.contains("conda") && !seen.contains("CONFIG_SITE"),
        "{seen}"
    );

    fixture.hook("echo 'configure: error: the real cause'; exit 1");
    let report = plain().set("CFLAGS", "-g").fails(&["step `make`", "the real cause"]);
    assert!(!report.contains("panicked"), "{report}");
    fixture.script().set("HPC_SRC_BUILD", "simple").fails(&["HPC_SRC_BUILD=simple", "plain"]);
}
