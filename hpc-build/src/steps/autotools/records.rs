//! Reading what `record.sh` wrote, with Libtool's meaning, into a build graph.

use crate::native::{Exported, Graph, Source, Target};
use hpc_store::{Context, Result, bail, files};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Libtool's own options, which mean nothing to a compiler. Those of the second list take a value.
const SWITCHES: [&str; 10] = [
    "-no-suppress",
    "-prefer-pic",
    "-prefer-non-pic",
    "-no-undefined",
    "-no-install",
    "-module",
    "-avoid-version",
    "-shared",
    "-static",
    "-c",
];
const OPTIONS: [&str; 8] = [
    "-o",
    "-rpath",
    "-R",
    "-version-info",
    "-version-number",
    "-release",
    "-export-symbols",
    "-export-symbols-regex",
];

/// One recorded command.
struct Record {
    dir: PathBuf,
    args: Vec<String>,
}

impl Record {
    fn read(path: &Path) -> Result<Self> {
        let text = files::read(path)?;
        let mut fields = text.split_terminator('\0').map(str::to_owned);
        let dir = fields.next().filter(|dir| dir.starts_with('/'));
        let dir = dir.context(format_args!("{} was not made by the C compiler", path.display()))?;
        Ok(Self { dir: dir.into(), args: fields.collect() })
    }

    fn value(&self, option: &str) -> Option<&str> {
        self.args.iter().skip_while(|arg| *arg != option).nth(1).map(String::as_str)
    }

    fn has(&self, switch: &str) -> bool {
        self.args.iter().any(|arg| arg == switch)
    }

    fn path(&self, arg: &str) -> PathBuf {
        files::normalize(&self.dir.join(arg))
    }

    /// The arguments that are meant for the compiler.
    fn compiler_args(&self) -> Vec<&str> {
        let (mut kept, mut args) = (Vec::new(), self.args.iter().map(String::as_str));
        while let Some(arg) = args.next() {
            match arg {
                _ if OPTIONS.contains(&arg) => _ = args.next(),
                _ if SWITCHES.contains(&arg) => {}
                // The engine sets the run path, and keeps link stubs out of it.
                "-Wl,-rpath" => _ = args.next(),
                "-Xlinker" => kept.extend([arg].into_iter().chain(args.next())),
                "-Xcompiler" => kept.extend(args.next()),
                "-export-dynamic" => kept.push("-Wl,--export-dynamic"),
                _ => kept.push(arg.strip_prefix("-Wc,").unwrap_or(arg)),
            }
        }
        kept
    }

    /// `<major>.<age>.<revision>`, as Libtool derives it on Linux.
    fn library_version(&self) -> Result<Option<String>> {
        if self.has("-avoid-version") {
            return Ok(None);
        }
        if let Some(number) = self.value("-version-number") {
            return Ok(Some(number.replace(':', ".")));
        }
        let info = self.value("-version-info").unwrap_or("0");
        let mut numbers =
            info.split(':').map(|number| number.parse::<u32>().context("bad -version-info"));
        let mut next = || numbers.next().unwrap_or(Ok(0));
        let (current, revision, age) = (next()?, next()?, next()?);
        Ok(Some(format!("{}.{age}.{revision}", current.saturating_sub(age))))
    }
}

/// The graph of everything that was to be installed below `stage`, less what `is_omitted` names.
pub fn graph(installs: &Path, stage: &Path, is_omitted: &dyn Fn(&Path) -> bool) -> Result<Graph> {
    let mut destinations = Vec::new();
    for path in files::list(installs)? {
        let record = Record::read(&path)?;
        let after_mode = record.args.iter().skip_while(|arg| *arg != "--mode=install");
        let mut paths: Vec<PathBuf> = after_mode.skip(2).map(|arg| record.path(arg)).collect();
        let destination = paths.pop().context("an install with no destination")?;
        for built in paths.into_iter().filter(|path| path.is_file()) {
            let to = if destination.is_dir() {
                destination.join(files::name(&built))
            } else {
                destination.clone()
            };
            destinations.push((built, to));
        }
    }
    destinations.sort();
    let mut reader = Reader {
        stage,
        destinations: &destinations,
        graph: Graph::default(),
        sources: HashMap::new(),
        targets: HashMap::new(),
    };
    for (built, _) in destinations.iter().filter(|(_, to)| !is_omitted(to)) {
        reader.target(built)?;
    }
    Ok(reader.graph)
}

struct Reader<'a> {
    stage: &'a Path,
    /// Each output that gets installed, and where.
    destinations: &'a [(PathBuf, PathBuf)],
    graph: Graph,
    sources: HashMap<PathBuf, usize>,
    targets: HashMap<PathBuf, usize>,
}

impl Reader<'_> {
    fn source(&mut self, object: &Path) -> Result<usize> {
        if let Some(&known) = self.sources.get(object) {
            return Ok(known);
        }
        let record = Record::read(object)?;
        let mut flags: Vec<String> =
            record.compiler_args().into_iter().map(str::to_owned).collect();
        let path = record.path(&flags.pop().context("a compile with no source")?);
        let index = self.graph.add_source(Source { path, dir: record.dir, flags });
        self.sources.insert(object.to_owned(), index);
        Ok(index)
    }

    fn target(&mut self, built: &Path) -> Result<usize> {
        if let Some(&known) = self.targets.get(built) {
            return Ok(known);
        }
        let record = Record::read(built)?;
        let destination =
            self.destinations.iter().find(|(output, _)| output == built).map(|(_, to)| to);
        let Some(path) = destination.and_then(|to| to.strip_prefix(self.stage).ok()) else {
            bail!("{} is linked against, but not installed in the prefix", built.display());
        };
        let mut target = match files::name(built).strip_suffix(".la") {
            Some(stem) => {
                let released = record
                    .value("-release")
                    .map_or(stem.to_owned(), |release| format!("{stem}-{release}"));
                let dir = path.parent().unwrap_or(path);
                let name = stem.strip_prefix("lib").unwrap_or(stem);
                Target::library(dir, name, &released, record.library_version()?.as_deref())
                    .also_named(stem)
            }
            None => Target::program(path.to_owned()),
        };
        let listed = record.value("-export-symbols").map(|it| Exported::ListedIn(record.path(it)));
        let matching =
            record.value("-export-symbols-regex").map(|it| Exported::Matching(it.into()));
        target.exported = listed.or(matching).filter(|_| target.soname.is_some());
        self.add_inputs(&record, &mut target, false)?;
        self.graph.targets.push(target);
        self.targets.insert(built.to_owned(), self.graph.targets.len() - 1);
        Ok(self.graph.targets.len() - 1)
    }

    /// Adds what one link command names. A library with no `-rpath` is only a bag of objects: a
    /// library takes all of them, and a program those that it refers to.
    fn add_inputs(&mut self, record: &Record, target: &mut Target, in_bag: bool) -> Result {
        for arg in record.compiler_args() {
            if arg.ends_with(".lo") || arg.ends_with(".o") {
                let source = self.source(&record.path(arg))?;
                let list = if in_bag && target.soname.is_none() {
                    &mut target.helpers
                } else {
                    &mut target.sources
                };
                push_new(list, source);
            } else if arg.ends_with(".la") {
                let library = Record::read(&record.path(arg))?;
                if library.has("-rpath") {
                    let index = self.target(&record.path(arg))?;
                    let Target { needs, flags, .. } = &self.graph.targets[index];
                    [index].iter().chain(needs).for_each(|&need| push_new(&mut target.needs, need));
                    let inherited = flags.iter().filter(|flag| is_inherited(flag));
                    inherited.for_each(|flag| push_new(&mut target.flags, flag.clone()));
                } else {
                    self.add_inputs(&library, target, true)?;
                }
            } else if let Some(dir) = arg.strip_prefix("-L") {
                push_new(&mut target.flags, format!("-L{}", record.path(dir).display()));
            } else if let Some(script) = arg.strip_prefix("-Wl,--version-script") {
                let script = record.path(script.trim_start_matches(['=', ',']));
                target.flags.push(format!("-Wl,--version-script={}", script.display()));
            } else if is_inherited(arg) {
                push_new(&mut target.flags, arg.to_owned());
            } else if !in_bag {
                target.flags.push(arg.to_owned());
            }
        }
        Ok(())
    }
}

/// Whether Libtool hands this flag on to whatever links the library.
fn is_inherited(flag: &str) -> bool {
    flag.starts_with("-l") || flag.starts_with("-L") || flag == "-pthread"
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
