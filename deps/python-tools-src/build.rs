//! Takes uv and setuptools out of their wheels.

use hpc_build::Files;

fn main() {
    hpc_build::run(|recipe| {
        let install = Files::new()
            .copy(["uv-*.data/scripts/uv"], "{stage}/bin")
            .copy(["setuptools*", "_distutils_hack", "pkg_resources"], "{stage}/python");
        recipe.use_wheels().step(install).expect_files(["bin/uv"]);
        recipe.expect_output("bin/uv --version", [recipe.version()]);
        Ok(())
    });
}
