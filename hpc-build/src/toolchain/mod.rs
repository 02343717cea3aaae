//! The C toolchain: which compiler, which of the user's flags, and a clean environment to run it in.

pub mod cuda;
mod environment;
mod flags;
mod jobs;

pub use environment::clean_command;
use hpc_store::process::capture_with_input;
use hpc_store::store::Inputs;
use hpc_store::{Context, Result, bail, digest, files, settings};
pub use jobs::{Jobs, own_tokens, tokens};
use std::path::{Path, PathBuf};

/// Caches and distributors. The store does their job, and `mpicc` must not remember them.
const WRAPPERS: [&str; 6] = ["ccache", "sccache", "distcc", "icecc", "cachepot", "buildcache"];

/// The compilers and flags that every step uses.
pub struct Toolchain {
    /// The C compiler.
    pub cc: PathBuf,
    /// Flags for every compile and link: those that the user gave, and the CPU to tune for.
    pub flags: Vec<String>,
    /// The target triple.
    pub target: String,
    /// The compiler's predefined macros, which spell out its version, its target, glibc's version
    /// and what `native` means on this CPU. Those of `CXX` follow if it is another compiler.
    macros: String,
}

impl Toolchain {
    /// The one that the `cc` crate finds for this machine. `native` tunes for its CPU.
    pub fn detect(native: bool) -> Result<Self> {
        let target = env!("HPC_SRC_HOST").to_owned();
        for name in ["CFLAGS", "CPPFLAGS"] {
            if let Some(value) =
                consult(name, &target)?.iter().find(|it| shlex::split(it).is_none())
            {
                bail!("{name} has an unclosed quote: {value}");
            }
        }
        consult("CC", &target)?;
        let tool = ask_cc(&target, false)?;
        let cc = unwrapped(tool.path(), "CC")?;
        settings::consult(&cc);
        let given = tool.args().iter().map(|flag| flag.to_string_lossy().into_owned());
        let mut flags = flags::portable(given.collect());
        if native {
            flags.push(
                if target.starts_with("x86") { "-march=native" } else { "-mcpu=native" }.into(),
            );
        }
        let macros = predefined_macros(&cc, &flags)?;
        let mut toolchain = Self { cc, flags, target, macros };
        if !consult("CXX", &toolchain.target)?.is_empty() {
            let cxx = predefined_macros(&toolchain.cxx()?, &toolchain.flags)?;
            if cxx != toolchain.macros {
                toolchain.macros += &cxx;
            }
        }
        Ok(toolchain)
    }

    /// The C++ compiler: `CXX`, else the one that belongs to the C compiler.
    pub fn cxx(&self) -> Result<PathBuf> {
        if !consult("CXX", &self.target)?.is_empty() {
            return unwrapped(ask_cc(&self.target, true)?.path(), "CXX");
        }
        let name = files::name(&self.cc);
        let sibling = [("clang", "clang++"), ("gcc", "g++"), ("cc", "c++")]
            .into_iter()
            .find(|(c, _)| name.contains(c))
            .map(|(c, cxx)| self.cc.with_file_name(name.replacen(c, cxx, 1)))
            .filter(|path| path.is_file());
        unwrapped(&sibling.unwrap_or("c++".into()), "CXX")
    }

    /// A program from the binutils that the compiler itself uses.
    pub fn binutil(&self, name: &str) -> PathBuf {
        let compiler = files::name(&self.cc);
        let triple = compiler.rfind("-gnu-").map_or("", |at| &compiler[..at + "-gnu-".len()]);
        let sibling = self.cc.with_file_name(format!("{triple}{name}"));
        if sibling.is_file() { sibling } else { name.into() }
    }

    fn value_of(&self, name: &str) -> Option<&str> {
        self.macros.lines().find_map(|line| line.strip_prefix(&format!("#define {name} ")))
    }

    /// The option that keeps the build directory's path out of what is compiled.
    pub(crate) fn prefix_map_option(&self) -> &'static str {
        let major = |name| self.value_of(name).and_then(|number| number.parse::<u32>().ok());
        let is_recent = major("__clang_major__") >= Some(10) || major("__GNUC__") >= Some(8);
        if is_recent { "-ffile-prefix-map" } else { "-fdebug-prefix-map" }
    }

    pub(crate) fn describe(&self, inputs: &mut Inputs) {
        let version = self.value_of("__VERSION__").map(|text| text.trim_matches('"'));
        inputs.add("compiler.version", version).add("compiler.flags", &self.flags);
        inputs.add("compiler.glibc", self.value_of("__GLIBC_MINOR__").map(|it| format!("2.{it}")));
        inputs.add("compiler.macros", [digest::of_text(&self.macros)]);
        inputs.add("target", [&self.target]);
    }
}

fn ask_cc(target: &str, is_cxx: bool) -> Result<cc::Tool> {
    let mut build = cc::Build::new();
    build.target(target).host(target).cpp(is_cxx).shell_escaped_flags(true);
    // One prefix serves every profile, so nothing may come from Cargo's.
    build.opt_level(2).debug(false).warnings(false).no_default_flags(true);
    build.inherit_rustflags(false).inherit_trim_paths(false);
    build.cargo_metadata(false).cargo_warnings(false).emit_rerun_if_env_changed(false);
    build.try_get_compiler().context("cannot find the compiler")
}

/// The values that a variable has under the names that `cc` reads. It would tell Cargo to watch
/// them by itself, but only along with lines that bury a failed build's report.
fn consult(name: &str, target: &str) -> Result<Vec<String>> {
    let specific = [format!("{name}_{target}"), format!("{name}_{}", target.replace('-', "_"))];
    let names = specific.into_iter().chain([format!("HOST_{name}"), name.to_owned()]);
    names.filter_map(|name| settings::text(&name).transpose()).collect()
}

/// The program's full path, past any wrapper that has taken its name on `PATH`.
fn unwrapped(program: &Path, variable: &str) -> Result<PathBuf> {
    let is_wrapper = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|real| WRAPPERS.contains(&files::name(&real)))
    };
    let mut candidates = settings::programs(&program.to_string_lossy());
    if candidates.iter().any(is_wrapper) {
        candidates.extend(settings::programs(files::name(program)));
    }
    candidates.into_iter().find(|path| !is_wrapper(path)).context(format_args!(
        "the compiler `{}` was not found: install it, or set {variable}",
        program.display()
    ))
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
