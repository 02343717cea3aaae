//! What a build needs of a node, which is also its directory's name.

use crate::Level;
use std::fmt;

/// One build's fingerprint, such as `cpu-avx2`, `cuda12.4-avx512` or `cpu+cuda12.1-avx-prebuilt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Build {
    /// What it runs on.
    pub kind: Kind,
    /// The instructions that it may use.
    pub level: Level,
}

/// What a build runs on. A CUDA version is its major and minor number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Built without CUDA.
    Cpu,
    /// Built with this CUDA.
    Cuda(u32, u32),
    /// The makers' wheel, built with this CUDA. It also serves where there is no GPU.
    Prebuilt(u32, u32),
}

impl Build {
    /// The build that a directory's name stands for, if any.
    pub fn named(name: &str) -> Option<Self> {
        let mut parts = name.split('-');
        let (device, level) = (parts.next()?, parts.next()?.parse().ok()?);
        let version = device.split_once("cuda").and_then(|(_, version)| {
            let (major, minor) = version.split_once('.')?;
            major.parse().ok().zip(minor.parse().ok())
        });
        let kind = match (version, parts.next()) {
            (None, _) => Kind::Cpu,
            (Some((major, minor)), None) => Kind::Cuda(major, minor),
            (Some((major, minor)), Some(_)) => Kind::Prebuilt(major, minor),
        };
        Some(Self { kind, level }).filter(|build| build.to_string() == name)
    }

    pub(crate) fn cuda(self) -> Option<(u32, u32)> {
        match self.kind {
            Kind::Cpu => None,
            Kind::Cuda(major, minor) | Kind::Prebuilt(major, minor) => Some((major, minor)),
        }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = self.level;
        match self.kind {
            Kind::Cpu => write!(f, "cpu-{level}"),
            Kind::Cuda(major, minor) => write!(f, "cuda{major}.{minor}-{level}"),
            Kind::Prebuilt(major, minor) => write!(f, "cpu+cuda{major}.{minor}-{level}-prebuilt"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_back_its_build_and_nothing_else_is_one() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..200 {
            let (major, minor) = (random.u32(9..20), random.u32(0..12));
            let kinds = [Kind::Cpu, Kind::Cuda(major, minor), Kind::Prebuilt(major, minor)];
            let (kind, level) = (random.choice(kinds).unwrap(), random.choice(Level::ALL).unwrap());
            let build = Build { kind, level };
            assert_eq!(Build::named(&build.to_string()), Some(build));
            for other in [format!(".{build}"), format!("{build}.old"), format!("{build}-2")] {
                assert_eq!(Build::named(&other), None, "{other}");
            }
            assert_eq!(level.to_string().to_uppercase().replace('.', "_").parse(), Ok(level));
        }
    }
}
