//! Builds GNU autoconf.

use hpc_build::Autotools;

fn main() {
    hpc_build::run(|recipe| {
        recipe.step(Autotools::new().unrecorded()).expect_files(["bin/autoreconf"]);
        Ok(())
    });
}
