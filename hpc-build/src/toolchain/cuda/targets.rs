//! Which GPUs to compile for.

use super::toolkit::Nvcc;
use crate::notices::warn;
use hpc_store::{Context, Result, bail, settings};

/// One GPU architecture.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// 90 for sm_90.
    pub capability: u32,
    /// The `a` of sm_90a or the `f` of sm_100f.
    suffix: String,
}

impl Target {
    /// From `CUDA_ARCHS`, else `NVCC_GENCODE`, else this machine's GPUs, else sm_90 with a warning.
    pub fn choose(nvcc: &Nvcc) -> Result<Vec<Self>> {
        let (source, list) = if let Some(list) = settings::text("CUDA_ARCHS")? {
            ("CUDA_ARCHS", list)
        } else if let Some(flags) = settings::text("NVCC_GENCODE")? {
            ("NVCC_GENCODE", named_in_gencode(&flags))
        } else if let Some(list) = installed_gpus() {
            ("this machine's GPUs, as CUDA_ARCHS is not set", list)
        } else {
            warn(
                "no GPU was found and CUDA_ARCHS is not set, so this build runs only on sm_90 (H100, H200)",
            );
            ("the default, as CUDA_ARCHS is not set", "90".to_owned())
        };
        let targets = parse(&list).context(source)?;
        let known = nvcc.capabilities()?;
        if let Some(unknown) = targets.iter().find(|target| !known.contains(&target.capability)) {
            bail!(
                "nvcc {} cannot compile for sm_{} (from {source}); it knows {known:?}",
                nvcc.release,
                unknown.capability
            );
        }
        Ok(targets)
    }

    /// The nvcc flag for it. It embeds no PTX: code that a driver recompiles for a newer GPU would
    /// lack kernels that the host side then counts on.
    pub fn gencode(&self) -> String {
        let Self { capability, suffix } = self;
        format!("-gencode=arch=compute_{capability}{suffix},code=sm_{capability}{suffix}")
    }
}

fn installed_gpus() -> Option<String> {
    let listed = hpc_host::gpu::listed().into_iter().filter_map(|gpu| gpu.capability);
    Some(Vec::from_iter(listed).join(",")).filter(|list| parse(list).is_ok())
}

/// The real architectures that `-gencode` flags name, or the virtual ones if they name no others.
fn named_in_gencode(flags: &str) -> String {
    let words = flags.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let kind = if flags.contains("sm_") { "sm_" } else { "compute_" };
    words.filter(|word| word.starts_with(kind)).collect::<Vec<_>>().join(",")
}

fn parse(list: &str) -> Result<Vec<Target>> {
    let lower = list.to_lowercase();
    let words = lower
        .split(|c: char| c.is_whitespace() || ",;".contains(c))
        .filter(|word| !word.is_empty());
    let target = |word| {
        parse_one(word).context(format_args!("`{word}` is no GPU target; write them like 80,90"))
    };
    let mut targets = words.map(target).collect::<Result<Vec<_>>>()?;
    if targets.is_empty() {
        bail!("it names no GPU target; write them like 80,90");
    }
    targets.sort();
    targets.dedup();
    Ok(targets)
}

/// Takes the spellings of nvcc (`sm_90`), CMake (`90-real`) and PyTorch (`9.0+PTX`).
fn parse_one(word: &str) -> Option<Target> {
    let word =
        ["sm_", "sm", "compute_"].iter().find_map(|start| word.strip_prefix(start)).unwrap_or(word);
    let word =
        ["+ptx", "-real", "-virtual"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
    let number = word.strip_suffix(['a', 'f']).unwrap_or(word);
    let capability = match number.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}").parse().ok()?,
        _ => number.parse().ok()?,
    };
    Some(Target { capability, suffix: word[number.len()..].to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capabilities(list: &str) -> Vec<u32> {
        parse(list).unwrap().iter().map(|target| target.capability).collect()
    }

    #[test]
    fn a_list_means_the_same_however_it_is_typed() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let mut chosen: Vec<u32> =
                (0..random.usize(1..5)).map(|_| random.u32(50..130)).collect();
            let mut typed = String::new();
            for number in &chosen {
                let dotted = format!("{}.{}", number / 10, number % 10);
                let spellings = [
                    format!("{number}"),
                    format!("SM_{number}"),
                    format!("{number}-real"),
                    format!("{dotted}+PTX"),
                    dotted,
                ];
                typed += &random.choice(spellings).unwrap();
                typed += random.choice([",", ";", " ", ", ", "\r\n"]).unwrap();
            }
            chosen.sort_unstable();
            chosen.dedup();
            assert_eq!(capabilities(&typed), chosen, "{typed}");
        }
    }

    #[test]
    fn gencode_flags_give_their_real_targets() {
        let flags = "-gencode=arch=compute_80,code=sm_86 -gencode arch=compute_90a,code=[sm_90a,compute_90a]";
        let targets = parse(&named_in_gencode(flags)).unwrap();
        assert_eq!(targets[1].gencode(), "-gencode=arch=compute_90a,code=sm_90a");
        assert_eq!(capabilities(&named_in_gencode(flags)), [86, 90]);
    }

    #[test]
    fn anything_else_is_refused() {
        for list in ["hopper", "9.00", "80,,x", ",", "9.0.1"] {
            assert!(parse(list).is_err(), "{list}");
        }
    }
}
