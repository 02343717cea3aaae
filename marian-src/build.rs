//! Builds Marian with CMake, and checks that it found what it was given: it only warns, and without
//! a BLAS it aborts at its first matrix product.

mod options;
mod targets;

use guessmarian::PROGRAMS;
use hpc_build::{CMake, Files, Run};
use options::Options;

fn main() {
    hpc_build::run(|recipe| {
        recipe.expect_files(PROGRAMS.map(|(name, _)| format!("bin/{name}"))).offer(&[]);
        if recipe.is_skipped() {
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
        recipe.step(Run::script(include_str!("prepare.sh"), [CMake::BUILD_DIR]));
        let cmake = CMake::new().define(options.cmake);
        recipe.step(cmake.clone().target("help")).step(targets::ExpectMacros(options.macros));
        let cmake = cmake.env("NVCC_APPEND_FLAGS", "-Xcompiler -Wno-error");
        recipe.step(cmake.target("all").gibibytes_per_job(3));
        recipe.step(Run::script(include_str!("install.sh"), ["{stage}", CMake::BUILD_DIR]));
        let version = recipe.version();
        recipe.step(targets::PkgConfig(version));
        recipe.expect_files(["lib/libmarian.a", "include/marian/marian.h", "bin/spm_train"]);
        recipe.expect_output("bin/marian-decoder --help", ["--beam-size"]);
        Ok(())
    });
}
