//! A crate's `ffi` module: committed bindings, or fresh ones under the feature `bindgen`.

use super::cargo;
use crate::bindings::{Bindings, c_assertions};
use crate::toolchain::{Toolchain, clean_command};
use hpc_store::process::capture_with_input;
use hpc_store::{Error, Result, bail, files};
use std::path::Path;

/// Set if the crate has bindings that fit its library.
pub const CFG: &str = "has_ffi";

const COMMITTED: &str = "src/bindings.rs";

/// The committed bindings were generated from the pinned release on x86-64, and the tests check
/// that pair.
pub fn are_known_to_fit(is_pinned: bool, toolchain: &Toolchain) -> bool {
    is_pinned && toolchain.target.starts_with("x86_64-")
}

pub fn use_committed() -> Result {
    select(&cargo::crate_dir()?.join(COMMITTED));
    Ok(())
}

/// `includes` has this library's own directory first.
pub fn use_generated(bindings: &Bindings, includes: &[&Path], toolchain: &Toolchain) -> Result {
    let path = cargo::out_dir()?.join("bindings.rs");
    files::write(&path, generate(bindings, includes, toolchain)?)?;
    select(&path);
    Ok(())
}

pub fn use_if_they_fit(bindings: &Bindings, includes: &[&Path], toolchain: &Toolchain) -> Result {
    let assertions = c_assertions(&files::read(&cargo::crate_dir()?.join(COMMITTED))?);
    // C++, because there a struct's tag and a typedef are named alike, as in the bindings.
    let mut cc = clean_command(&toolchain.cc);
    cc.args(include_flags(includes)).args(["-fsyntax-only", "-w", "-xc++", "-"]);
    if let Err(cause) = capture_with_input(&mut cc, &(bindings.include_lines() + &assertions)) {
        let package = cargo::variable("CARGO_PKG_NAME").unwrap_or_default();
        return Err(Error::new(format!(
            "the headers in {} do not match the bindings that {package} ships: {cause}\n\
             Turn on {package}'s feature `bindgen` (it needs libclang), or use the pinned release.",
            includes[0].display()
        )));
    }
    use_committed()
}

#[cfg(not(feature = "bindgen"))]
fn generate(_: &Bindings, _: &[&Path], _: &Toolchain) -> Result<String> {
    bail!("the crate's feature `bindgen` must turn on `hpc-build/bindgen`")
}

#[cfg(feature = "bindgen")]
fn generate(bindings: &Bindings, includes: &[&Path], toolchain: &Toolchain) -> Result<String> {
    // A libclang that came without its own stddef.h can use the C compiler's.
    let builtin =
        hpc_store::process::capture(clean_command(&toolchain.cc).arg("-print-file-name=include"))?;
    let mut builder = bindgen::builder()
        .header_contents("bindings.h", &bindings.include_lines())
        .clang_args(include_flags(includes).chain([format!("-idirafter{}", builtin.trim())]))
        .rust_target(
            bindgen::RustTarget::stable(89, 0).map_err(|error| Error::new(error.to_string()))?,
        )
        .rust_edition(bindgen::RustEdition::Edition2024)
        .formatter(bindgen::Formatter::Prettyplease)
        .generate_comments(false)
        .prepend_enum_name(false)
        .merge_extern_blocks(true)
        .derive_partialeq(!bindings.new_types.is_empty())
        .opaque_type("_IO_FILE");
    builder =
        bindings.allowed.iter().fold(builder, |builder, pattern| builder.allowlist_item(pattern));
    builder =
        bindings.new_types.iter().fold(builder, |builder, pattern| builder.new_type_alias(pattern));
    let Ok(generated) = builder.generate() else {
        bail!("bindgen cannot parse {:?}", bindings.headers)
    };
    let generated = generated.to_string();
    let extra = bindings.extra.map_or(Ok(String::new()), |extra| extra(includes[0], &generated));
    Ok(generated + &extra.map_err(|error| Error::new(error.to_string()))?)
}

fn include_flags(dirs: &[&Path]) -> impl Iterator<Item = String> {
    dirs.iter().map(|dir| format!("-I{}", dir.display()))
}

fn select(path: &Path) {
    cargo::emit("rustc-cfg", CFG);
    cargo::emit("rustc-env", format_args!("HPC_SRC_BINDINGS={}", path.display()));
}
