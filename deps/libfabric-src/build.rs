//! Builds libfabric with its providers inside the library.

use hpc_build::{Autotools, Run};

const OPTIONS: &str = "--enable-only --enable-tcp --enable-shm --enable-rxm --disable-xpmem --disable-kdreg2 \
    --without-libnl --without-uring --without-dsa --without-numa --without-lttng --without-valgrind \
    --without-gdrcopy --without-rocr --without-ze --without-neuron --without-synapseai";

fn main() {
    hpc_build::run(|recipe| {
        // Debian's archive has no configure script.
        let macros = format!("{}/share/aclocal", recipe.dependency("libtool")?);
        recipe.step(Run::new(
            "sh",
            ["-c", "test -f configure || ACLOCAL_PATH=$1 autoreconf --install", "sh", &macros],
        ));

        let verbs = recipe.dependency("rdma-core")?;
        let mut build = Autotools::new().args(OPTIONS.split_whitespace());
        build = build.args(["verbs", "efa"].map(|provider| format!("--enable-{provider}={verbs}")));
        build = match recipe.optional_dependency("cuda-toolkit") {
            Some(cuda) => {
                build.args([format!("--with-cuda={cuda}"), "--enable-cuda-dlopen".into()])
            }
            None => build.args(["--without-cuda"]),
        };
        recipe.step(build.omit(["share/man/*", "bin/fi_pingpong"]));
        recipe.header("rdma/fabric.h").link(["fabric"]);
        recipe.expect_output("bin/fi_info --list", ["tcp:", "shm:", "verbs:", "efa:", "ofi_rxm:"]);
        Ok(())
    });
}
