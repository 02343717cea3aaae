//! Builds the libfabric plugin for NCCL.

use hpc_build::Autotools;

/// The AWS tuning acts only on EC2 instances. Left unsaid, it would depend on the build host.
const OPTIONS: &str = "--enable-platform-aws --disable-tests --disable-werror --disable-picky-compiler \
    --without-mpi --without-lttng --without-nvtx --without-valgrind";

fn main() {
    hpc_build::run(|recipe| {
        let mut build = Autotools::new().args(OPTIONS.split_whitespace()).plain();
        for (option, name) in
            [("libfabric", "libfabric"), ("hwloc", "hwloc"), ("cuda", "cuda-toolkit")]
        {
            build = build.args([format!("--with-{option}={}", recipe.dependency(name)?)]);
        }
        recipe.step(build).expect_files(["lib/libnccl-net.so", "lib/libnccl-net-ofi.so"]);
        Ok(())
    });
}
