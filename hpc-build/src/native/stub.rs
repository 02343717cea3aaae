//! What a shared library exports, and a stub of it whose SONAME is an absolute path.
//!
//! Cargo cannot pass a run path on to a dependent's binary. A program linked against such a stub
//! asks the loader for the real library by its full path, and so needs none.

use crate::linkage::Flavor;
use crate::toolchain::{Toolchain, clean_command};
use hpc_store::process::capture;
use hpc_store::{Context, Result, files};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

pub struct Exports {
    soname: String,
    pub symbols: Vec<Symbol>,
}

pub struct Symbol {
    pub name: String,
    /// Its default version, if the library has versions.
    pub version: Option<String>,
    /// As readelf names it: FUNC, OBJECT and so on.
    kind: String,
    size: String,
}

/// Writes into `dir` a stub for each library of `found_in`, which programs will load from `loaded_from`.
pub fn write_all(
    toolchain: &Toolchain,
    libraries: &[&str],
    found_in: &Path,
    loaded_from: &Path,
    dir: &Path,
) -> Result {
    libraries.iter().try_for_each(|library| {
        let file = past_linker_script(found_in, &format!("lib{library}.so"))?;
        let stub = Flavor::Stub.path(dir, library);
        Exports::read(toolchain, &file)?.write_stub(toolchain, loaded_from, &stub)
    })
}

/// A wheel can hold no links, so its `libx.so` is a script such as `INPUT(libx.so.1)`.
fn past_linker_script(dir: &Path, name: &str) -> Result<PathBuf> {
    let path = dir.join(name);
    if path.metadata().cannot("read", &path)?.len() > 1024 {
        return Ok(path);
    }
    let script = files::read(&path)?;
    let mut words = script.split(|c: char| c.is_whitespace() || "(),\"".contains(c));
    let named = words.find(|word| word.contains(&format!("{name}.")));
    Ok(named.map_or(path, |file| dir.join(file.trim_start_matches("-l:"))))
}

impl Exports {
    pub fn read(toolchain: &Toolchain, library: &Path) -> Result<Self> {
        let listing = capture(
            clean_command(toolchain.binutil("readelf"))
                .args(["-W", "-d", "--dyn-syms"])
                .arg(library),
        )?;
        let soname = listing
            .lines()
            .find(|line| line.contains("(SONAME)"))
            .and_then(|line| line.split(['[', ']']).nth(1));
        Ok(Self {
            soname: soname.unwrap_or(files::name(library)).to_owned(),
            symbols: listing.lines().filter_map(Symbol::parse).collect(),
        })
    }

    /// Writes a stub for the library, which will live in `dir`.
    pub fn write_stub(&self, toolchain: &Toolchain, dir: &Path, stub: &Path) -> Result {
        let mut assembly = String::from(".section .note.GNU-stack,\"\",%progbits\n");
        let mut versions = BTreeMap::<&str, String>::new();
        for Symbol { name, version, kind, size } in &self.symbols {
            let (section, kind, space) = match kind.as_str() {
                "OBJECT" => (".bss\n.balign 64", "object", size.as_str()),
                "TLS" => (".section .tbss,\"awT\",%nobits", "tls_object", size.as_str()),
                _ => (".text", "function", "4"),
            };
            _ = writeln!(
                assembly,
                "{section}\n.globl {name}\n.type {name},%{kind}\n.size {name},{space}\n{name}: .zero {space}"
            );
            if let Some(version) = version {
                _ = write!(versions.entry(version).or_default(), "{name};");
            }
        }
        let (source, script) = (stub.with_extension("s"), stub.with_extension("map"));
        files::write(&source, assembly)?;
        let mut cc = clean_command(&toolchain.cc);
        cc.args(["-shared", "-nostdlib", "-s", "-Xlinker", "-soname", "-Xlinker"])
            .arg(dir.join(&self.soname));
        if !versions.is_empty() {
            let nodes: String = versions
                .iter()
                .map(|(version, names)| format!("{version} {{ {names} }};\n"))
                .collect();
            files::write(&script, nodes)?;
            cc.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(&script);
        }
        capture(cc.arg("-o").args([stub, &source])).context("cannot make a link stub")?;
        [source, script].iter().try_for_each(|file| files::remove(file))
    }
}

impl Symbol {
    /// From a line such as `7: 0000000000012340 24 FUNC GLOBAL DEFAULT 12 name@@VERSION`.
    fn parse(line: &str) -> Option<Self> {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [_, _, size, kind, "GLOBAL" | "WEAK", .., section, symbol] = words[..] else {
            return None;
        };
        section.parse::<u32>().ok()?;
        let (name, version) =
            symbol.split_once("@@").map_or((symbol, None), |(name, version)| (name, Some(version)));
        // Old versions serve old binaries, and the linker makes the rest for every library.
        let is_api = !name.contains('@')
            && !["_init", "_fini", "_end", "_edata", "__bss_start"].contains(&name);
        is_api.then(|| Self {
            name: name.into(),
            version: version.map(Into::into),
            kind: kind.into(),
            size: size.into(),
        })
    }
}
