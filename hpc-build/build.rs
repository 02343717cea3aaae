//! Records the triple that the engine runs on, which only a build script is told.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=HPC_SRC_HOST={}", std::env::var("TARGET").unwrap_or_default());
}
