//! Builds PMIx with every component inside the library.

use hpc_build::{Autotools, Tuning};

const OPTIONS: &str = "--disable-dlopen --disable-sphinx --disable-python-bindings --disable-pmix-binaries \
    --disable-devel-check --disable-pretty-print-stacktrace --enable-ipv6 --with-pmix-headers \
    --without-libev --without-munge --without-zlibng --without-libltdl --without-tests-examples";

fn main() {
    hpc_build::run(|recipe| {
        let mut build = Autotools::new()
            .args(OPTIONS.split_whitespace())
            .only_dirs(["include", "src", "etc", "."]);
        for name in ["hwloc", "libevent", "zlib"] {
            build = build.args(recipe.dependency(name)?.with(name));
        }
        // It wires a job up and carries no messages.
        let tuning =
            Tuning::new().optimize("-O1", ["src/class/*", "*/pmix_hash.c"]).optimize("-Og", ["*"]);
        recipe.step(build.tuning(tuning.clashing_header("static-components.h")));
        recipe.header("pmix.h").link(["pmix"]);
        Ok(())
    });
}
