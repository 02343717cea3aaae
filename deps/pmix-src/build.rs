//! Builds PMIx with every component inside the library.

use hpc_build::{Autotools, Loader, Tuning};

const OPTIONS: &str = "--disable-sphinx --disable-python-bindings --disable-pmix-binaries \
    --disable-devel-check --disable-pretty-print-stacktrace --enable-ipv6 --with-pmix-headers \
    --without-libev --without-munge --without-zlibng --without-libltdl --without-tests-examples";

fn main() {
    hpc_build::run(|recipe| {
        let mut build = Autotools::new()
            .args(OPTIONS.split_whitespace())
            .fast_args(["--disable-dlopen"])
            .only_dirs(["include", "src", "etc", "."]);
        for name in ["hwloc", "libevent", "zlib"] {
            build = build.args(recipe.dependency(name)?.with(name));
        }
        // It wires a job up and carries no messages.
        let tuning =
            Tuning::new().optimize("-O1", ["src/class/*", "*/pmix_hash.c"]).optimize("-Og", ["*"]);
        // The headers of these share an include guard with psec/native's.
        let tuning = tuning.keep_apart(["src/mca/psec/none/*", "src/mca/psquash/*"]);
        recipe.step(build.tuning(tuning.clashing_header("static-components.h")));
        recipe.package("pmix").header("pmix.h").link(["pmix"]);
        let library = Loader::new("libpmix.so").plugins_in("pmix").reads("share/pmix/");
        recipe.loader(library.reads("etc/pmix-").site_needs(r#"PMIX_PREFIX="$root""#));
        Ok(())
    });
}
