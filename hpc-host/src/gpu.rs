//! What NVIDIA's driver says about this host.

use std::ffi::{CString, c_char, c_int};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

/// What the driver publishes in `/proc` and `/sys`. Reading that takes microseconds, where
/// starting CUDA or `nvidia-smi` takes up to seconds.
#[derive(Debug, PartialEq)]
pub struct Driver {
    /// Such as 570.
    pub major: u32,
    /// The PCI device number of each GPU, if this process may use any. A sandbox may hide it.
    pub usable: Vec<Option<u32>>,
}

impl Driver {
    /// None if NVIDIA's driver is not loaded.
    pub fn of_this_host() -> Option<Self> {
        Self::below(Path::new("/"), std::env::var("CUDA_VISIBLE_DEVICES").ok().as_deref())
    }

    fn below(root: &Path, visible: Option<&str>) -> Option<Self> {
        let read = |path: &str| fs::read_to_string(root.join(path)).unwrap_or_default();
        let names = |dir: &str| {
            let entries = fs::read_dir(root.join(dir)).into_iter().flatten().flatten();
            entries.filter_map(|entry| entry.file_name().into_string().ok())
        };
        let version = read("proc/driver/nvidia/version");
        let major =
            version.split_whitespace().find_map(|word| word.split_once('.')?.0.parse().ok())?;

        let is_named =
            |list: &str| list.starts_with(|c: char| c.is_ascii_digit() || "GM".contains(c));
        let is_gpu =
            |name: &String| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u32>().is_ok());
        // A batch system or a container hides the devices, not the driver.
        let may_use = visible.is_none_or(|list| is_named(list.trim()))
            && names("dev").filter(is_gpu).any(|name| may_open(&root.join("dev").join(name)));
        let number = |bus: String| {
            let id = read(&format!("sys/bus/pci/devices/{}/device", bus.to_lowercase()));
            u32::from_str_radix(id.trim().trim_start_matches("0x"), 16).ok()
        };
        let mut usable: Vec<_> =
            names("proc/driver/nvidia/gpus").filter_map(number).map(Some).collect();
        if usable.is_empty() {
            usable.push(None);
        }
        usable.retain(|_| may_use);
        Some(Self { major, usable })
    }
}

/// Opening the device would wake the GPU. access(2) also obeys the control group's device rules.
fn may_open(device: &Path) -> bool {
    unsafe extern "C" {
        fn access(path: *const c_char, mode: c_int) -> c_int;
    }
    const READ_AND_WRITE: c_int = 6;
    // SAFETY: the path is a C string that outlives the call.
    let allowed = |path: CString| unsafe { access(path.as_ptr(), READ_AND_WRITE) } == 0;
    CString::new(device.as_os_str().as_bytes()).is_ok_and(allowed)
}

/// One GPU, as `nvidia-smi` describes it.
pub struct Gpu {
    /// Such as `NVIDIA H100`.
    pub name: String,
    /// The driver's version.
    pub driver: String,
    /// Such as `9.0`. Old drivers do not say.
    pub capability: Option<String>,
}

/// The GPUs that `nvidia-smi` lists; none if it is missing or fails.
pub fn listed() -> Vec<Gpu> {
    let mut capabilities = query("compute_cap").into_iter();
    let gpu = |line: String| {
        let (name, driver) = line.rsplit_once(", ")?;
        Some(Gpu { name: name.into(), driver: driver.into(), capability: capabilities.next() })
    };
    query("name,driver_version").into_iter().filter_map(gpu).collect()
}

/// A line for each GPU. One unknown field fails the whole query.
fn query(fields: &str) -> Vec<String> {
    let mut smi = Command::new("nvidia-smi");
    let output = smi.args([&format!("--query-gpu={fields}"), "--format=csv,noheader"]).output();
    let listing = output.ok().filter(|output| output.status.success()).map(|output| output.stdout);
    String::from_utf8_lossy(&listing.unwrap_or_default()).lines().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpus_count_only_if_this_process_may_use_them() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        };
        let gpus = |visible| Driver::below(root.path(), visible).unwrap().usable;
        assert_eq!(Driver::below(root.path(), None), None);
        write(
            "proc/driver/nvidia/version",
            "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release Build\n\
             GCC version:  gcc version 12.2.0\n",
        );
        write("proc/driver/nvidia/gpus/0000:3B:00.0/information", "");
        write("dev/nvidiactl", "");
        assert_eq!(gpus(None), []);
        write("dev/nvidia3", "");
        assert_eq!(
            Driver::below(root.path(), None),
            Some(Driver { major: 570, usable: vec![None] })
        );
        write("sys/bus/pci/devices/0000:3b:00.0/device", "0x2330\n");
        assert_eq!([gpus(None), gpus(Some("0,1")), gpus(Some("GPU-8f"))], [[Some(0x2330)]; 3]);
        for hidden in ["", "-1", "NoDevFiles"] {
            assert_eq!(gpus(Some(hidden)), [], "{hidden}");
        }
    }
}
