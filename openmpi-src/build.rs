//! Joins Open MPI's libraries, the launcher and the transports' tools in one prefix.

use hpc_build::{Bindings, Files, Loader};
use std::path::Path;

const HANDLES: &str = "MPI_(Comm|Datatype|Errhandler|Group|Info|Message|Op|Request|Session|Win)";
const TOOLS: [(&str, &str); 3] =
    [("ucx", "ucx_info"), ("rdma-core", "ibv_devinfo"), ("rdma-core", "ibv_devices")];
const NOT_OPEN_MPI: &str = "this is another MPI, such as MPICH, and the variable takes only Open MPI 5. \
    To use it through rsmpi, unset the variable and remove the `mpi-sys` patch.";

fn main() {
    hpc_build::run(|recipe| {
        let (libmpi, prrte) = (recipe.dependency("libmpi")?, recipe.dependency("prrte")?);
        let mut view = Files::new()
            .link_all(
                ["include", "lib", "share", "etc"].map(|dir| format!("{libmpi}/{dir}")),
                "{stage}",
            )
            .link_all([format!("{libmpi}/bin/*"), format!("{prrte}/bin/*")], "{stage}/bin")
            .link(format!("{libmpi}/bin/mpirun"), "{stage}/libexec/mpirun");
        for (library, tool) in TOOLS {
            if let Some(root) = libmpi.built_below(library) {
                view = view
                    .link(root.join("bin").join(tool).display(), &format!("{{stage}}/bin/{tool}"));
            }
        }
        for name in ["mpirun", "mpiexec", "oshrun"] {
            let script = format!(
                "#!/bin/sh\nexport OMPI_PRTERUN='{prrte}/bin/prterun'\nexec '{libmpi}/bin/{name}' \"$@\"\n"
            );
            view = view.script(&format!("{{stage}}/bin/{name}"), &script);
        }
        recipe.step(view).expect_files(["bin/mpirun"]).reexport(["mpi"]);
        recipe.package("ompi-c").header("mpi.h").header_has("OPEN_MPI", NOT_OPEN_MPI);

        // mpi4py's wheels open the last, and so need no LD_LIBRARY_PATH.
        recipe.offer(&[
            "MPI_HOME={prefix}",
            "MPICC={prefix}/bin/mpicc",
            "MPI4PY_LIBMPI={lib}/libmpi.so.40",
        ]);
        recipe.reads(&["share/openmpi/help-", "share/openmpi/amca-", "etc/openmpi-"]).launcher(
            &["mpirun", "prterun", "prte", "prted"],
            &["mpirun=mpirun", "mpiexec=mpirun", "prte=prte", "prted=prted"],
            &[
                r#"HPC_SRC_PMIX_PREFIX="$root" HPC_SRC_PRTE_PREFIX="$root""#,
                r#"OMPI_PRTERUN="$root/libexec/prterun""#,
            ],
        );
        recipe.loader(Loader::new("libmpi.so").plugins_in("openmpi"));
        recipe.loader(Loader::new("libopen-pal.so").site_needs(r#"OPAL_PREFIX="$root""#));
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
