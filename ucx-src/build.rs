//! Builds UCX as a multi-threaded release.

use hpc_build::{Autotools, Bindings, Loader, Run, Tuning};

const OPTIONS: &str = "--enable-mt --enable-cma --enable-devel-headers --disable-logging --disable-debug \
    --disable-assertions --disable-params-check --disable-optimizations --disable-openmp --disable-doxygen-doc \
    --without-rocm --without-ze --without-ugni \
    --without-mad --without-fuse3 --without-bfd --without-valgrind --without-java --without-go";
/// Configure option, library, and the module that must result.
const OPTIONAL: [(&str, &str, &str); 4] = [
    ("cuda", "cuda-toolkit", "uct_cuda"),
    ("gdrcopy", "gdrcopy", "uct_cuda_gdrcopy"),
    ("knem", "knem", "uct_knem"),
    ("xpmem", "xpmem", "uct_xpmem"),
];
const DIRS: [&str; 8] =
    ["config", "cmake", "src/ucm", "src/ucs", "src/uct", "src/ucp", "src/tools/info", "."];

/// Tools, configuration and connection set-up, which no message passes through.
const COLD: &str = "src/tools/* src/ucs/config/* src/ucs/debug/* src/ucs/vfs/* src/ucs/sys/topo/* src/ucp/wireup/*
    */proto_debug.c */proto_init.c */proto_perf.c */ucp_context.c */ucp_listener.c */ucp_*_vfs.c */tcp_sockcm*
    */tcp_listener.c src/uct/ib/rdmacm/* */ib_log.c */ib_mlx5_log.c */ud_log.c";
const UNGUARDED: &str =
    "src/uct/ib/mlx5/ib_mlx5.inl src/uct/ib/rdmacm/rdmacm_listener.h src/uct/ib/ud/base/ud_inl.h
    src/uct/tcp/tcp_sockcm.h";

fn main() {
    hpc_build::run(|recipe| {
        let mut build = Autotools::new().args(OPTIONS.split_whitespace()).only_dirs(DIRS);
        recipe
            .package("ucx")
            .header("ucp/api/ucp.h")
            .link(["ucm", "ucs", "uct"])
            .plugins(["uct_cma"]);
        recipe.expect_output("bin/ucx_info -b", ["ENABLE_MT 1", ":cma"]);
        if let Some(verbs) = recipe.optional_dependency("rdma-core") {
            build = build.args([
                format!("--with-verbs={verbs}"),
                format!("--with-rdmacm={verbs}"),
                "--with-mlx5".into(),
            ]);
            recipe.plugins(["uct_ib", "uct_ib_mlx5", "uct_rdmacm"]);
            recipe.expect_output(
                "bin/ucx_info -b",
                ["HAVE_TL_RC 1", "HAVE_TL_UD 1", "HAVE_TL_DC 1", "HAVE_DEVX 1", ":rdmacm"],
            );
        } else {
            build = build.args(["--without-verbs", "--without-rdmacm"]);
        }
        for (option, library, module) in OPTIONAL {
            let Some(prefix) = recipe.optional_dependency(library) else {
                build = build.args([format!("--without-{option}")]);
                continue;
            };
            build = build.args([format!("--with-{option}={prefix}")]);
            recipe.expect_files([format!("lib/ucx/lib{module}.so")]);
            // Those for CUDA need a driver, so no program may carry them.
            recipe.plugins((!module.contains("cuda")).then_some(module));
        }
        recipe.link(["ucp"]).offer(&[]).reads(&["etc/ucx/"]).expect_files(["etc/ucx/ucx.conf"]);
        recipe.loader(Loader::new("libucs.so").plugins_in("ucx").reads("etc/ucx/"));

        // A static program carries every module, and must not load a second copy.
        let loaders = ["src/ucs/sys/module.c", "src/ucs/sys/sys.c", "src/ucm/util/sys.c"];
        let tuning = Tuning::new()
            .two_forms(loaders, &["-DUCX_SHARED_LIB"], &[])
            .optimize("-Og", COLD.split_whitespace())
            .unguarded_headers(UNGUARDED.split_whitespace());
        // Debian's archive has renamed the directory of these templates, which configure insists on.
        recipe.step(Run::new("sh", ["-c", "test -d debian || ln -s debian.upstream debian"]));
        recipe.step(build.omit(["share/*", "lib/libucs_signal.la"]).tuning(tuning));
        recipe
            .bindings(Bindings::new(["ucp/api/ucp.h"], ["ucp_.*", "UCP_.*", "ucs_status_string"]));
        Ok(())
    });
}
