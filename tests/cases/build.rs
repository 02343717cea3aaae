//! Compiles every program in `c` into the `case` binary, each `main` under a name of its own.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=c");
    let mut build = cc::Build::new();
    build.include(env::var("DEP_OPENMPI_SRC_INCLUDE")?).opt_level(1).debug(false).warnings(false);
    let (mut objects, mut table) = (Vec::new(), String::new());
    // With DOCS_RS there is no `mpi.h`, and nothing is linked.
    if env::var_os("DOCS_RS").is_none() {
        for entry in fs::read_dir("c")? {
            let file = entry?.file_name();
            let Some(name) = file.to_str().and_then(|file| file.strip_suffix(".c")) else {
                continue;
            };
            let mut one = build.clone();
            one.file(format!("c/{name}.c")).define("main", &*format!("case_{name}"));
            objects.extend(one.compile_intermediates());
            table += &format!("case!({name:?}, case_{name}),\n");
        }
        build.objects(objects).compile("cases");
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), format!("&[{table}]"))?)
}
