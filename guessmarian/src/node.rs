//! What a node can run.

use crate::{Build, Kind, Level};
use hpc_host::gpu::Driver;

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
        Self {
            level: Level::of_this_cpu(),
            ..Driver::of_this_host().map(Self::with).unwrap_or_default()
        }
    }

    fn with(driver: Driver) -> Self {
        // Where the chip is hidden, the driver's version still decides.
        let generation = |id: &Option<u32>| id.map_or(Gpu::TuringToAda, Gpu::with_pci_id);
        Self {
            level: None,
            driver: driver.major,
            gpus: driver.usable.iter().map(generation).collect(),
        }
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
    fn a_chip_is_known_by_its_pci_number() {
        for (id, generation) in [
            (0x102d, BeforePascal),  // K80
            (0x17fd, BeforePascal),  // M40
            (0x15f8, PascalOrVolta), // P100
            (0x1db4, PascalOrVolta), // V100
            (0x1eb8, TuringToAda),   // T4
            (0x20b0, TuringToAda),   // A100
            (0x26b9, TuringToAda),   // L40S
            (0x2330, HopperOrLater), // H100
            (0x2901, HopperOrLater), // B200
        ] {
            assert_eq!(Gpu::with_pci_id(id), generation);
        }
    }
}
