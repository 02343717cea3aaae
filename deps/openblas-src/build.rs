//! Gives SciPy's build of OpenBLAS its usual names.

use hpc_build::{Files, Run};

fn main() {
    hpc_build::run(|recipe| {
        let files = Files::new()
            .copy(["scipy_openblas32/lib/libscipy_openblas.so"], "{stage}/lib")
            .copy(["scipy_openblas32/include/openblas_config.h"], "{stage}/include")
            .pkg_config("openblas", &recipe.version(), "openblas", "", "");
        recipe
            .use_wheels()
            .step(files)
            .step(Run::script(include_str!("rename.sh"), ["{stage}", "{cc}"]));
        recipe.header("cblas.h").link(["openblas"]).shared_only();
        Ok(())
    });
}
