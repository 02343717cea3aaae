//! Builds PRRTE with ssh and Slurm launching, and Slurm, PBS, Grid Engine and LSF allocations.

use hpc_build::{Autotools, Loader, Tuning};

const OPTIONS: &str = "--disable-sphinx --disable-devel-check --disable-pretty-print-stacktrace \
    --enable-ipv6 --enable-prte-prefix-by-default --with-slurm --with-sge --with-pbs \
    --without-libev --without-tm --without-lsf --without-alps --without-libltdl";
const FAST: [&str; 2] =
    ["--disable-dlopen", "--enable-mca-no-build=prtereachable-netlink,ras-simulator,ras-testrm"];

fn main() {
    hpc_build::run(|recipe| {
        let mut build = Autotools::new()
            .args(OPTIONS.split_whitespace())
            .fast_args(FAST)
            .only_dirs(["include", "src"]);
        for name in ["hwloc", "libevent", "pmix"] {
            build = build.args(recipe.dependency(name)?.with(name));
        }
        // It starts processes and carries no messages.
        recipe.step(
            build.tuning(
                Tuning::new().optimize("-Og", ["*"]).clashing_header("static-components.h"),
            ),
        );
        let library = Loader::new("libprrte.so").plugins_in("prte").reads("share/prte/");
        recipe.loader(library.reads("etc/prte").site_needs(r#"PRTE_PREFIX="$root""#));
        recipe.expect_files(["bin/prterun", "bin/prte", "bin/prted"]);
        recipe.expect_output(
            "bin/prte_info",
            ["plm: ssh", "plm: slurm", "ras: slurm", "schizo: ompi"],
        );
        Ok(())
    });
}
