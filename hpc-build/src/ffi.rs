//! A crate's `ffi` module: committed bindings, or fresh ones under the feature `bindgen`.

use crate::error::{Error, Result, bail};
use crate::log::capture_with_input;
use crate::recipe::strings;
use crate::toolchain::{Toolchain, clean_command};
use crate::{cargo, env, files};
use std::path::{Path, PathBuf};

type Extra = fn(&Path, &str) -> std::io::Result<String>;

const COMMITTED: &str = "src/bindings.rs";

/// Which headers become the `ffi` module. `lib.rs` includes the file that `HPC_SRC_BINDINGS` names.
#[derive(Debug, Default)]
#[cfg_attr(
    not(feature = "bindgen"),
    expect(dead_code, reason = "only the generator reads some fields")
)]
pub struct Bindings {
    headers: Vec<String>,
    allowed: Vec<String>,
    new_types: Vec<String>,
    extra: Option<Extra>,
}

impl Bindings {
    /// Binds the items of `headers` whose names fit one of the regular expressions in `allowed`.
    pub fn new(
        headers: impl IntoIterator<Item: ToString>,
        allowed: impl IntoIterator<Item: ToString>,
    ) -> Self {
        Self {
            headers: strings(headers).collect(),
            allowed: strings(allowed).collect(),
            ..Self::default()
        }
    }

    /// Typedefs that become comparable types of their own.
    pub fn new_types(mut self, patterns: impl IntoIterator<Item: ToString>) -> Self {
        self.new_types.extend(strings(patterns));
        self
    }

    /// Appends Rust that `generate` derives from the include directory and bindgen's output, for
    /// macros that bindgen skips.
    pub fn extra(mut self, generate: Extra) -> Self {
        self.extra = Some(generate);
        self
    }

    /// C++, because there a struct's tag and a typedef are named alike, as in the bindings.
    fn check(&self, assertions: &str, includes: &[&Path], toolchain: &Toolchain) -> Result {
        let mut cc = clean_command(&toolchain.cc);
        cc.args(include_flags(includes)).args(["-fsyntax-only", "-w", "-xc++", "-"]);
        capture_with_input(&mut cc, &(self.include_lines() + assertions)).map(drop)
    }

    fn include_lines(&self) -> String {
        self.headers.iter().map(|header| format!("#include <{header}>\n")).collect()
    }

    pub(crate) fn use_committed(&self, crate_dir: &Path) -> Result {
        select(&crate_dir.join(COMMITTED));
        Ok(())
    }

    /// `includes` has this library's own directory first.
    pub(crate) fn provide(
        &self,
        crate_dir: &Path,
        includes: &[&Path],
        toolchain: &Toolchain,
        pinned: bool,
    ) -> Result {
        if env::feature("bindgen") {
            let path = PathBuf::from(env::from_cargo("OUT_DIR")?).join("bindings.rs");
            files::write(&path, self.generate(includes, toolchain)?)?;
            select(&path);
            return Ok(());
        }
        // They were generated on x86-64 from the pinned release, and the tests check that pair.
        if !(pinned && cfg!(target_arch = "x86_64")) {
            let committed = files::read(&crate_dir.join(COMMITTED))?;
            self.check(&c_assertions(&committed), includes, toolchain).map_err(|cause| {
                let package = env::from_cargo("CARGO_PKG_NAME").unwrap_or_default();
                Error::new(format!(
                    "the headers in {} do not match the bindings that {package} ships: {cause}\n\
                     Turn on {package}'s feature `bindgen` (it needs libclang), or use the pinned release.",
                    includes[0].display()
                ))
            })?;
        }
        self.use_committed(crate_dir)
    }

    #[cfg(not(feature = "bindgen"))]
    fn generate(&self, _: &[&Path], _: &Toolchain) -> Result<String> {
        bail!("the crate's feature `bindgen` must turn on `hpc-build/bindgen`")
    }

    #[cfg(feature = "bindgen")]
    fn generate(&self, includes: &[&Path], toolchain: &Toolchain) -> Result<String> {
        // A libclang that came without its own stddef.h can use the C compiler's.
        let builtin =
            crate::log::capture(clean_command(&toolchain.cc).arg("-print-file-name=include"))?;
        let mut builder = bindgen::builder()
            .header_contents("bindings.h", &self.include_lines())
            .clang_args(include_flags(includes).chain([format!("-idirafter{}", builtin.trim())]))
            .rust_target(
                bindgen::RustTarget::stable(89, 0)
                    .map_err(|error| Error::new(error.to_string()))?,
            )
            .rust_edition(bindgen::RustEdition::Edition2024)
            .formatter(bindgen::Formatter::Prettyplease)
            .generate_comments(false)
            .prepend_enum_name(false)
            .merge_extern_blocks(true)
            .derive_partialeq(!self.new_types.is_empty())
            .opaque_type("_IO_FILE");
        builder =
            self.allowed.iter().fold(builder, |builder, pattern| builder.allowlist_item(pattern));
        builder =
            self.new_types.iter().fold(builder, |builder, pattern| builder.new_type_alias(pattern));
        let Ok(generated) = builder.generate() else {
            bail!("bindgen cannot parse {:?}", self.headers)
        };
        let generated = generated.to_string();
        let extra = self.extra.map_or(Ok(String::new()), |extra| extra(includes[0], &generated));
        Ok(generated + &extra.map_err(|error| Error::new(error.to_string()))?)
    }
}

fn include_flags(dirs: &[&Path]) -> impl Iterator<Item = String> {
    dirs.iter().map(|dir| format!("-I{}", dir.display()))
}

fn select(path: &Path) {
    cargo::emit("rustc-env", format_args!("HPC_SRC_BINDINGS={}", path.display()));
}

/// Restates as C++ assertions the integer constants of generated bindings, and the sizes and offsets
/// that they assert on the Rust side. If both compile, the two languages agree.
pub fn c_assertions(bindings: &str) -> String {
    let flat = bindings.split_whitespace().collect::<Vec<_>>().join(" ");
    let assertion = |statement: &str| constant(statement).or_else(|| layout(statement));
    let conditions = flat.split(';').filter_map(assertion);
    conditions
        .map(|condition| format!("static_assert({condition}, \"differs from the bindings\");\n"))
        .collect()
}

/// From `pub const NAME: u32 = 7`.
fn constant(statement: &str) -> Option<String> {
    let (name, rest) = statement.rsplit_once("pub const ")?.1.split_once(": ")?;
    let value: i128 = rest.split_once(" = ")?.1.parse().ok()?;
    // A site's minor release differs from the pin in these, and in nothing that matters.
    let is_version = ["_VERSION", "_MINOR", "_MAJOR", "_PATCH", "_VERSION_CODE"]
        .iter()
        .any(|end| name.ends_with(end));
    (!is_version).then(|| format!("(long long)({name}) == (long long){value}ULL"))
}

/// From `["Size of T"][size_of::<T>() - 8usize]` or `["Offset of field: T::f"][offset_of!(T, f) - 8usize]`.
fn layout(statement: &str) -> Option<String> {
    let (label, rest) = statement.split_once('"')?.1.split_once('"')?;
    let bytes: usize = rest.rsplit_once("- ")?.1.split_once("usize")?.0.parse().ok()?;
    // Anonymous types and members have no name to ask about; the offsets around them cover them.
    if label.contains("bindgen") || label.contains("_IO_FILE") {
        return None;
    }
    if let Some(name) = label.strip_prefix("Size of ") {
        return Some(format!("sizeof({name}) == {bytes}"));
    }
    let (name, field) = label.strip_prefix("Offset of field: ")?.split_once("::")?;
    // bindgen appends `_` to a Rust keyword.
    Some(format!(
        "__builtin_offsetof({name}, {}) == {bytes}",
        field.strip_suffix('_').unwrap_or(field)
    ))
}
