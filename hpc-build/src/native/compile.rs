//! Turning a graph's sources into objects, in as few compiler runs as is safe.

use super::graph::{Graph, Source};
use super::tuning::Tuning;
use super::{audit, merge};
use crate::audited::{AUDITED, Merging};
use crate::context::Build;
use crate::context::Language;
use hpc_store::{Result, files, process};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

/// Source bytes in one unit: enough to amortise the headers, few enough to keep many cores busy.
const UNIT_BYTES: usize = 400_000;

/// With a section for each function, a program's linker drops whatever merging dragged in.
const ALWAYS: [&str; 5] = ["-fPIC", "-DPIC", "-ffunction-sections", "-fdata-sections", "-pipe"];

/// Which form of a library an object belongs in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Both,
    Shared,
    Static,
}

/// The object that holds each source, for each form.
#[derive(Default)]
pub struct Objects(BTreeMap<(usize, Form), PathBuf>);

impl Objects {
    /// The objects of `sources`, each once.
    pub fn of(&self, sources: &[usize], form: Form) -> Vec<&Path> {
        let mut found: Vec<&Path> = Vec::new();
        for &source in sources {
            let object = self.0.get(&(source, Form::Both)).or_else(|| self.0.get(&(source, form)));
            found.extend(object.map(PathBuf::as_path).filter(|object| !found.contains(object)));
        }
        found
    }
}

/// Sources that one compiler run takes.
struct Unit {
    members: Vec<usize>,
    form: Form,
}

struct Compiler<'a> {
    build: &'a Build<'a>,
    graph: &'a Graph,
    tuning: &'a Tuning,
    texts: Vec<String>,
    objects: Mutex<Objects>,
    /// The files of the tree that the audit has read.
    read: Mutex<BTreeSet<PathBuf>>,
}

pub fn compile(build: &Build, graph: &Graph, tuning: &Tuning) -> Result<Objects> {
    let merges = !matches!(build.merging, Merging::Off);
    for header in tuning.unguarded.iter().filter(|_| merges).map(|path| build.path(path)) {
        files::write(&header, files::read(&header)? + "\n#pragma once\n")?;
    }
    let texts =
        graph.sources.iter().map(|source| files::read(&source.path)).collect::<Result<_>>()?;
    let compiler =
        Compiler { build, graph, tuning, texts, objects: Mutex::default(), read: Mutex::default() };
    files::create_dir(&build.scratch.join("objects"))?;
    build.jobs.run(compiler.units(), |unit| compiler.compile(unit))?;
    if let Merging::Audit(snapshot) = &build.merging {
        let compiled: Vec<&Path> = graph.sources.iter().map(|source| &*source.path).collect();
        let read = compiler.read.into_inner().unwrap_or_else(PoisonError::into_inner);
        let record = snapshot.record(&build.tree, &compiled, &read)?;
        files::write(&build.stage.join(".hpc-src").join(AUDITED), record)?;
    }
    Ok(compiler.objects.into_inner().unwrap_or_else(PoisonError::into_inner))
}

impl Compiler<'_> {
    /// Largest first, so that no core is left alone with a long one at the end.
    fn units(&self) -> Vec<Unit> {
        let mut users = vec![Vec::new(); self.graph.sources.len()];
        for (index, target) in self.graph.targets.iter().enumerate() {
            target.sources.iter().for_each(|&source| users[source].push((index, true)));
            target.helpers.iter().for_each(|&source| users[source].push((index, false)));
        }
        let (mut units, mut groups) = (Vec::new(), BTreeMap::<_, Vec<usize>>::new());
        for (index, source) in self.graph.sources.iter().enumerate() {
            let alone = |form| Unit { members: vec![index], form };
            if self.tuning.has_two_forms(&source.path, &self.build.tree) {
                units.extend([alone(Form::Shared), alone(Form::Static)]);
            } else if let Some(preamble) = self.mergeable(index) {
                let clash = self.tuning.clash_among(&preamble.includes);
                let key = (&users[index], clash, self.common_flags(index), preamble.settings);
                groups.entry(key).or_default().push(index);
            } else {
                units.push(alone(Form::Both));
            }
        }
        for mut group in groups.into_values() {
            group.sort_by_key(|&index| &self.graph.sources[index].path);
            let total = self.bytes(&group);
            let share = total.div_ceil(total.div_ceil(UNIT_BYTES).max(1));
            let mut members = Vec::new();
            for index in group {
                members.push(index);
                if self.bytes(&members) >= share {
                    units.push(Unit { members: std::mem::take(&mut members), form: Form::Both });
                }
            }
            units.extend((!members.is_empty()).then_some(Unit { members, form: Form::Both }));
        }
        units.sort_by_key(|unit| std::cmp::Reverse(self.bytes(&unit.members)));
        units
    }

    /// Only C is merged: in C++, overloads and templates let one file change another in silence.
    fn mergeable(&self, index: usize) -> Option<merge::Preamble<'_>> {
        let (path, tree, text) =
            (&self.graph.sources[index].path, &self.build.tree, &self.texts[index]);
        let is_allowed = match &self.build.merging {
            Merging::Off => false,
            Merging::On(audited) => audited.covers(path, tree),
            Merging::Audit(_) => true,
        };
        let may_merge = is_allowed
            && path.extension().is_some_and(|end| end == "c")
            && !self.tuning.is_apart(path, tree)
            && !text.contains(char::REPLACEMENT_CHARACTER);
        may_merge.then(|| merge::preamble(text)).filter(|preamble| !preamble.must_be_alone)
    }

    fn bytes(&self, members: &[usize]) -> usize {
        members.iter().map(|&index| self.texts[index].len()).sum()
    }

    /// Upstream's flags for a file, with absolute paths, our optimisation level and no warnings.
    fn flags(&self, source: &Source, skipped: Option<&str>) -> Vec<String> {
        let is_ours = |flag: &str| {
            let is_warning =
                flag.starts_with("-W") && !flag.starts_with("-Wp,") && !flag.starts_with("-Wa,");
            is_warning
                || flag.starts_with("-O")
                || matches!(flag, "-g" | "-pedantic" | "-finline-functions")
        };
        // The newest compilers default to C23, which this code predates.
        let mut flags =
            Vec::from_iter((source.language() == Language::C).then(|| "-std=gnu11".to_owned()));
        for flag in
            source.flags.iter().filter(|flag| !is_ours(flag) && Some(flag.as_str()) != skipped)
        {
            let include = ["-I", "-iquote"]
                .into_iter()
                .find_map(|option| Some((option, flag.strip_prefix(option)?)));
            match include.filter(|(_, dir)| !dir.is_empty()) {
                Some((option, dir)) => {
                    let flag =
                        format!("{option}{}", files::normalize(&source.dir.join(dir)).display());
                    flags.extend((!flags.contains(&flag)).then_some(flag));
                }
                None => flags.push(flag.clone()),
            }
        }
        let level = self.tuning.level(&source.path, &self.build.tree);
        flags.extend(level.split(' ').chain(ALWAYS).map(String::from));
        flags.push(format!(
            "{}={}/=",
            self.build.toolchain.prefix_map_option(),
            self.build.tree.display()
        ));
        flags
    }

    /// Automake gives each directory `-I.`, which would keep directories from merging. Most files
    /// find nothing through it.
    fn common_flags(&self, index: usize) -> Vec<String> {
        let source = &self.graph.sources[index];
        let beside_file = source.path.parent() == Some(&source.dir);
        let needs_own_dir = merge::preamble(&self.texts[index]).includes.iter().any(|operand| {
            !(beside_file && operand.starts_with('"'))
                && source.dir.join(operand.trim_matches(['"', '<', '>'])).exists()
        });
        self.flags(source, (!needs_own_dir).then_some("-I."))
    }

    fn alone(&self, index: usize) -> Result<Command> {
        let source = &self.graph.sources[index];
        let mut cc = self.build.compiler(source.language())?;
        cc.args(self.flags(source, None)).arg("-w").arg(&source.path).current_dir(&source.dir);
        Ok(cc)
    }

    /// Writes a unit's files. Line `n` of the unit includes member `n - 1`.
    fn merged(&self, members: &[usize], unit_file: &Path) -> Result<Command> {
        let sources: Vec<&Source> =
            members.iter().map(|&index| &self.graph.sources[index]).collect();
        let texts: Vec<_> = members
            .iter()
            .zip(&sources)
            .map(|(&index, source)| (&*source.path, &*self.texts[index]))
            .collect();
        let mut unit = String::new();
        for ((index, source), text) in members.iter().zip(&sources).zip(merge::isolate(&texts)) {
            // Beside the original, so that its quoted includes are found.
            let copy = source.path.with_extension(format!("merged{index}"));
            files::write(&copy, text)?;
            unit += &format!("#include \"{}\"\n", copy.display());
        }
        files::write(unit_file, unit)?;
        let mut cc = self.build.compiler(Language::C)?;
        cc.args(self.common_flags(members[0]));
        cc.args(["-Werror=implicit-function-declaration", "-xc"]);
        cc.args(["-Wno-builtin-macro-redefined", "-U__BASE_FILE__", "-D__BASE_FILE__=__FILE__"]);
        let mut dirs: Vec<&Path> = sources.iter().map(|source| &*source.dir).collect();
        dirs.dedup();
        cc.args(dirs.iter().map(|dir| format!("-idirafter{}", dir.display())));
        cc.arg(unit_file).current_dir(dirs[0]);
        Ok(cc)
    }

    /// Compiles a unit, or returns the smaller ones to try in its place.
    fn compile(&self, unit: Unit) -> Result<Vec<Unit>> {
        let Unit { members, form } = unit;
        let object = self.build.scratch.join(format!("objects/{}-{form:?}.o", members[0]));
        let unit_file = object.with_extension("c");
        let command = || {
            if members.len() == 1 {
                self.alone(members[0])
            } else {
                self.merged(&members, &unit_file)
            }
        };
        let mut cc = command()?;
        match form {
            Form::Both => &mut cc,
            Form::Shared => cc.args(&self.tuning.shared_flags),
            Form::Static => cc.args(&self.tuning.static_flags),
        };
        let started = Instant::now();
        let output = self.build.log.attempt(cc.arg("-c").arg("-o").arg(&object))?;
        let first = self.graph.sources[members[0]].path.display();
        self.build.log.note(&format!(
            "# {:.2} s, {} files from {first}, {}",
            started.elapsed().as_secs_f64(),
            members.len(),
            output.status
        ))?;
        if !output.status.success() && members.len() > 1 {
            let parts = self.split(members, &process::all_text(&output), files::name(&unit_file));
            return Ok(parts.map(|members| Unit { members, form }).into());
        }
        process::succeeded(&cc, &output)?;
        if matches!(self.build.merging, Merging::Audit(_)) && members.len() > 1 {
            let paths: Vec<&Path> =
                members.iter().map(|&it| &*self.graph.sources[it].path).collect();
            let alone = |position: usize| self.alone(members[position]);
            let read = audit::same_meaning(self.build, command()?, &object, &paths, &alone)?;
            self.read.lock().unwrap_or_else(PoisonError::into_inner).extend(read);
        }
        let mut objects = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        objects.0.extend(members.into_iter().map(|index| ((index, form), object.clone())));
        Ok(Vec::new())
    }

    /// Parts a failed unit into the members that the compiler blamed and the rest, or else into halves.
    fn split(
        &self,
        mut members: Vec<usize>,
        diagnostics: &str,
        unit_name: &str,
    ) -> [Vec<usize>; 2] {
        let dir = |member: usize| self.graph.sources[member].path.parent();
        let (mut blamed, mut blamed_dirs, mut current) = (Vec::new(), Vec::new(), None);
        for line in diagnostics.lines() {
            if let Some((_, position)) = line.split_once(&format!("/{unit_name}:")) {
                let number = position
                    .split([':', ','])
                    .next()
                    .and_then(|number| number.parse::<usize>().ok());
                current = number.and_then(|number| members.get(number.checked_sub(1)?).copied());
            } else if let Some(member) = current.filter(|_| line.contains("error: ")) {
                blamed.push(member);
                // A header's clash shows only in its first user; the files beside that one are next.
                blamed_dirs.extend(
                    (line.contains(".h:") && dir(member) != dir(members[0])).then_some(dir(member)),
                );
            }
        }
        let is_blamed =
            |member: &&usize| blamed.contains(member) || blamed_dirs.contains(&dir(**member));
        let (evicted, kept): (Vec<_>, Vec<_>) = members.iter().partition(is_blamed);
        if evicted.is_empty() || kept.is_empty() {
            let second = members.split_off(members.len() / 2);
            return [members, second];
        }
        [evicted, kept]
    }
}
