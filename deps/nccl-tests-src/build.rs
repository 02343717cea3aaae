//! Builds the `*_perf` programs. Upstream has no install goal and sets no run path.

use hpc_build::cuda::{Nvcc, Target};
use hpc_build::{Error, Files, Make, path_setting};

const COLLECTIVES: [&str; 6] =
    ["all_reduce", "all_gather", "broadcast", "reduce_scatter", "alltoall", "sendrecv"];

fn main() {
    hpc_build::run(|recipe| {
        if recipe.is_skipped() {
            return Ok(());
        }
        let (cuda, nccl) = (recipe.dependency("cuda-toolkit")?, recipe.dependency("nccl")?);
        let mpi = match recipe.optional_dependency("openmpi") {
            Some(ours) => ours.root().to_owned(),
            None => path_setting("MPI_HOME")?
                .filter(|home| home.join("include/mpi.h").is_file())
                .ok_or_else(|| {
                Error::new("MPI_HOME must name a directory that has include/mpi.h")
            })?,
        };
        // The Makefile hands these to a shell, and the linker splits a run path at colons.
        if !mpi.to_string_lossy().chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c)) {
            return Err(Error::new(format!(
                "nccl-tests cannot build against a path such as {mpi:?}; link to it from a plain one"
            )));
        }
        let gencode: Vec<String> =
            Target::choose(&Nvcc::of(cuda.root())?)?.iter().map(Target::gencode).collect();
        let mpi = mpi.display();
        let settings = [
            format!("CUDA_HOME={cuda}"),
            format!("CUDA_LIB={}", cuda.lib().display()),
            format!("NCCL_HOME={nccl}"),
            format!("NVCC_GENCODE={}", gencode.join(" ")),
            format!("MPI_HOME={mpi}"),
            "MPI=1".to_owned(),
        ];
        // Not the libraries under these: ours would hide those that a site's MPI was built with.
        let (nccl_lib, cuda_lib) = (nccl.lib().display(), cuda.lib().display());
        recipe.step(
            Make::new(settings).run_path(format!("{nccl_lib}:{mpi}/lib:{mpi}/lib64:{cuda_lib}")),
        );
        recipe.step(Files::new().copy(["build/*_perf"], "{stage}/bin"));
        recipe.expect_files(COLLECTIVES.map(|name| format!("bin/{name}_perf")));
        Ok(())
    });
}
