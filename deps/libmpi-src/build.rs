//! Builds Open MPI with every component but CUDA's inside its libraries.

mod options;
mod tuning;

use hpc_build::{Autotools, Run, feature};
use options::{ALWAYS, LAUNCHER, NOT_BUILT, OPTIONAL, WITHOUT};

const REPORTED: [&str; 11] = [
    "pml: ob1",
    "btl: self",
    "btl: sm",
    "btl: tcp",
    "smsc: cma",
    "memory: patcher",
    "patcher: overwrite",
    "io: ompio",
    "osc: rdma",
    "MPI_THREAD_MULTIPLE: yes",
    "IPv6 support: yes",
];

fn main() {
    hpc_build::run(|recipe| {
        let mut build =
            Autotools::new().args([ALWAYS, LAUNCHER].into_iter().flat_map(str::split_whitespace));
        build = build.args(WITHOUT.split_whitespace().map(|name| format!("--without-{name}")));
        build = build.only_dirs(["3rd-party", "contrib", "opal", "ompi"]).tuning(tuning::tuning());
        for name in ["hwloc", "libevent", "pmix"] {
            build = build.args(recipe.dependency(name)?.with(name));
        }
        recipe
            .package("ompi-c")
            .header("mpi.h")
            .link(["open-pal", "mpi"])
            .expect_files(["bin/mpicc", "bin/mpirun"]);
        recipe.expect_output("bin/ompi_info", REPORTED);

        let mut not_built: Vec<&str> = NOT_BUILT.split_whitespace().collect();
        for optional in OPTIONAL {
            if let Some(prefix) = recipe.optional_dependency(optional.library) {
                build = build.args([format!("--with-{}={prefix}", optional.option)]);
                recipe.expect_output("bin/ompi_info", optional.reported);
            } else {
                build = build.args([format!("--without-{}", optional.option)]);
                not_built.extend(optional.components.split_whitespace());
            }
        }
        if let Some(cuda) = recipe.optional_dependency("cuda-toolkit") {
            // Its plugins fail to load on a node with no driver, and that is no error.
            build = build.args([
                format!("--with-cuda-libdir={cuda}/lib/stubs"),
                "--with-show-load-errors=no".into(),
            ]);
            recipe.expect_files([
                "lib/openmpi/mca_accelerator_cuda.so",
                "lib/openmpi/mca_btl_smcuda.so",
            ]);
        } else {
            // That option alone would also drop the memory hooks, which need only `dlsym`. UCX and
            // libfabric would then each install their own, and one's cache would miss a `free`.
            build = build.fast_args(["--disable-dlopen", "LIBS=-ldl"]);
            let keep_hooks = "/opal_patcher_overwrite_happy=no/{n;s/if .*; then/if true; then/}";
            recipe.fast_step(Run::new("sed", ["-i", keep_hooks, "configure"]));
        }
        if feature("oshmem") {
            build = build.args(["--enable-oshmem"]).only_dirs(["oshmem"]);
            recipe.link(["oshmem"]).expect_output("bin/oshmem_info", ["spml: ucx"]);
        } else {
            build = build.args(["--disable-oshmem"]);
        }
        build = build.fast_args([format!("--enable-mca-no-build={}", not_built.join(","))]);
        // Without the Fortran bindings, these include files that do not exist.
        recipe.step(build.omit(["include/mpif*"]));
        Ok(())
    });
}
