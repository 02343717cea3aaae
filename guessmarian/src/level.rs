//! Instruction sets.

use std::fmt;
use std::str::FromStr;

/// A set of x86-64 instructions. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// SSE2 to SSE4.2, and POPCNT.
    Sse42,
    /// AVX.
    Avx,
    /// AVX2 and FMA.
    Avx2,
    /// AVX-512 F, CD, BW, DQ and VL.
    Avx512,
    /// AVX-512 VNNI.
    Avx512Vnni,
}

impl Level {
    /// From the fewest instructions to the most.
    pub const ALL: [Self; 5] = [Self::Sse42, Self::Avx, Self::Avx2, Self::Avx512, Self::Avx512Vnni];

    /// The most that both this CPU and its kernel support.
    pub fn of_this_cpu() -> Option<Self> {
        Self::ALL.into_iter().take_while(|level| level.adds_only_what_this_cpu_has()).last()
    }

    #[cfg(target_arch = "x86_64")]
    fn adds_only_what_this_cpu_has(self) -> bool {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        match self {
            Self::Sse42 => has!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt"),
            Self::Avx => has!("avx"),
            Self::Avx2 => has!("avx2" "fma"),
            Self::Avx512 => has!("avx512f" "avx512cd" "avx512bw" "avx512dq" "avx512vl"),
            Self::Avx512Vnni => has!("avx512vnni"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn adds_only_what_this_cpu_has(self) -> bool {
        false
    }

    /// Flags that allow a C compiler these instructions and no others.
    pub fn compiler_flags(self) -> &'static str {
        match self {
            Self::Sse42 => "-msse4.2",
            Self::Avx => "-mavx",
            Self::Avx2 => "-mavx2 -mfma",
            Self::Avx512 => "-mfma -mavx512f -mavx512cd -mavx512bw -mavx512dq -mavx512vl",
            Self::Avx512Vnni => {
                "-mfma -mavx512f -mavx512cd -mavx512bw -mavx512dq -mavx512vl -mavx512vnni"
            }
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["sse4.2", "avx", "avx2", "avx512", "avx512vnni"][*self as usize])
    }
}

/// In any case and with any punctuation: `AVX-512 VNNI`, `sse4_2`.
impl FromStr for Level {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let bare = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        Self::ALL.into_iter().find(|level| bare(&level.to_string()) == bare(typed)).ok_or_else(
            || {
                format!(
                    "`{typed}` is not one of {}",
                    Self::ALL.map(|level| level.to_string()).join(", ")
                )
            },
        )
    }
}
