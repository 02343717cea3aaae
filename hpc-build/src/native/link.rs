//! Linking a graph's libraries and programs into the staged prefix.

use super::compile::{Form, Objects};
use super::stub::Exports;
use super::{Graph, Language, Target, archive};
use crate::error::{Context, Result};
use crate::files;
use crate::linkage::{Flavor, LINK_DIR};
use crate::site::Site;
use std::path::{Path, PathBuf};

pub fn link(site: &Site, graph: &Graph, objects: &Objects) -> Result {
    let mut waves: Vec<usize> = Vec::new();
    for target in &graph.targets {
        waves.push(target.needs.iter().map(|&need| waves[need] + 1).max().unwrap_or(0));
    }
    for wave in 0..=waves.iter().copied().max().unwrap_or(0) {
        let ready: Vec<usize> = (0..waves.len()).filter(|&index| waves[index] == wave).collect();
        site.jobs.for_each(&ready, |&index| link_target(site, graph, objects, index))?;
    }

    let mut wanted = Vec::new();
    for library in &site.linkage.libraries {
        let index = graph.targets.iter().position(|target| target.name == library.name);
        let index = index.context(format_args!("the library {} was not built", library.name))?;
        wanted.push((
            library,
            index,
            Exports::read(site.toolchain, &site.stage.join(&graph.targets[index].path))?,
        ));
    }
    let renames = archive::write_renames(site, wanted.iter().map(|(.., exports)| exports))?;
    site.jobs.for_each(&wanted, |(library, index, exports)| {
        let inputs = inputs(site, graph, objects, *index, Form::Static)?;
        archive::write(site, &library.name, &inputs, exports, &renames)?;
        if library.plugin {
            return Ok(());
        }
        let installed = site.prefix.join(&graph.targets[*index].path);
        let stub = Flavor::Stub.path(&site.stage.join("lib").join(LINK_DIR), &library.name);
        exports.write_stub(site.toolchain, installed.parent().unwrap_or(site.prefix), &stub)
    })
}

/// A target's objects, then an archive of its helpers.
fn inputs(
    site: &Site,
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
        let helpers = site.scratch.join(format!("objects/helpers-{index}-{form:?}.a"));
        let mut ar = site.command(site.toolchain.binutil("ar"));
        site.log.run(ar.arg("qcsT").arg(&helpers).args(objects.of(&target.helpers, form)))?;
        inputs.push(helpers);
    }
    Ok(inputs)
}

fn link_target(site: &Site, graph: &Graph, objects: &Objects, index: usize) -> Result {
    let target = &graph.targets[index];
    let output = site.stage.join(&target.path);
    files::create_parent(&output)?;
    let languages = target.sources.iter().map(|&source| graph.sources[source].language());
    let mut cc = site.compiler(languages.max().unwrap_or(Language::C))?;
    cc.arg("-o").arg(&output).arg("-Wl,--as-needed").args(inputs(
        site,
        graph,
        objects,
        index,
        Form::Shared,
    )?);
    match &target.soname {
        Some(soname) => cc.args(["-shared", &format!("-Wl,-soname,{soname}")]),
        // A merged helper brings along neighbours whose own references may have no definition here.
        None => cc.arg("-Wl,--gc-sections"),
    };
    cc.args(target.needs.iter().map(|&need| site.stage.join(&graph.targets[need].path)));
    cc.args(own_run_path(graph, target).iter().map(|dir| format!("-Wl,-rpath,{dir}")));
    cc.arg(format!("-Wl,-rpath-link,{}/lib", site.stage.display()));
    let has_run_path =
        |flag: &&String| flag.starts_with("-Wl,-rpath,") || flag.ends_with("able-new-dtags");
    cc.args(site.library_flags()).args(target.flags.iter().filter(|flag| !has_run_path(flag)));
    site.log.run(&mut cc)?;
    let file = files::name(&output);
    let mut aliases = target.aliases.iter().filter(|alias| *alias != file);
    aliases.try_for_each(|alias| files::symlink(file, &output.with_file_name(alias)))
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
