//! Builds GNU libtool.

use hpc_build::Autotools;

fn main() {
    hpc_build::run(|recipe| {
        recipe
            .step(Autotools::new().args(["--disable-ltdl-install"]).unrecorded())
            .expect_files(["bin/libtoolize"]);
        Ok(())
    });
}
