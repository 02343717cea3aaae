//! Builds Open MPI with every component inside its libraries.

mod tuning;

use hpc_build::{Autotools, feature};
use tuning::tuning;

const OPTIONS: &str = "--enable-ipv6 --with-cma --disable-dlopen --disable-mpi-fortran --disable-oshmem-fortran \
    --disable-mpi-java --disable-sphinx --disable-picky --disable-pretty-print-stacktrace --disable-io-romio";
const WITHOUT: &str = "cuda rocm ofi portals4 psm2 ugni usnic udreg hcoll ucc knem xpmem cray-xpmem memkind \
    valgrind libltdl libnl ime pvfs2 gpfs lustre argobots qthreads";
/// Components for other systems or for the libraries above. Naming them also skips their probes.
const NOT_BUILT: &str = "accelerator-cuda,accelerator-rocm,backtrace-printstack,btl-ofi,btl-portals4,btl-smcuda,\
    btl-uct,btl-ugni,btl-usnic,coll-cuda,coll-hcoll,coll-portals4,coll-ucc,common-ofi,dl-libltdl,fbtl-ime,fbtl-pvfs2,\
    fs-gpfs,fs-ime,fs-lustre,fs-pvfs2,if-bsdx_ipv4,if-bsdx_ipv6,if-solaris_ipv6,io-romio341,memchecker,\
    memory-malloc_solaris,mpool-memkind,mtl,osc-portals4,pml-cm,rcache-gpusm,rcache-rgpusm,rcache-udreg,\
    reachable-netlink,scoll-ucc,smsc-knem,smsc-xpmem,threads-argobots,threads-qthreads,timer-altix,timer-darwin,\
    timer-solaris";
/// `openmpi-src` supplies the launcher later, so answer the two questions that configure asks about it.
const LAUNCHER: [&str; 3] =
    ["--with-prrte=external", "ac_cv_header_prte_h=yes", "ompi_setup_prrte_cv_version_happy=yes"];
const COMPONENTS: [&str; 9] = [
    "pml: ob1",
    "btl: self",
    "btl: sm",
    "btl: tcp",
    "smsc: cma",
    "io: ompio",
    "osc: rdma",
    "MPI_THREAD_MULTIPLE: yes",
    "IPv6 support: yes",
];

fn main() {
    hpc_build::run(|recipe| {
        let mut build = Autotools::new().args(OPTIONS.split_whitespace()).args(LAUNCHER);
        build = build.args(WITHOUT.split_whitespace().map(|name| format!("--without-{name}")));
        build = build.args([format!("--enable-mca-no-build={NOT_BUILT}")]).only_dirs([
            "3rd-party",
            "opal",
            "ompi",
        ]);
        for name in ["hwloc", "libevent", "pmix"] {
            build = build.args(recipe.dependency(name)?.with(name));
        }
        recipe.header("mpi.h").link(["open-pal", "mpi"]).expect_files(["bin/mpicc", "bin/mpirun"]);
        recipe.expect_output("bin/ompi_info", COMPONENTS);
        if let Some(ucx) = recipe.optional_dependency("ucx") {
            build = build.args(ucx.with("ucx"));
            recipe.expect_output("bin/ompi_info", ["pml: ucx", "osc: ucx"]);
        } else {
            build = build.args(["--without-ucx"]);
        }
        if feature("oshmem") {
            build = build.args(["--enable-oshmem"]).only_dirs(["oshmem"]);
            recipe.link(["oshmem"]).expect_output("bin/oshmem_info", ["spml: ucx"]);
        } else {
            build = build.args(["--disable-oshmem"]);
        }
        recipe.step(build.tuning(tuning()));
        Ok(())
    });
}
