//! Finds the MKL that `MKLROOT` names, or takes Intel's wheels if asked to.

use hpc_build::{Error, Files, Recipe, Result, feature, path_setting, warn};
use std::path::Path;

const ARCHIVES: [&str; 3] = ["libmkl_intel_ilp64.a", "libmkl_sequential.a", "libmkl_core.a"];

fn main() {
    hpc_build::run(|recipe| {
        if recipe.is_skipped() {
            return Ok(());
        }
        // Intel's scripts set the first, and Marian's own name is the second.
        for variable in ["MKLROOT", "MKL_ROOT"] {
            if let Some(root) = path_setting(variable)? {
                return from_the_host(recipe, variable, &root);
            }
        }
        if feature("wheels") {
            warn(
                "Intel's MKL wheels are used, which accepts the Intel Simplified Software License. Its \
                 text is in share/licenses of the prefix. Set MKLROOT to use your own.",
            );
            let files = Files::new().copy(["mkl_include-*.data/data/include"], "{stage}").copy(
                ARCHIVES.map(|name| format!("mkl_static-*.data/data/lib/{name}")),
                "{stage}/lib",
            );
            recipe.use_wheels().step(files).header("mkl.h");
        }
        Ok(())
    });
}

fn from_the_host(recipe: &mut Recipe, variable: &str, root: &Path) -> Result {
    let find = |dirs: &[&str], files: &[&str]| {
        let mut dirs = dirs.iter().map(|dir| root.join(dir));
        dirs.find(|dir| files.iter().all(|file| dir.join(file).exists())).ok_or_else(|| {
            Error::new(format!("{variable}={} lacks {}", root.display(), files.join(" or ")))
        })
    };
    let include = find(&["include", "include/mkl"], &["mkl.h"])?;
    let lib = find(&["lib", "lib/intel64", "lib/x86_64-linux-gnu"], &ARCHIVES)?;
    // The size is part of the key, since `latest` is upgraded in place.
    let size = lib.join(ARCHIVES[2]).metadata().map_or(0, |file| file.len());
    let files = Files::new()
        .link(include.display(), "{stage}/include")
        .link_all(ARCHIVES.map(|name| lib.join(name).display().to_string()), "{stage}/lib");
    recipe.step(files.write("{stage}/size", &size.to_string()));
    Ok(())
}
