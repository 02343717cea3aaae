//! Steps that read what CMake says of Marian's targets, through its file API.

use hpc_build::{Build, CMake, Context, Inputs, Result, Step, bail, files};
use serde_json::Value;
use std::path::Path;

/// Fails unless Marian defines each of these macros for its own files.
pub struct ExpectMacros(pub Vec<&'static str>);

/// Writes `marian.pc` for this version.
pub struct PkgConfig(pub String);

impl Step for ExpectMacros {
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("expect-macros", &self.0);
    }

    fn run(&self, build: &Build) -> Result {
        let flags = compile_flags(build)?;
        let is_defined = |name: &&&str| flags.iter().any(|it| it.starts_with(&format!("-D{name}")));
        match self.0.iter().find(|name| !is_defined(name)) {
            Some(name) => {
                bail!("Marian's CMake did not find all that it was given: {name} is not defined")
            }
            None => Ok(()),
        }
    }
}

impl Step for PkgConfig {
    fn describe(&self, inputs: &mut Inputs) {
        inputs.add("marian.pc", [&self.0]);
    }

    fn run(&self, build: &Build) -> Result {
        let decoder = target(build, "marian_decoder")?;
        let linked = |word: &str| match Path::new(word) {
            _ if word.starts_with('-') => {
                let is_kept =
                    ["-l", "-pthread", "-Wl,-rpath,/"].iter().any(|it| word.starts_with(it));
                (is_kept || word.ends_with("-group")).then(|| word.to_owned())
            }
            file if file.is_absolute() && !file.starts_with(&build.tree) => Some(word.to_owned()),
            own => Some(format!("{}/lib/{}", build.prefix.display(), files::name(own))),
        };
        let fragments = texts(&decoder["link"]["commandFragments"], "fragment");
        let libraries: Vec<String> =
            fragments.flat_map(str::split_whitespace).filter_map(linked).collect();
        let text = format!(
            "Name: marian\nDescription: Marian NMT, built by hpc-src\nVersion: {}\n\
             Cflags: -std=c++17 {}\nLibs: {}\n",
            self.0,
            compile_flags(build)?.join(" "),
            libraries.join(" ")
        );
        files::write(&build.stage.join("lib/pkgconfig/marian.pc"), text)
    }
}

/// The installed headers mean the same only under the same macros and instruction sets.
fn compile_flags(build: &Build) -> Result<Vec<String>> {
    let library = target(build, "marian")?;
    let mut groups = library["compileGroups"].as_array().into_iter().flatten();
    let group = groups.find(|it| it["language"] == "CXX").context("Marian has no C++ files")?;
    let words =
        texts(&group["compileCommandFragments"], "fragment").flat_map(str::split_whitespace);
    let kept = words.filter(|word| ["-D", "-m", "-pthread"].iter().any(|it| word.starts_with(it)));
    let macros = texts(&group["defines"], "define").map(|name| format!("-D{name}"));
    let own = [build.tree.join("src"), build.tree.join(CMake::BUILD_DIR).join("src")];
    let installed = |dir: &Path| match own.iter().find_map(|root| dir.strip_prefix(root).ok()) {
        Some(inside) => Some(build.prefix.join("include/marian").join(inside)),
        None => (!dir.starts_with(&build.tree)).then(|| dir.to_owned()),
    };
    let dirs = texts(&group["includes"], "path").filter_map(|dir| installed(dir.as_ref()));
    Ok(kept
        .map(str::to_owned)
        .chain(macros)
        .chain(dirs.map(|it| format!("-I{}", it.display())))
        .collect())
}

fn target(build: &Build, name: &str) -> Result<Value> {
    let replies = build.tree.join(CMake::BUILD_DIR).join(".cmake/api/v1/reply");
    for file in files::list(&replies)? {
        let reply: Value = serde_json::from_str(&files::read(&file)?).context(file.display())?;
        if reply["name"] == name {
            return Ok(reply);
        }
    }
    bail!("Marian's CMake has no target {name}")
}

/// One field of each object in a list.
fn texts<'a>(list: &'a Value, field: &'a str) -> impl Iterator<Item = &'a str> {
    list.as_array().into_iter().flatten().filter_map(move |item| item[field].as_str())
}
