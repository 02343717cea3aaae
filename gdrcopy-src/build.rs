//! Builds libgdrapi, which needs no CUDA. The default goal would build the kernel module too.

use hpc_build::{Files, Make};

fn main() {
    hpc_build::run(|recipe| {
        // It runs `ldconfig` only to make links that it then makes itself, and users' paths lack it.
        recipe.step(Files::new().script("stand-ins/ldconfig", "#!/bin/sh\n"));
        recipe.step(Make::new(["config", "lib"]).programs_in("stand-ins"));
        recipe.step(Make::new(["lib_install", "prefix={stage}"]).programs_in("stand-ins"));
        let version = recipe.version();
        recipe.step(Files::new().pkg_config("gdrapi", &version, "gdrapi", "", ""));
        recipe
            .header("gdrapi.h")
            .expect_files(["lib/libgdrapi.so.2"])
            .link(["gdrapi"])
            .shared_only();
        Ok(())
    });
}
