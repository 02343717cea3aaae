//! Passes Open MPI's metadata on as `DEP_MPI_*`, for crates that compile C against the same MPI.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for key in ["root", "include", "lib", "pkg_config_path"] {
        let value = std::env::var(format!("DEP_OPENMPI_SRC_{}", key.to_uppercase()));
        println!("cargo::metadata={key}={}", value.expect("openmpi-src exports its metadata"));
    }
}
