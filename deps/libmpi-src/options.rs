//! What Open MPI's configure script is told.

pub const ALWAYS: &str =
    "--enable-ipv6 --with-cma --disable-mpi-fortran --disable-oshmem-fortran --disable-mpi-java
    --disable-sphinx --disable-picky --disable-pretty-print-stacktrace --disable-io-romio
    --with-wrapper-ldflags=-Wl,-rpath-link,{library_path}";

/// `openmpi-src` supplies the launcher later, so answer the two questions that configure asks about it.
pub const LAUNCHER: &str =
    "--with-prrte=external ac_cv_header_prte_h=yes ompi_setup_prrte_cv_version_happy=yes";

pub const WITHOUT: &str =
    "rocm portals4 psm2 ugni usnic udreg hcoll ucc cray-xpmem memkind valgrind libltdl libnl
    ime pvfs2 gpfs lustre argobots qthreads";

/// Components for other systems or for the libraries above. Naming them also skips their probes.
pub const NOT_BUILT: &str = "accelerator-rocm backtrace-printstack btl-portals4 btl-uct btl-ugni btl-usnic coll-hcoll
    coll-portals4 coll-ucc dl-libltdl fbtl-ime fbtl-pvfs2 fs-gpfs fs-ime fs-lustre fs-pvfs2 if-bsdx_ipv4
    if-bsdx_ipv6 if-solaris_ipv6 io-romio341 memchecker memory-malloc_solaris mpool-memkind mtl-portals4 mtl-psm2
    osc-portals4 rcache-udreg reachable-netlink scoll-ucc threads-argobots threads-qthreads timer-altix
    timer-darwin timer-solaris";

/// A library that a feature may bring.
pub struct Optional {
    pub library: &'static str,
    pub option: &'static str,
    /// What `ompi_info` must then report.
    pub reported: &'static [&'static str],
    /// The components that are pointless without it.
    pub components: &'static str,
}

pub const OPTIONAL: [Optional; 5] = [
    Optional { library: "ucx", option: "ucx", reported: &["pml: ucx", "osc: ucx"], components: "" },
    Optional {
        library: "libfabric",
        option: "ofi",
        reported: &["mtl: ofi", "btl: ofi"],
        components: "btl-ofi common-ofi mtl-ofi pml-cm",
    },
    Optional {
        library: "xpmem",
        option: "xpmem",
        reported: &["smsc: xpmem"],
        components: "smsc-xpmem",
    },
    Optional {
        library: "knem",
        option: "knem",
        reported: &["smsc: knem"],
        components: "smsc-knem",
    },
    Optional {
        library: "cuda-toolkit",
        option: "cuda",
        reported: &["coll: cuda"],
        components: "accelerator-cuda btl-smcuda coll-cuda rcache-gpusm rcache-rgpusm",
    },
];
