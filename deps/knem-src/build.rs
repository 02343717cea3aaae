//! Installs the one header that KNEM's users need.

use hpc_build::Files;

fn main() {
    hpc_build::run(|recipe| {
        recipe.step(Files::new().copy(["common/knem_io.h"], "{stage}/include")).header("knem_io.h");
        Ok(())
    });
}
