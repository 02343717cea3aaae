//! Builds libxpmem, which is one file. Its own build needs autotools, and is mostly for the kernel module.

use hpc_build::{CBuild, CTarget, Files};

fn main() {
    hpc_build::run(|recipe| {
        let version = recipe.version();
        let library = CTarget::library("xpmem", "0.0.0").sources(["lib/libxpmem.c"]);
        recipe.step(Files::new().write("generated/config.h", ""));
        recipe.step(CBuild::new(["-Iinclude", "-Igenerated"]).targets([library]));
        let headers = Files::new().copy(["include/xpmem.h"], "{stage}/include");
        recipe.step(headers.pkg_config("cray-xpmem", &version, "xpmem", "", ""));
        recipe
            .package("cray-xpmem")
            .header("xpmem.h")
            .link(["xpmem"])
            .expect_files(["lib/libxpmem.so.0"]);
        Ok(())
    });
}
