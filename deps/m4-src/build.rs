//! Builds GNU m4.

use hpc_build::Autotools;

fn main() {
    hpc_build::run(|recipe| {
        recipe.step(Autotools::new().args(["--disable-nls"]).unrecorded()).expect_files(["bin/m4"]);
        Ok(())
    });
}
