//! Builds GNU automake.

use hpc_build::Autotools;

fn main() {
    hpc_build::run(|recipe| {
        recipe.step(Autotools::new().unrecorded()).expect_files(["bin/automake"]);
        Ok(())
    });
}
