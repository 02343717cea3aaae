//! The C toolchain: which compiler, which of the user's flags, and a clean environment to run it in.

use crate::error::{Context, Result, bail};
use crate::log::capture_with_input;
use crate::{cargo, env, files};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Caches and distributors. The store does their job, and `mpicc` must not remember them.
const WRAPPERS: [&str; 6] = ["ccache", "sccache", "distcc", "icecc", "cachepot", "buildcache"];

/// All that a build inherits. Compilers from environment modules need `LD_LIBRARY_PATH` to start.
const INHERITED: [&str; 4] = ["PATH", "HOME", "LD_LIBRARY_PATH", "PYENV_VERSION"];

pub struct Toolchain {
    pub cc: PathBuf,
    /// Flags for every compile and link: those given in `CC` and `CFLAGS`, and the CPU to tune for.
    pub flags: Vec<String>,
    /// The compiler's predefined macros, which spell out its version, its target, glibc's version
    /// and what `native` means on this CPU. Those of `CXX` follow if it is another compiler.
    pub identity: String,
}

impl Toolchain {
    pub fn detect() -> Result<Self> {
        let (cc, mut flags) = compiler("CC", "cc")?;
        cargo::watch(&cc);
        flags.extend(setting("CFLAGS")?);
        let mut flags = portable(flags);
        if env::feature("native") {
            let x86 = cfg!(target_arch = "x86_64");
            flags.push(if x86 { "-march=native" } else { "-mcpu=native" }.into());
        }
        let identity = predefined_macros(&cc, &flags)?;
        let mut toolchain = Self { cc, flags, identity };
        if !setting("CXX")?.is_empty() {
            let cxx = predefined_macros(&toolchain.cxx()?, &toolchain.flags)?;
            if cxx != toolchain.identity {
                toolchain.identity += &cxx;
            }
        }
        Ok(toolchain)
    }

    /// The C++ compiler: `CXX`, else the one that belongs to the C compiler.
    pub fn cxx(&self) -> Result<PathBuf> {
        let name = files::name(&self.cc);
        let sibling = [("clang", "clang++"), ("gcc", "g++"), ("cc", "c++")]
            .into_iter()
            .find(|(c, _)| name.contains(c))
            .map(|(c, cxx)| self.cc.with_file_name(name.replacen(c, cxx, 1)))
            .filter(|path| path.is_file());
        let default = sibling.as_deref().and_then(Path::to_str).unwrap_or("c++");
        Ok(compiler("CXX", default)?.0)
    }

    /// A program from the binutils that the compiler itself uses.
    pub fn binutil(&self, name: &str) -> PathBuf {
        let compiler = files::name(&self.cc);
        let triple = compiler.rfind("-gnu-").map_or("", |at| &compiler[..at + "-gnu-".len()]);
        let sibling = self.cc.with_file_name(format!("{triple}{name}"));
        if sibling.is_file() { sibling } else { name.into() }
    }
}

/// The C++ compiler that builds will use, once it is known to work with the user's flags.
pub fn cxx_compiler() -> Result<PathBuf> {
    Toolchain::detect()?.cxx()
}

fn predefined_macros(compiler: &Path, flags: &[String]) -> Result<String> {
    let mut probe = clean_command(compiler);
    probe.args(flags).args(["-O2", "-dM", "-E", "-xc", "-"]);
    let macros = capture_with_input(&mut probe, "#include <features.h>\n")
        .context("the compiler does not work with these CC, CXX and CFLAGS")?;
    let mut macros: Vec<&str> = macros.lines().collect();
    macros.sort_unstable();
    Ok(macros.join("\n"))
}

/// A command that sees none of the search paths and options that other installs leave behind.
pub fn clean_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("LC_ALL", "C");
    command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}

/// Refuses, before any work, a target that the recipes cannot serve.
pub fn require_supported_target() -> Result {
    let (target, host) = (env::from_cargo("TARGET")?, env::from_cargo("HOST")?);
    if !target.ends_with("-linux-gnu") {
        bail!("cannot build for {target}: this stack needs Linux with glibc (*-linux-gnu)");
    }
    if target != host {
        bail!(
            "cannot cross-compile from {host} to {target}: the build runs the programs that it \
             makes, to check them. Build on a {target} machine."
        );
    }
    Ok(())
}

/// Names every missing program at once.
pub fn require_programs(programs: &[PathBuf]) -> Result {
    let mut missing: Vec<_> = programs.iter().map(|path| path.to_string_lossy()).collect();
    missing.retain(|program| !env::has_program(program));
    missing.sort();
    missing.dedup();
    if !missing.is_empty() {
        bail!("install these programs, or put them on PATH: {}", missing.join(", "));
    }
    Ok(())
}

/// The words of `CC`, `CXX` or `CFLAGS`, under the names that the `cc` crate honours.
fn setting(name: &str) -> Result<Vec<String>> {
    let host = || format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let target = std::env::var("TARGET").unwrap_or_else(|_| host());
    let specific = [format!("{name}_{target}"), format!("{name}_{}", target.replace('-', "_"))];
    for variable in specific.into_iter().chain([format!("HOST_{name}"), name.to_owned()]) {
        if let Some(value) = env::text(&variable)? {
            return shlex::split(&value).context(format_args!("{variable} has an unclosed quote"));
        }
    }
    Ok(Vec::new())
}

fn compiler(variable: &str, default: &str) -> Result<(PathBuf, Vec<String>)> {
    let is_wrapper = |path: &Path| WRAPPERS.contains(&files::name(path));
    let mut words = setting(variable)?.into_iter().skip_while(|word| is_wrapper(Path::new(word)));
    let program = words.next().unwrap_or_else(|| default.to_owned());
    let disguised = |path: &PathBuf| path.canonicalize().is_ok_and(|real| is_wrapper(&real));
    let mut candidates = env::programs(&program);
    if candidates.iter().any(disguised) {
        candidates.extend(env::programs(files::name(Path::new(&program))));
    }
    let found = candidates.into_iter().find(|path| !disguised(path));
    let missing = format!("the compiler `{program}` was not found: install it, or set {variable}");
    Ok((found.context(missing)?, words.collect()))
}

/// Keeps hardening, debugging and CPU flags. Drops those that would pull in another install,
/// leave code unoptimised or tied to this CPU, or make objects that rustc cannot link.
fn portable(flags: Vec<String>) -> Vec<String> {
    const TAKE_A_PATH: [&str; 5] = ["-I", "-L", "-isystem", "-idirafter", "-iquote"];
    const DROPPED: [&str; 10] = [
        "-O",
        "-W",
        "-flto",
        "-ffat-lto",
        "-fPIE",
        "-fpie",
        "-pie",
        "-static",
        "-fvisibility",
        "-std=",
    ];
    let mut kept = Vec::new();
    let mut flags = flags.into_iter();
    while let Some(flag) = flags.next() {
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|start| flag.starts_with(start));
        if TAKE_A_PATH.contains(&flag.as_str()) {
            flags.next();
        } else if starts_with(&["-Wp,-D", "-Wp,-U", "-Wl,-z,"])
            || !(starts_with(&TAKE_A_PATH) || starts_with(&DROPPED) || flag.ends_with("=native"))
        {
            kept.push(flag);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_flags_survive_in_any_order() {
        let kept =
            ["-g", "-fstack-protector-strong", "-Wp,-D_FORTIFY_SOURCE=2", "-march=x86-64-v3"];
        let dropped = ["-Og", "-flto=auto", "-isystem /conda/include", "-I/opt", "-march=native"];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100 {
            let mut all = [&kept[..], &dropped].concat();
            random.shuffle(&mut all);
            let words = shlex::split(&all.join(" ")).unwrap();
            all.retain(|flag| kept.contains(flag));
            assert_eq!(portable(words), all);
        }
    }
}
