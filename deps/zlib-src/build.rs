//! Builds zlib. Its configure script would only find that this is Linux.

use hpc_build::{CBuild, CTarget, Files, Make, Run, Tuning};

fn main() {
    hpc_build::run(|recipe| {
        let version = recipe.version();
        let flags =
            ["-D_LARGEFILE64_SOURCE=1", "-DHAVE_HIDDEN", "-DHAVE_UNISTD_H", "-DHAVE_STDARG_H"];
        let library = CTarget::library("z", &version).sources(["*.c"]).exports("zlib.map");
        // Its internal headers have no include guards.
        recipe.fast_step(
            CBuild::new(flags).targets([library]).tuning(Tuning::new().keep_apart(["*"])),
        );
        recipe.fast_step(
            Files::new()
                .copy(["zlib.h", "zconf.h"], "{stage}/include")
                .pkg_config("zlib", &version, "z", "", ""),
        );
        recipe.plain_step(Run::new("env", ["CC={cc}", "sh", "configure", "--prefix={prefix}"]));
        recipe.plain_step(Make::new(["install", "prefix={stage}"]));
        recipe.package("zlib").header("zlib.h").link(["z"]).private_symbols();
        Ok(())
    });
}
