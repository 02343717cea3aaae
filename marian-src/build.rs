//! Builds Marian with CMake, and checks that it found what it was given: it only warns, and without
//! a BLAS it aborts at its first matrix product.

mod options;

use guessmarian::PROGRAMS;
use hpc_build::{Files, Make, Run, setting};
use options::Options;

fn main() {
    hpc_build::run(|recipe| {
        recipe.expect_files(PROGRAMS.map(|(name, _)| format!("bin/{name}")));
        if recipe.is_skipped() || setting("MARIAN_SRC_PREFIX")?.is_some() {
            return Ok(());
        }
        let options = Options::choose(recipe)?;
        // Marian overwrites CMAKE_CXX_FLAGS, and its -Werror fails with GCC 12 and later.
        let launcher = |extra: &str| {
            format!("#!/bin/sh\nexec \"$@\" {} -Wno-error {extra}\n", options.cpu_flags)
        };
        recipe.step(
            Files::new()
                .script("launch-c", &launcher(""))
                // From GCC 13, no other header brings this one along.
                .script("launch-cxx", &launcher("-include cstdint")),
        );
        let cmake = format!("{}/bin/cmake", recipe.dependency("cmake")?);
        let arguments = [cmake, options.macros.join(" ")].into_iter().chain(options.cmake);
        recipe.step(Run::script(include_str!("configure.sh"), arguments));
        recipe.step(
            Make::new(["-C", "build", "NVCC_APPEND_FLAGS=-Xcompiler -Wno-error"])
                .gibibytes_per_job(3),
        );
        let version = recipe.version();
        recipe.step(Run::script(include_str!("install.sh"), ["{stage}", "{prefix}", &version]));
        recipe.expect_files(["lib/libmarian.a", "include/marian/marian.h", "bin/spm_train"]);
        recipe.expect_output("bin/marian-decoder --help", ["--beam-size"]);
        Ok(())
    });
}
