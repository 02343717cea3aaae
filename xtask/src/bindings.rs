//! `cargo xtask bindings`: builds each crate with the feature `bindgen`, and keeps what that generates.

use crate::tools;
use anyhow::{Context, Result};
use serde_json::Value;
use xshell::cmd;

const CRATES: [&str; 3] = ["openmpi-src", "ucx-src", "rdma-core-src"];

pub fn run() -> Result<()> {
    let sh = crate::shell()?;
    sh.set_var("LIBCLANG_PATH", tools::from_pypi(&sh, &["libclang==18.1.1"])?.join("clang/native"));
    let selection = CRATES
        .iter()
        .flat_map(|name| [format!("--package={name}"), format!("--features={name}/bindgen")]);
    let check = cmd!(
        sh,
        "cargo check --target-dir target/bindings --message-format json-render-diagnostics {selection...}"
    );
    let messages: Vec<Value> =
        check.read()?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    for name in CRATES {
        let is_ours = |message: &&Value| {
            message["package_id"].as_str().is_some_and(|id| id.contains(&format!("/{name}#")))
        };
        let out_dir =
            messages.iter().filter(is_ours).find_map(|message| message["out_dir"].as_str());
        let out_dir = out_dir.with_context(|| format!("{name}'s build script did not run"))?;
        sh.copy_file(format!("{out_dir}/bindings.rs"), format!("{name}/src/bindings.rs"))?;
    }
    Ok(())
}
