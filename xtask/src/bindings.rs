//! `cargo xtask bindings`: builds each crate with the feature `bindgen`, and keeps what that generates.

use anyhow::Result;
use cargo_hpc::cargo::Built;
use xtask::tools;

const CRATES: [&str; 4] = ["nccl-src", "openmpi-src", "ucx-src", "rdma-core-src"];

pub fn run() -> Result<()> {
    let sh = xtask::shell()?;
    let mut cargo = xtask::check(&CRATES);
    cargo.env("LIBCLANG_PATH", tools::from_pypi(&sh, &["libclang==18.1.1"])?.join("clang/native"));
    cargo.args(CRATES.map(|name| format!("--features={name}/bindgen")));
    let built = Built::by(cargo.arg("--target-dir=target/bindings"))?;
    for name in CRATES {
        let generated =
            &built.install(name.trim_end_matches("-src"))?.variables["HPC_SRC_BINDINGS"];
        sh.copy_file(generated, format!("{name}/src/bindings.rs"))?;
    }
    Ok(())
}
