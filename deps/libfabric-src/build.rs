//! Builds libfabric with its providers inside the library.

use hpc_build::{Autotools, Loader};

const OPTIONS: &str = "--enable-only --enable-tcp --enable-shm --enable-rxm --disable-xpmem --disable-kdreg2 \
    --without-libnl --without-uring --without-dsa --without-numa --without-lttng --without-valgrind \
    --without-gdrcopy --without-rocr --without-ze --without-neuron --without-synapseai";

fn main() {
    hpc_build::run(|recipe| {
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
        recipe.package("libfabric").header("rdma/fabric.h").link(["fabric"]).offer(&[]);
        let library = Loader::new("libfabric.so").plugins_in("libfabric");
        recipe.loader(library.site_needs(r#"FI_PROVIDER_PATH="$root/lib/libfabric""#));
        recipe.expect_output("bin/fi_info --list", ["tcp:", "shm:", "verbs:", "efa:", "ofi_rxm:"]);
        Ok(())
    });
}
