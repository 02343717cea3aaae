//! How a crate's `ffi` module is generated, and how generated bindings are compared with headers.

use crate::texts::strings;
use std::path::Path;

type Extra = fn(&Path, &str) -> std::io::Result<String>;

/// Which headers become the `ffi` module. `lib.rs` includes the file that `HPC_SRC_BINDINGS` names.
#[derive(Debug, Default)]
#[cfg_attr(
    not(feature = "bindgen"),
    expect(dead_code, reason = "only the generator reads some fields")
)]
pub struct Bindings {
    pub(crate) headers: Vec<String>,
    pub(crate) allowed: Vec<String>,
    pub(crate) new_types: Vec<String>,
    pub(crate) extra: Option<Extra>,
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

    pub(crate) fn include_lines(&self) -> String {
        self.headers.iter().map(|header| format!("#include <{header}>\n")).collect()
    }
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
