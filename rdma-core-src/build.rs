//! Builds rdma-core's libraries and providers directly, so that no CMake is needed.

mod providers;

use hpc_build::{Bindings, CBuild, CMake, CTarget, Files, Loader, Run, Tuning};
use providers::{MODULES, NameUnknownProviders, WITH_API};

const VERBS_HEADERS: &str =
    "acm arch ib opcode sa sa-kern-abi tm_types verbs verbs_api *dv mlx5_api *_user_ioctl_verbs";
const RDMA_HEADERS: &str = "rdma_cma rdma_cma_abi rdma_verbs rsocket";
/// Set-up and flow steering, which no send or receive passes through.
const COLD: [&str; 5] =
    ["libibverbs/*", "librdmacm/*", "*/mlx5/dr_*", "*/mlx5_vfio.c", "*/mlx5/verbs.c"];
/// The socket's path must fit in 108 bytes, and belongs to the host anyway.
const PLAIN: &str =
    "NO_MAN_PAGES=1 NO_PYVERBS=1 CMAKE_INSTALL_RUNDIR=/run CMAKE_DISABLE_FIND_PACKAGE_UDev=1
    CMAKE_DISABLE_FIND_PACKAGE_Systemd=1 ENABLE_VALGRIND=0";
const NAME_THE_PROVIDERS: &str = r#"RDMAV_DRIVERS="$(for file in "$root"/lib/libibverbs/lib*-rdmav*; do
    file=${file##*/lib}; printf %s: "${file%-rdmav*}"; done)""#;

fn main() {
    hpc_build::run(|recipe| {
        let version = recipe.version();
        let libnl = recipe.dependency("libnl")?;
        let config = Files::new()
            .write("include/config.h", &include_str!("config.h").replace("@VERSION@", &version));
        recipe.fast_step(config.fill(
            "libibverbs/libibverbs.map.in",
            "libibverbs.map",
            &[("IBVERBS_PABI_VERSION", "34")],
        ));
        recipe.fast_step(Run::new("sh", ["-c", include_str!("headers.sh")]));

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
            .copy(["include/config.h"], "{stage}/.hpc-src/configuration")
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
        recipe.fast_step(build.targets(targets)).fast_step(install);

        recipe.fast_step(NameUnknownProviders);
        recipe.plain_step(CMake::new().define(PLAIN.split_whitespace()));
        let config = format!("{}/include/config.h", CMake::BUILD_DIR);
        recipe.plain_step(Files::new().copy([config], "{stage}/.hpc-src/configuration"));

        let library = Loader::new("libibverbs.so").plugins_in("libibverbs");
        recipe.loader(library.reads("etc/libibverbs.d/").site_needs(NAME_THE_PROVIDERS)).offer(&[]);
        recipe
            .package("libibverbs")
            .header("infiniband/verbs.h")
            .link(["ibverbs", "rdmacm", "mlx5", "efa"]);
        recipe.plugins(["hns", "mana", "mlx4"]).plugins(MODULES);
        recipe.bindings(Bindings::new(
            ["infiniband/verbs.h", "rdma/rdma_cma.h"],
            ["_?(ibv|rdma)_.*", "(IBV|RDMA)_.*"],
        ));
        Ok(())
    });
}
