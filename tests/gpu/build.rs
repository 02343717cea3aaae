//! `cuda-driver-sys` links libcuda, which a machine with no driver has only as a stub.

fn main() {
    let toolkit =
        std::env::var("DEP_CUDA_TOOLKIT_SRC_LIB").expect("cuda-toolkit-src exports its metadata");
    println!("cargo::rustc-link-search=native={toolkit}/stubs");
    println!("cargo::rerun-if-changed=build.rs");
}
