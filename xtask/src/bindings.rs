//! `cargo xtask bindings`: builds each crate with the feature `bindgen`, and keeps what that generates.

use crate::cargo::Messages;
use crate::tools;
use anyhow::Result;

const CRATES: [&str; 4] = ["nccl-src", "openmpi-src", "ucx-src", "rdma-core-src"];

pub fn run() -> Result<()> {
    let sh = crate::shell()?;
    sh.set_var("LIBCLANG_PATH", tools::from_pypi(&sh, &["libclang==18.1.1"])?.join("clang/native"));
    let selection = CRATES
        .iter()
        .flat_map(|name| [format!("--package={name}"), format!("--features={name}/bindgen")]);
    let messages =
        Messages::of_check(&sh, selection.chain(["--target-dir=target/bindings".to_owned()]))?;
    for name in CRATES {
        sh.copy_file(
            messages.script_variable(name, "HPC_SRC_BINDINGS")?,
            format!("{name}/src/bindings.rs"),
        )?;
    }
    Ok(())
}
