//! Linking a graph's libraries and programs into the staged prefix.

use super::archive;
use super::compile::{Form, Objects};
use super::graph::{Exported, Graph, Target};
use super::stub::Exports;
use crate::context::Build;
use crate::context::Language;
use crate::linkage::{Flavor, LINK_DIR};
use hpc_store::{Context, Result, digest, files};
use std::path::{Path, PathBuf};

pub fn link(build: &Build, graph: &Graph, objects: &Objects) -> Result {
    let mut waves: Vec<usize> = Vec::new();
    for target in &graph.targets {
        waves.push(target.needs.iter().map(|&need| waves[need] + 1).max().unwrap_or(0));
    }
    for wave in 0..=waves.iter().copied().max().unwrap_or(0) {
        let ready: Vec<usize> = (0..waves.len()).filter(|&index| waves[index] == wave).collect();
        build.jobs.for_each(&ready, |&index| link_target(build, graph, objects, index))?;
    }

    let mut wanted = Vec::new();
    for library in &build.linkage.libraries {
        let index = graph.targets.iter().position(|target| target.name == library.name);
        let index = index.context(format_args!("the library {} was not built", library.name))?;
        wanted.push((
            library,
            index,
            Exports::read(build.toolchain, &build.stage.join(&graph.targets[index].path))?,
        ));
    }
    let renames = archive::write_renames(build, wanted.iter().map(|(.., exports)| exports))?;
    build.jobs.for_each(&wanted, |(library, index, exports)| {
        let inputs = inputs(build, graph, objects, *index, Form::Static)?;
        archive::write(build, &library.name, &inputs, exports, &renames)?;
        if library.plugin {
            return Ok(());
        }
        let installed = build.prefix.join(&graph.targets[*index].path);
        let stub = Flavor::Stub.path(&build.stage.join("lib").join(LINK_DIR), &library.name);
        exports.write_stub(build.toolchain, installed.parent().unwrap_or(build.prefix), &stub)
    })
}

/// A target's objects, then an archive of its helpers.
fn inputs(
    build: &Build,
    graph: &Graph,
    objects: &Objects,
    index: usize,
    form: Form,
) -> Result<Vec<PathBuf>> {
    let target = &graph.targets[index];
    let mut inputs: Vec<PathBuf> =
        objects.of(&target.sources, form).into_iter().map(Path::to_owned).collect();
    inputs.extend(target.objects.iter().cloned());
    if !target.helpers.is_empty() {
        let helpers = build.scratch.join(format!("objects/helpers-{index}-{form:?}.a"));
        let mut ar = build.command(build.toolchain.binutil("ar"));
        build.run(ar.arg("qcsT").arg(&helpers).args(objects.of(&target.helpers, form)))?;
        inputs.push(helpers);
    }
    Ok(inputs)
}

fn link_target(build: &Build, graph: &Graph, objects: &Objects, index: usize) -> Result {
    let target = &graph.targets[index];
    let output = build.stage.join(&target.path);
    files::create_parent(&output)?;
    let languages = target.sources.iter().map(|&source| graph.sources[source].language());
    let mut cc = build.compiler(languages.max().unwrap_or(Language::C))?;
    let inputs = inputs(build, graph, objects, index, Form::Shared)?;
    cc.arg("-o").arg(&output).arg("-Wl,--as-needed").args(&inputs);
    if let Some(exported) = &target.exported {
        let script = build.scratch.join(format!("objects/exports-{index}.map"));
        files::write(&script, version_script(build, exported, &inputs)?)?;
        cc.arg(format!("-Wl,--version-script={}", script.display()));
    }
    match &target.soname {
        Some(soname) => cc.args(["-shared", &format!("-Wl,-soname,{soname}")]),
        // A merged helper brings along neighbours whose own references may have no definition here.
        None => cc.arg("-Wl,--gc-sections"),
    };
    cc.args(target.needs.iter().map(|&need| build.stage.join(&graph.targets[need].path)));
    cc.args(own_run_path(graph, target).iter().map(|dir| format!("-Wl,-rpath,{dir}")));
    cc.arg(format!("-Wl,-rpath-link,{}/lib", build.stage.display()));
    let has_run_path =
        |flag: &&String| flag.starts_with("-Wl,-rpath,") || flag.ends_with("able-new-dtags");
    cc.args(build.library_flags()).args(target.flags.iter().filter(|flag| !has_run_path(flag)));
    build.run(&mut cc)?;
    let file = files::name(&output);
    let mut aliases = target.aliases.iter().filter(|alias| *alias != file);
    aliases.try_for_each(|alias| files::symlink(file, &output.with_file_name(alias)))
}

fn version_script(build: &Build, exported: &Exported, inputs: &[PathBuf]) -> Result<String> {
    let names = match exported {
        Exported::ListedIn(file) => files::read(file)?,
        Exported::Matching(pattern) => {
            let mut nm = build.command(build.toolchain.binutil("nm"));
            let listing = build.run(nm.args(["-gP", "--defined-only"]).args(inputs))?;
            let symbols = listing.lines().filter_map(|line| Some(line.split_once(' ')?.0));
            let names = Vec::from_iter(symbols).join("\n");
            let list = build.scratch.join(format!("objects/{}.symbols", digest::of_text(&names)));
            files::write(&list, names)?;
            build.run(build.command("grep").args(["-E", "-e", pattern]).arg(list))?
        }
    };
    let names: String = names.split_whitespace().map(|name| format!("{name};\n")).collect();
    Ok(format!("{{ global: {names} local: *; }};\n"))
}

/// Relative to the file, so that it runs while staged, and finds its neighbours when copied elsewhere.
fn own_run_path(graph: &Graph, target: &Target) -> Vec<String> {
    let up = "/..".repeat(target.path.components().count() - 1);
    let needed = target.needs.iter().filter_map(|&need| graph.targets[need].path.parent());
    let mut dirs: Vec<String> = needed
        .chain([Path::new("lib")])
        .map(|dir| format!("$ORIGIN{up}/{}", dir.display()))
        .collect();
    dirs.sort();
    dirs.dedup();
    dirs
}
