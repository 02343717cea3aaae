//! Builds rdma-core's libraries and providers directly, so that no CMake is needed.

use hpc_build::{Bindings, CBuild, CTarget, Files, Run, Tuning};

/// Providers with an API of their own, and so a library of their own.
const WITH_API: [&str; 5] = ["efa", "hns", "mana", "mlx4", "mlx5"];
const MODULES: [&str; 12] = [
    "bnxt_re",
    "cxgb4",
    "erdma",
    "hfi1verbs",
    "ipathverbs",
    "irdma",
    "mthca",
    "ocrdma",
    "qedr",
    "rxe",
    "siw",
    "vmw_pvrdma",
];
const VERBS_HEADERS: &str =
    "acm arch ib opcode sa sa-kern-abi tm_types verbs verbs_api *dv mlx5_api *_user_ioctl_verbs";
const RDMA_HEADERS: &str = "rdma_cma rdma_cma_abi rdma_verbs rsocket";
/// Set-up and flow steering, which no send or receive passes through.
const COLD: [&str; 5] =
    ["libibverbs/*", "librdmacm/*", "*/mlx5/dr_*", "*/mlx5_vfio.c", "*/mlx5/verbs.c"];

fn main() {
    hpc_build::run(|recipe| {
        let version = recipe.version();
        let libnl = recipe.dependency("libnl")?;
        let config = Files::new()
            .write("include/config.h", &include_str!("config.h").replace("@VERSION@", &version));
        recipe.step(config.fill(
            "libibverbs/libibverbs.map.in",
            "libibverbs.map",
            &[("IBVERBS_PABI_VERSION", "34")],
        ));
        recipe.step(Run::new("sh", ["-c", include_str!("headers.sh")]));

        let library = |name: &str| CTarget::library(name, &format!("1.0.{version}"));
        let mut targets = vec![
            library("ibverbs").sources(["libibverbs/*.c"]).exports("libibverbs.map").uses([
                "nl-route-3",
                "nl-3",
                "dl",
            ]),
            library("rdmacm")
                .sources(["librdmacm/*.c"])
                .exports("librdmacm/librdmacm.map")
                .uses(["ibverbs", "nl-3"]),
            CTarget::program("ibv_devinfo")
                .sources(["libibverbs/examples/devinfo.c"])
                .uses(["ibverbs"]),
            CTarget::program("ibv_devices")
                .sources(["libibverbs/examples/device_list.c"])
                .uses(["ibverbs"]),
        ];
        let mut install = Files::new()
            .copy(
                VERBS_HEADERS.split(' ').map(|name| format!("include/infiniband/{name}.h")),
                "{stage}/include/infiniband",
            )
            .copy(
                RDMA_HEADERS.split(' ').map(|name| format!("include/rdma/{name}.h")),
                "{stage}/include/rdma",
            )
            .pkg_config("libibverbs", &format!("1.14.{version}"), "ibverbs", "", "")
            .pkg_config("librdmacm", &format!("1.3.{version}"), "rdmacm", "", "libibverbs");
        for name in WITH_API.into_iter().chain(MODULES) {
            let module = format!("lib/libibverbs/lib{name}-rdmav34.so");
            let target = if WITH_API.contains(&name) {
                install =
                    install.link(format!("../lib{name}.so.1"), &format!("{{stage}}/{module}"));
                install =
                    install.pkg_config(&format!("lib{name}"), &version, name, "", "libibverbs");
                library(name).exports(&format!("providers/{name}/lib{name}.map"))
            } else {
                CTarget::plugin(name, &module).exports("buildlib/provider.map")
            };
            targets.push(target.sources([format!("providers/{name}/*.c")]).uses(["ibverbs"]));
            install = install.write(
                &format!("{{stage}}/etc/libibverbs.d/{name}.driver"),
                &format!("driver {name}\n"),
            );
        }

        let libnl_headers = format!("-I{}/libnl3", libnl.include().display());
        // A static program carries every provider, and must not load a second copy.
        let tuning = Tuning::new().two_forms(
            ["libibverbs/init.c", "libibverbs/dynamic_driver.c"],
            &[],
            &["-D_STATIC_LIBRARY_BUILD_"],
        );
        let build = CBuild::new([
            "-Iinclude",
            &libnl_headers,
            "-DNDEBUG",
            "-D_FILE_OFFSET_BITS=64",
            "-fno-strict-aliasing",
        ])
        .helpers(["ccan/*.c", "util/*.c"])
        .exclude(["*_trace.c", "librdmacm/preload.c", "util/node_name_map.c"])
        .tuning(tuning.optimize("-O1", COLD).keep_apart(["ccan/*", "util/*"]));
        recipe.step(build.targets(targets)).step(install);

        recipe.header("infiniband/verbs.h").link(["ibverbs", "rdmacm", "mlx5", "efa"]);
        recipe.plugins(["hns", "mana", "mlx4"]).plugins(MODULES);
        recipe.bindings(Bindings::new(
            ["infiniband/verbs.h", "rdma/rdma_cma.h"],
            ["_?(ibv|rdma)_.*", "(IBV|RDMA)_.*"],
        ));
        Ok(())
    });
}
