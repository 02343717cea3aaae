//! Builds BlueFog's wheel for torch.

use hpc_build::cuda::{Nvcc, Target};
use hpc_build::{Files, Wheel};

fn main() {
    hpc_build::run(|recipe| {
        if recipe.is_skipped() {
            return Ok(());
        }
        let mpi = recipe.dependency("openmpi")?;
        // mpicxx's own answer would add a run path into the store.
        let mpi_flags =
            format!("echo -I{} -L{} -lmpi", mpi.include().display(), mpi.lib().display());
        let mut wheel = Wheel::new()?
            .env("BLUEFOG_MPICXX_SHOW", mpi_flags)
            // Its only effect is to make a failed build of the torch extension an error.
            .env("BLUEFOG_WITH_TENSORFLOW", 1);
        if let Some(nccl) = recipe.optional_dependency("nccl") {
            let cuda = recipe.dependency("cuda-toolkit")?;
            let targets = Target::choose(&Nvcc::of(cuda.root())?)?;
            let gencode: Vec<String> = targets.iter().map(Target::gencode).collect();
            // A private copy: torch brings its own NCCL, under the same names.
            let archive = nccl.archive("nccl", "libnccl_static.a");
            recipe.step(Files::new().link(archive.display(), "nccl/libnccl_static.a"));
            wheel = wheel
                .env("BLUEFOG_WITH_NCCL", 1)
                .env("BLUEFOG_NCCL_LIB", "{tree}/nccl")
                .env("BLUEFOG_NCCL_INCLUDE", nccl.include().display())
                .env("BLUEFOG_CUDA_HOME", &cuda)
                .env("CUDA_HOME", &cuda)
                .env("NVCC_APPEND_FLAGS", format!("-ccbin {{cxx}} {}", gencode.join(" ")));
        }
        recipe.step(wheel.link(&mpi, ""));
        Ok(())
    });
}
