//! Joins Open MPI's libraries, the launcher and the transports' tools in one prefix.

use hpc_build::{Bindings, Files};
use std::path::Path;

const HANDLES: &str = "MPI_(Comm|Datatype|Errhandler|Group|Info|Message|Op|Request|Session|Win)";

fn main() {
    hpc_build::run(|recipe| {
        let (libmpi, prrte) = (recipe.dependency("libmpi")?, recipe.dependency("prrte")?);
        let mut view = Files::new()
            .link_all(
                ["include", "lib", "share", "etc"].map(|dir| format!("{libmpi}/{dir}")),
                "{stage}",
            )
            .link_all([format!("{libmpi}/bin/*"), format!("{prrte}/bin/*")], "{stage}/bin");
        for (library, tool) in
            [("ucx", "ucx_info"), ("rdma-core", "ibv_devinfo"), ("rdma-core", "ibv_devices")]
        {
            if let Some(prefix) = recipe.optional_dependency(library) {
                view = view.link(format!("{prefix}/bin/{tool}"), &format!("{{stage}}/bin/{tool}"));
            }
        }
        for name in ["mpirun", "mpiexec", "oshrun"] {
            let script = format!(
                "#!/bin/sh\nexport OMPI_PRTERUN='{prrte}/bin/prterun'\nexec '{libmpi}/bin/{name}' \"$@\"\n"
            );
            view = view.script(&format!("{{stage}}/bin/{name}"), &script);
        }
        recipe.step(view).header("mpi.h").expect_files(["bin/mpirun"]).reexport(["mpi"]);
        let bindings = Bindings::new(
            ["mpi.h"],
            ["P?MPI_.*", "OMPI_C_MPI_.*", "ompi_(mpi|request|message)_.*"],
        );
        recipe.bindings(bindings.new_types([HANDLES]).extra(predefined_handles));
        Ok(())
    });
}

/// Turns each `#define MPI_X OMPI_PREDEFINED_GLOBAL(Type, object)` into a constant.
fn predefined_handles(include: &Path, bindings: &str) -> std::io::Result<String> {
    let header = std::fs::read_to_string(include.join("mpi.h"))?;
    let constant = |line: &str| {
        let words: Vec<&str> =
            line.split(['#', ' ', '(', ')', ',']).filter(|word| !word.is_empty()).collect();
        let ["define", name, "OMPI_PREDEFINED_GLOBAL", handle, object] = words[..] else {
            return None;
        };
        let pointer = format!("(&raw mut {object}).cast()");
        let value = if bindings.contains(&format!("pub struct {handle}(")) {
            format!("{handle}({pointer})")
        } else {
            pointer
        };
        // The header also defines, under `#if`, handles that this build lacks.
        bindings
            .contains(&format!(" {object}:"))
            .then(|| format!("pub const {name}: {handle} = {value};\n"))
    };
    Ok(header.lines().filter_map(constant).collect())
}
