//! The build tools that the engine supplies, so that no host needs them.

use hpc_store::Result;
use hpc_store::source::Pin;

/// A pinned tool. It is fetched and built when a step first asks for it, and kept in the store.
#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "the names say all")]
pub enum Tool {
    M4,
    Autoconf,
    Automake,
    Libtool,
    Flex,
    Bison,
    CMake,
    /// `bin/uv`, and setuptools in `python`.
    Python,
}

impl Tool {
    pub(crate) fn pin(self) -> Result<Pin> {
        Pin::parse(match self {
            Self::M4 => include_str!("../tools/m4.toml"),
            Self::Autoconf => include_str!("../tools/autoconf.toml"),
            Self::Automake => include_str!("../tools/automake.toml"),
            Self::Libtool => include_str!("../tools/libtool.toml"),
            Self::Flex => include_str!("../tools/flex.toml"),
            Self::Bison => include_str!("../tools/bison.toml"),
            Self::CMake => include_str!("../tools/cmake.toml"),
            Self::Python => include_str!("../tools/python-tools.toml"),
        })
    }

    /// The tools that it runs.
    pub(crate) fn needs(self) -> &'static [Self] {
        match self {
            Self::Autoconf | Self::Libtool | Self::Flex | Self::Bison => &[Self::M4],
            Self::Automake => &[Self::Autoconf],
            Self::M4 | Self::CMake | Self::Python => &[],
        }
    }
}
