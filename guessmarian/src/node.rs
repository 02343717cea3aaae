//! What a node can run. Starting CUDA to ask would take up to seconds, so this reads what the driver
//! publishes.

use crate::{Build, Kind, Level};
use std::ffi::{CString, c_char, c_int};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The first driver of each CUDA release. A driver past the table is taken to run any CUDA 13.
#[rustfmt::skip]
const DRIVERS: [(u32, (u32, u32)); 21] = [
    (450, (11, 0)), (455, (11, 1)), (460, (11, 2)), (465, (11, 3)), (470, (11, 4)), (495, (11, 5)),
    (510, (11, 6)), (515, (11, 7)), (520, (11, 8)), (525, (12, 0)), (530, (12, 1)), (535, (12, 2)),
    (545, (12, 3)), (550, (12, 4)), (555, (12, 5)), (560, (12, 6)), (570, (12, 8)), (575, (12, 9)),
    (580, (13, 0)), (590, (13, 1)), (595, (13, u32::MAX)),
];

/// One machine, as this process may use it.
#[derive(Debug, Clone, Default)]
pub struct Node {
    /// None for a CPU without SSE4.2.
    pub level: Option<Level>,
    /// The major number of NVIDIA's driver.
    pub driver: u32,
    /// Empty if there is none, or this process may use none.
    pub gpus: Vec<Gpu>,
}

/// The generations of GPU between which Marian's builds differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gpu {
    /// Marian has no code for it.
    BeforePascal,
    /// CUDA 13 has dropped these.
    PascalOrVolta,
    /// Marian has machine code for these.
    TuringToAda,
    /// The driver must compile Marian's PTX, and so be as new as the toolkit.
    HopperOrLater,
}

impl Gpu {
    /// NVIDIA gives each chip a range of PCI device numbers, and later chips higher ones.
    fn with_pci_id(id: u32) -> Self {
        match id {
            0x2300..0x2400 | 0x2900.. => Self::HopperOrLater,
            0x1e00.. => Self::TuringToAda,
            0x15f0..0x1600 | 0x1b00.. => Self::PascalOrVolta,
            _ => Self::BeforePascal,
        }
    }
}

impl Node {
    /// The one that this process runs on.
    pub fn this() -> Self {
        let visible = std::env::var("CUDA_VISIBLE_DEVICES").ok();
        Self { level: Level::of_this_cpu(), ..Self::gpus_below(Path::new("/"), visible.as_deref()) }
    }

    fn gpus_below(root: &Path, visible: Option<&str>) -> Self {
        let read = |path: &str| fs::read_to_string(root.join(path)).unwrap_or_default();
        let names = |dir: &str| {
            let entries = fs::read_dir(root.join(dir)).into_iter().flatten().flatten();
            entries.filter_map(|entry| entry.file_name().into_string().ok())
        };
        let version = read("proc/driver/nvidia/version");
        let major = |word: &str| word.split_once('.')?.0.parse().ok();
        let Some(driver) = version.split_whitespace().find_map(major) else {
            return Self::default();
        };

        let is_named =
            |list: &str| list.starts_with(|c: char| c.is_ascii_digit() || "GM".contains(c));
        let is_gpu =
            |name: &String| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u32>().is_ok());
        // A batch system or a container hides the devices, not the driver.
        let may_use = visible.is_none_or(|list| is_named(list.trim()))
            && names("dev").filter(is_gpu).any(|name| may_open(&root.join("dev").join(name)));
        let gpu = |bus: String| {
            let id = read(&format!("sys/bus/pci/devices/{}/device", bus.to_lowercase()));
            u32::from_str_radix(id.trim().trim_start_matches("0x"), 16).ok().map(Gpu::with_pci_id)
        };
        let mut gpus: Vec<Gpu> = names("proc/driver/nvidia/gpus").filter_map(gpu).collect();
        // A sandbox may show the devices without their bus. The driver's version still decides.
        if gpus.is_empty() {
            gpus.push(Gpu::TuringToAda);
        }
        gpus.retain(|_| may_use);
        Self { level: None, driver, gpus }
    }

    /// Whether a build with this CUDA can use this node's GPUs. One that no build can use, such as
    /// an old card for the display, is left out of account.
    pub fn can_use_cuda(&self, toolkit: (u32, u32)) -> bool {
        let known = DRIVERS.iter().take_while(|(first, _)| *first <= self.driver);
        let newest = known.last().map_or((0, 0), |(_, cuda)| *cuda);
        let mut gpus = self.gpus.iter().filter(|gpu| **gpu != Gpu::BeforePascal).peekable();
        gpus.peek().is_some()
            && gpus.all(|gpu| match gpu {
                Gpu::HopperOrLater => toolkit <= newest,
                Gpu::PascalOrVolta => toolkit.0 <= newest.0 && toolkit.0 < 13,
                _ => toolkit.0 <= newest.0,
            })
    }

    /// Whether `build` would run on this node's GPUs.
    pub fn uses_gpu(&self, build: Build) -> bool {
        build.cuda().is_some_and(|toolkit| self.can_use_cuda(toolkit))
    }

    /// The best build that this node can execute: on a GPU if any can be, then with the most
    /// instructions, then from source, then with the newest CUDA.
    pub fn choose(&self, builds: impl IntoIterator<Item = Build>) -> Option<Build> {
        let runs = |build: &Build| {
            Some(build.level) <= self.level
                && (self.uses_gpu(*build) || !matches!(build.kind, Kind::Cuda(..)))
        };
        builds.into_iter().filter(runs).max_by_key(|&build| {
            let is_from_source = !matches!(build.kind, Kind::Prebuilt(..));
            (self.uses_gpu(build), build.level, is_from_source, build.cuda())
        })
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

#[cfg(test)]
mod tests {
    use super::Gpu::*;
    use super::*;

    #[test]
    fn each_node_gets_the_best_build_that_it_can_run() {
        const ALL: &str =
            "cpu-sse4.2 cpu-avx2 cpu-avx512vnni cuda11.8-avx cuda12.4-avx2 cuda13.0-avx2";
        const WHEEL: &str = "cpu+cuda12.1-avx-prebuilt";
        let with_wheel = format!("cpu-sse4.2 cpu-avx2 {WHEEL}");
        let table: &[(&str, u32, &[Gpu], &str, &str)] = &[
            ("avx512vnni", 0, &[], ALL, "cpu-avx512vnni"),
            ("avx512", 0, &[], ALL, "cpu-avx2"),
            ("avx", 0, &[], ALL, "cpu-sse4.2"),
            ("none", 0, &[], ALL, "none"),
            ("avx512vnni", 580, &[], ALL, "cpu-avx512vnni"),
            ("avx512vnni", 580, &[TuringToAda], ALL, "cuda13.0-avx2"),
            ("avx512vnni", 640, &[HopperOrLater], ALL, "cuda13.0-avx2"),
            ("avx2", 580, &[PascalOrVolta, TuringToAda], ALL, "cuda12.4-avx2"),
            ("avx2", 535, &[TuringToAda], ALL, "cuda12.4-avx2"),
            ("avx2", 535, &[HopperOrLater], ALL, "cuda11.8-avx"),
            ("avx2", 470, &[BeforePascal, TuringToAda], ALL, "cuda11.8-avx"),
            ("avx2", 470, &[BeforePascal], ALL, "cpu-avx2"),
            ("avx2", 418, &[TuringToAda], ALL, "cpu-avx2"),
            ("avx", 580, &[TuringToAda], ALL, "cuda11.8-avx"),
            ("sse4.2", 580, &[TuringToAda], ALL, "cpu-sse4.2"),
            ("avx2", 0, &[], "cuda12.4-avx2", "none"),
            ("avx2", 0, &[], "cpu-avx512", "none"),
            ("avx2", 550, &[TuringToAda], &with_wheel, WHEEL),
            ("avx2", 0, &[], &with_wheel, "cpu-avx2"),
            ("avx", 0, &[], &with_wheel, WHEEL),
            ("sse4.2", 0, &[], WHEEL, "none"),
        ];
        for &(level, driver, gpus, builds, expected) in table {
            let node = Node { level: level.parse().ok(), driver, gpus: gpus.to_vec() };
            let chosen = node.choose(builds.split(' ').map(|name| Build::named(name).unwrap()));
            assert_eq!(chosen, Build::named(expected), "{node:?} with {builds}");
        }
    }

    #[test]
    fn gpus_count_only_if_this_process_may_use_them() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        };
        let gpus = |visible| Node::gpus_below(root.path(), visible).gpus;
        write(
            "proc/driver/nvidia/version",
            "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release Build\n\
             GCC version:  gcc version 12.2.0\n",
        );
        write("proc/driver/nvidia/gpus/0000:3B:00.0/information", "");
        write("dev/nvidiactl", "");
        assert_eq!(gpus(None), []);
        write("dev/nvidia3", "");
        assert_eq!(Node::gpus_below(root.path(), None).driver, 570);
        for (id, generation) in [
            ("0x102d", BeforePascal),  // K80
            ("0x17fd", BeforePascal),  // M40
            ("0x15f8", PascalOrVolta), // P100
            ("0x1db4", PascalOrVolta), // V100
            ("0x1eb8", TuringToAda),   // T4
            ("0x20b0", TuringToAda),   // A100
            ("0x26b9", TuringToAda),   // L40S
            ("0x2330", HopperOrLater), // H100
            ("0x2901", HopperOrLater), // B200
        ] {
            write("sys/bus/pci/devices/0000:3b:00.0/device", &format!("{id}\n"));
            assert_eq!([gpus(None), gpus(Some("0,1")), gpus(Some("GPU-8f"))], [[generation]; 3]);
        }
        for hidden in ["", "-1", "NoDevFiles"] {
            assert_eq!(gpus(Some(hidden)), [], "{hidden}");
        }
    }
}
