//! What NVIDIA's driver says about this host.

use std::process::Command;

/// One GPU.
pub struct Gpu {
    /// Such as `NVIDIA H100`.
    pub name: String,
    /// The driver's version.
    pub driver: String,
}

/// The GPUs that `nvidia-smi` lists; none if it is missing or fails.
pub fn installed() -> Vec<Gpu> {
    let mut smi = Command::new("nvidia-smi");
    let output = smi.args(["--query-gpu=name,driver_version", "--format=csv,noheader"]).output();
    let listing = output.ok().filter(|output| output.status.success()).map(|output| output.stdout);
    let gpu = |line: &str| {
        let (name, driver) = line.rsplit_once(", ")?;
        Some(Gpu { name: name.to_owned(), driver: driver.to_owned() })
    };
    String::from_utf8_lossy(&listing.unwrap_or_default()).lines().filter_map(gpu).collect()
}
