//! Takes CMake out of Kitware's wheel.

use hpc_build::Files;

fn main() {
    hpc_build::run(|recipe| {
        let install = Files::new()
            .copy(["cmake/data/bin/cmake"], "{stage}/bin")
            .copy(["cmake/data/share/cmake-*"], "{stage}/share");
        recipe.use_wheels().step(install).expect_files(["bin/cmake"]);
        recipe.expect_output("bin/cmake --version", [recipe.version()]);
        Ok(())
    });
}
