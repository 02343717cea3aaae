//! A build script that stands in for any crate's: it builds nothing, but needs its dependencies.

use hpc_build::{Build, Inputs, Result, Step, bail};

struct UseDependencies;

impl Step for UseDependencies {
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("crate", std::env::var("CARGO_PKG_NAME"));
    }

    fn run(&self, build: &Build) -> Result {
        match build.dependencies.iter().find(|prefix| !prefix.root().is_dir()) {
            Some(prefix) => bail!("`{prefix}` is not there"),
            None => build.phase("use", || Ok(())),
        }
    }
}

fn main() {
    hpc_build::run(|recipe| {
        recipe.step(UseDependencies);
        Ok(())
    });
}
