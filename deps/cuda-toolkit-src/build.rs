//! Finds the host's CUDA toolkit, or takes NVIDIA's wheels.

use hpc_build::cuda::{Installed, Nvcc};
use hpc_build::{Error, Files, Run, warn};

fn main() {
    hpc_build::run(|recipe| {
        recipe.header("cuda_runtime.h");
        if recipe.is_skipped() {
            return Ok(());
        }
        let (include, lib) = if let Some(toolkit) = Installed::find()? {
            // The release is part of the key, since a toolkit can be upgraded in place.
            let link = Files::new().link(toolkit.root.display(), "{stage}/toolkit");
            recipe.step(link.write("{stage}/release", &Nvcc::of(&toolkit.root)?.release));
            (toolkit.include, toolkit.lib)
        } else if cfg!(target_arch = "x86_64") {
            warn(
                "no CUDA toolkit was found, so NVIDIA's wheels are used. Using them accepts the NVIDIA CUDA \
                 Toolkit licence, https://docs.nvidia.com/cuda/eula/. Set CUDA_HOME to use your own.",
            );
            recipe.use_wheels().step(Files::new().copy(["nvidia/cu13/*"], "{stage}/toolkit"));
            ("include", "lib")
        } else {
            return Err(Error::new(
                "no CUDA toolkit was found, and the pinned wheels are for x86-64: set CUDA_HOME",
            ));
        };
        recipe.step(Run::new(
            "sh",
            ["-c", include_str!("layout.sh"), "layout", "{stage}", include, lib, "{cc}", "{cxx}"],
        ));
        Ok(())
    });
}
