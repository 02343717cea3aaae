//! The recipes of the engine's own tools.

use crate::prefix::Prefix;
use crate::recipe::Recipe;
use crate::steps::{Autotools, Files, Make, Run};
use crate::tool::Tool;
use hpc_store::source::Pin;

/// Debian's archive lacks the manual, from which the default goal extracts examples.
const BISON_ALONE: &str = "built: $(filter lib/% src/%,$(BUILT_SOURCES))
alone: install-binPROGRAMS install-dist_pkgdataDATA install-dist_skeletonsDATA install-dist_m4sugarDATA\n";

pub fn recipe(tool: Tool, pin: &Pin, dependencies: Vec<Prefix>) -> Recipe {
    let mut recipe = Recipe { version: pin.version.clone(), dependencies, ..Recipe::default() };
    let gnu = |options: &[&str]| Autotools::new().args(options).plain();
    let program = match tool {
        Tool::M4 => (recipe.step(gnu(&["--disable-nls"])), "m4"),
        Tool::Autoconf => (recipe.step(gnu(&[])), "autoreconf"),
        Tool::Automake => (recipe.step(gnu(&[])), "automake"),
        Tool::Libtool => (recipe.step(gnu(&["--disable-ltdl-install"])), "libtoolize"),
        Tool::Flex => {
            // It calls `reallocarray` without declaring it.
            let options = ["--disable-nls", "--disable-bootstrap", "ac_cv_func_reallocarray=no"];
            (recipe.step(gnu(&options)), "flex")
        }
        Tool::Bison => {
            let configure = ["CC={cc}", "./configure", "--prefix={prefix}", "--disable-nls"];
            let make = |args: &[&str]| Make::new([&["-fMakefile", "-falone.mk"], args].concat());
            recipe
                .step(Run::new("env", configure))
                .step(Files::new().write("alone.mk", BISON_ALONE));
            (recipe.step(make(&["built"])).step(make(&["alone", "prefix={stage}"])), "bison")
        }
        Tool::CMake => {
            let files = Files::new()
                .copy(["cmake/data/bin/cmake"], "{stage}/bin")
                .copy(["cmake/data/share/cmake-*"], "{stage}/share");
            (recipe.use_wheels().step(files), "cmake")
        }
        Tool::Python => {
            let files = Files::new()
                .copy(["uv-*.data/scripts/uv"], "{stage}/bin")
                .copy(["setuptools*", "_distutils_hack", "pkg_resources"], "{stage}/python");
            (recipe.use_wheels().step(files), "uv")
        }
    }
    .1;
    recipe.expect_files([format!("bin/{program}")]);
    if recipe.from_wheels {
        recipe.expect_output(&format!("bin/{program} --version"), [&pin.version]);
    }
    recipe.contents.is_build_tool = true;
    recipe
}
