//! A subset of NCCL built by its own Makefile and by us, with the same toolkit and target.

use super::project::Project;
use anyhow::Result;
use std::time::Instant;
use xshell::{Shell, cmd};

const KERNELS: &str = "AllReduce Sum f32 * *";
const PROGRAM: &str = r#"fn main() { println!("{:?}", library::version()) }"#;

pub fn compare(sh: &Shell) -> Result<()> {
    super::require_cold(sh, "nccl")?;
    let sh = &sh.clone();
    sh.set_var("NCCL_SRC_KERNELS", KERNELS);
    sh.set_var("CUDA_ARCHS", "90");
    let cuda =
        Project::create(sh, "toolkit", "nccl", ("deps/cuda-toolkit-src", ""), "fn main() {}")?
            .prefix()?;

    let (archive, jobs) =
        (super::archive_of("nccl-src")?, format!("-j{}", std::thread::available_parallelism()?));
    let (tree, start) = (sh.create_dir("nccl/by-hand")?, Instant::now());
    cmd!(sh, "tar -xf {archive} -C {tree} --strip-components=1").quiet().run()?;
    let gencode = "-gencode=arch=compute_90,code=sm_90";
    cmd!(sh, "make {jobs} -C {tree} src.build CUDA_HOME={cuda} NVCC_GENCODE={gencode} ONLY_FUNCS={KERNELS}").quiet().output()?;
    let by_hand = start.elapsed().as_secs_f64();
    sh.remove_path(tree)?;
    println!("\n{:<44}{by_hand:>8.2} s", "NCCL subset, upstream's make");

    // Upstream's build has no verbs libraries either.
    let ours =
        Project::create(sh, "nccl", "nccl", ("nccl-src", "default-features = false"), PROGRAM)?
            .build(&[])?
            .seconds;
    println!("{:<44}{ours:>8.2} s{:>8.1}x", "NCCL subset, new project", by_hand / ours);
    let options = "default-features = false, features = ['prebuilt']";
    let prebuilt = Project::create(sh, "prebuilt", "prebuilt", ("nccl-src", options), PROGRAM)?
        .build(&[])?
        .seconds;
    println!("{:<44}{prebuilt:>8.2} s", "`prebuilt`, with all downloads");
    Ok(())
}
