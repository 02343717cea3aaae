//! Builds the parts of libnl that resolve RDMA neighbours. Its own build needs flex and bison, but
//! only for traffic control.

use hpc_build::{Autotools, CBuild, CTarget, Files, Tool, Tuning};

const FLAGS: [&str; 5] = [
    "-D_GNU_SOURCE",
    "-DSYSCONFDIR=\"/etc/libnl\"",
    "-Iinclude/linux-private",
    "-Iinclude",
    "-Ilib",
];

const ROUTE: [&str; 14] = [
    "addr",
    "link",
    "link/api",
    "link/sriov",
    "link/vlan",
    "link/inet",
    "link/inet6",
    "neigh",
    "nexthop*",
    "nh_encap_mpls",
    "route*",
    "rtnl",
    "rule",
    "link/bridge",
];

fn main() {
    hpc_build::run(|recipe| {
        let version = recipe.version();
        let names = ["MAJ_VERSION", "MIN_VERSION", "MIC_VERSION"];
        let mut values: Vec<_> = names.into_iter().zip(version.split('.')).collect();
        values.extend([("PACKAGE_STRING", "libnl"), ("PACKAGE_VERSION", &version)]);
        values.extend([("LT_CURRENT", "226"), ("LT_REVISION", "0"), ("LT_AGE", "26")]);
        let config = Files::new().write("lib/defs.h", "#define HAVE_STRERROR_L 1\n");
        recipe.fast_step(config.fill(
            "include/netlink/version.h.in",
            "include/netlink/version.h",
            &values,
        ));

        let core = CTarget::library("nl-3", "200.26.0").sources(["lib/*.c"]).exports("libnl-3.sym");
        let route = CTarget::library("nl-route-3", "200.26.0")
            .sources(ROUTE.map(|name| format!("lib/route/{name}.c")));
        let targets = [core, route.exports("libnl-route-3.sym").uses(["nl-3"])];
        // It runs only while a connection is set up.
        recipe.fast_step(
            CBuild::new(FLAGS).targets(targets).tuning(Tuning::new().optimize("-Og", ["*"])),
        );

        recipe.fast_step(
            Files::new()
                .copy(["include/netlink"], "{stage}/include/libnl3")
                .copy(["lib/defs.h"], "{stage}/.hpc-src/configuration/lib")
                .pkg_config("libnl-3.0", &version, "nl-3", "/libnl3", "")
                .pkg_config("libnl-route-3.0", &version, "nl-route-3", "/libnl3", "libnl-3.0"),
        );
        recipe
            .plain_step(Autotools::new().args(["--disable-cli"]).needs([Tool::Flex, Tool::Bison]));
        recipe.step(Files::new().link("libnl3/netlink", "{stage}/include/netlink"));
        recipe
            .package("libnl-route-3.0")
            .header("libnl3/netlink/netlink.h")
            .link(["nl-3", "nl-route-3"])
            .private_symbols();
        Ok(())
    });
}
