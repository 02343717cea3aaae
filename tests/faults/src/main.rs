//! The build script of a fixture crate. The tests run it with the environment that Cargo would set.

use hpc_build::{Autotools, feature};

fn main() {
    hpc_build::run(|recipe| {
        recipe.step(Autotools::new());
        recipe.package("tiny").header("tiny.h").header_has("tiny_forty", "this is another tiny");
        recipe.link(["tiny"]).expect_output("bin/tiny", ["answer 42"]);
        if feature("turbo") {
            recipe.expect_output("bin/tiny", ["turbo: yes"]);
        }
        Ok(())
    });
}
