//! Builds hwloc with its own Linux and x86 discovery, which needs no other library.

use hpc_build::{Autotools, Tuning};

const OPTIONS: &str = "--disable-cairo --disable-libxml2 --disable-pci --disable-libudev --disable-gl --without-x \
    --disable-opencl --disable-cuda --disable-nvml --disable-rsmi --disable-levelzero --disable-plugins \
    --disable-doxygen --disable-readme --disable-picky ac_cv_header_valgrind_valgrind_h=no ac_cv_have_decl_RUNNING_ON_VALGRIND=no";

fn main() {
    hpc_build::run(|recipe| {
        // It runs once, at start-up, and spends that time in the kernel.
        let tuning = Tuning::new().optimize("-O1", ["*"]);
        recipe.step(
            Autotools::new()
                .args(OPTIONS.split_whitespace())
                .only_dirs(["include", "hwloc", "."])
                .tuning(tuning),
        );
        recipe.package("hwloc").header("hwloc.h").link(["hwloc"]).private_symbols();
        Ok(())
    });
}
