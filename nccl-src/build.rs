//! Builds NCCL from its own generators, without its Makefiles' debug information and dependency pass.

mod flags;

use flags::Flags;
use hpc_build::cuda::{Nvcc, Target};
use hpc_build::{
    Bindings, CBuild, CTarget, Files, Kernels, Recipe, Result, Run, Tuning, feature, setting,
};

const HOST_SOURCES: &str = "src/*.cc src/*/*.cc src/plugin/*/*.cc src/transport/net_ib/*.cc src/transport/net_ib/gdaki/*.cc
    src/transport/net_ib/gdaki/doca-gpunetio/src/*.cpp build/gensrc/*.cc build/gensrc/symmetric/*.cc";
/// What runs for each collective keeps upstream's level.
const HOT: [&str; 7] = [
    "src/enqueue.cc",
    "src/group.cc",
    "src/proxy.cc",
    "src/collectives.cc",
    "src/scheduler/*",
    "src/transport/net.cc",
    "src/transport/net_ib/p2p*",
];
/// Set-up and diagnostics.
const COLD: [&str; 8] = [
    "src/ras/*",
    "src/init*",
    "src/bootstrap.cc",
    "src/mem_manager.cc",
    "*/doca-gpunetio/*",
    "src/graph/xml.cc",
    "src/graph/topo.cc",
    "src/misc/*wrap.cc",
];

fn main() {
    hpc_build::run(|recipe| {
        recipe
            .header("nccl.h")
            .link(["nccl"])
            .bindings(Bindings::new(["nccl.h"], ["nccl.*", "NCCL_.*"]));
        recipe.package("nccl").offer(&["NCCL_HOME={prefix}", "NCCL_ROOT={prefix}"]);
        recipe.opens(&["libibverbs.so", "libmlx5.so", "libgdrapi.so", "libnccl-"]);
        if feature("prebuilt") {
            let wheel = Files::new()
                .copy(["nvidia/nccl/*"], "{stage}")
                .link("libnccl.so.2", "{stage}/lib/libnccl.so");
            let version = recipe.version();
            recipe
                .use_wheels()
                .shared_only()
                .step(wheel.pkg_config("nccl", &version, "nccl", "", ""));
        } else if !recipe.is_skipped() {
            from_source(recipe)?;
        }
        Ok(())
    });
}

fn from_source(recipe: &mut Recipe) -> Result {
    let cuda = recipe.dependency("cuda-toolkit")?;
    let nvcc = Nvcc::of(cuda.root())?;
    let flags = Flags::new(&nvcc, Target::choose(&nvcc)?);
    let version = format!("{}.{}", nvcc.version.0, nvcc.version.1);
    let subset = kernel_pattern(&setting("NCCL_SRC_KERNELS")?.unwrap_or_default());
    let script = [
        "-c",
        include_str!("generate.sh"),
        "generate",
        "{prefix}",
        &version,
        &subset,
        flags.blackwell().unwrap_or_default(),
    ];
    recipe.step(Run::new("sh", script));
    recipe.step(
        Kernels::new("build/kernels", &flags.kernels(""))
            .compile(["build/gensrc/*.cu", "src/device/*.cu"], &flags.kernels("-dc"))
            .compile(["build/gensrc/symmetric/*_f8*LDMC*.cu"], &flags.symmetric(flags.blackwell()))
            .compile(["build/gensrc/symmetric/*.cu"], &flags.symmetric(None)),
    );

    let optional =
        ["rdma-core", "gdrcopy", "aws-ofi-nccl"].map(|name| recipe.optional_dependency(name));
    let dirs: Vec<String> =
        optional.iter().flatten().map(|prefix| prefix.lib().display().to_string()).collect();
    let finder = include_str!("find_libraries.cc").replace("@LIBRARY_DIRS@", &dirs.join(":"));
    recipe.step(Files::new().write("src/misc/find_libraries.cc", &finder));
    let library = CTarget::library("nccl", &recipe.version())
        .sources(HOST_SOURCES.split_whitespace())
        .objects(["build/kernels/*.o".to_owned(), format!("{cuda}/lib/libcudart_static.a")])
        .exports("src/libnccl.map")
        .uses(["rt", "dl"]);
    let extra = [format!("-I{cuda}/include/cccl"), "-Ddlopen=hpc_src_dlopen".to_owned()];
    let tuning = Tuning::new().optimize("-O3", HOT).optimize("-O1", COLD);
    let build = CBuild::new(flags.host().into_iter().chain(extra))
        .exclude(["src/os/windows.cc", "src/ras/client.cc"]);
    recipe.step(build.targets([library]).tuning(tuning));
    recipe
        .step(Files::new().copy(["build/include", "build/lib"], "{stage}"))
        .system_libraries(["stdc++"]);
    Ok(())
}

/// NCCL's pattern is strict about spaces; people are not.
fn kernel_pattern(typed: &str) -> String {
    let alternatives =
        typed.split('|').map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    alternatives.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("|")
}
