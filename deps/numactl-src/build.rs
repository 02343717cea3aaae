//! Builds libnuma. The archive's configure script lacks its helper files and cannot run.

use hpc_build::{CBuild, CTarget, Files, Tuning};

fn main() {
    hpc_build::run(|recipe| {
        let version = recipe.version();
        let sources =
            ["libnuma.c", "syscall.c", "distance.c", "affinity.c", "sysfs.c", "rtnetlink.c"];
        let library =
            CTarget::library("numa", "1.0.0").sources(sources).exports("versions.ldscript");
        recipe.step(Files::new().write("config.h", "#define TLS __thread\n"));
        recipe
            .step(CBuild::new(["-I."]).targets([library]).tuning(Tuning::new().keep_apart(["*"])));
        let headers = Files::new().copy(["numa.h", "numaif.h", "numacompat1.h"], "{stage}/include");
        recipe.step(headers.pkg_config("numa", &version, "numa", "", ""));
        recipe.package("numa").header("numa.h").link(["numa"]).private_symbols();
        Ok(())
    });
}
