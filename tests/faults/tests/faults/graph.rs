//! Which libraries get built, whichever of them a site's installs replace. The crates and their
//! features are the real ones, as Cargo resolves them; only the build script is a stand-in.

use crate::fixture::Fixture;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

#[derive(Default)]
struct Crate {
    /// The name in its pin, and so in its variables.
    library: String,
    features: Vec<String>,
    dependencies: BTreeSet<String>,
}

type Graph = BTreeMap<String, Crate>;

/// The graph of a package `app` with these dependencies.
fn resolve(fixture: &Fixture, dependencies: &str) -> Graph {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let dependencies = dependencies.replace("CHECKOUT", checkout.to_str().unwrap());
    let package = "[package]\nname = 'app'\nedition = '2024'\n[lib]\npath = 'x'\n[workspace]";
    fs::write(fixture.path("Cargo.toml"), format!("{package}\n[dependencies]\n{dependencies}"))
        .unwrap();
    fs::copy(checkout.join("Cargo.lock"), fixture.path("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--edges=normal", "--prefix=depth", "--no-dedupe", "--format= {f}|{p}"]);
    let tree =
        String::from_utf8(cargo.current_dir(fixture.path("")).output().unwrap().stdout).unwrap();

    let (mut graph, mut path) = (Graph::new(), Vec::<String>::new());
    for line in tree.lines() {
        let ((depth, features), package) =
            line.split_once('|').map(|(a, b)| (a.split_once(' ').unwrap(), b)).unwrap();
        let name = package.split(' ').next().unwrap().to_owned();
        let dir = package.split_once('(').map_or("", |(_, dir)| dir.trim_end_matches(')'));
        path.truncate(depth.parse().unwrap());
        if let Ok(pin) = fs::read_to_string(format!("{dir}/pin.toml")) {
            let library = pin.lines().find_map(|line| line.strip_prefix("name = ")).unwrap();
            graph
                .entry(path.last().unwrap().clone())
                .or_default()
                .dependencies
                .insert(name.clone());
            let entry = graph.entry(name.clone()).or_default();
            entry.library = library.trim_matches('"').to_owned();
            entry.features = features.split(',').map(str::to_owned).collect();
        }
        path.push(name);
    }
    graph
}

fn constant(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

/// Runs the script of `name` after those under it, as Cargo would, and notes its metadata.
fn run(
    fixture: &Fixture,
    graph: &Graph,
    replaced: &[&str],
    name: &str,
    done: &mut BTreeMap<String, String>,
) {
    let mut script = fixture.script_of(env!("CARGO_BIN_EXE_any-recipe"));
    for dependency in &graph[name].dependencies {
        if !done.contains_key(dependency) {
            run(fixture, graph, replaced, dependency, done);
        }
        let metadata =
            done[dependency].lines().filter_map(|it| it.strip_prefix("cargo::metadata="));
        for (key, value) in metadata.filter_map(|pair| pair.split_once('=')) {
            script = script.set(&constant(&format!("DEP_{dependency}_{key}")), value);
        }
    }
    if name == "app" {
        return;
    }
    let dir = fixture.path(name);
    fs::create_dir_all(&dir).unwrap();
    fs::write(
        dir.join("pin.toml"),
        format!("name = '{}'\nversion = '{name}'", graph[name].library),
    )
    .unwrap();
    script.0.envs(
        graph[name].features.iter().map(|it| (constant(&format!("CARGO_FEATURE_{it}")), "1")),
    );
    script.0.envs(
        replaced.iter().map(|it| (constant(&format!("{it}_SRC_PREFIX")), fixture.path("site"))),
    );
    let script =
        script.set("CARGO_MANIFEST_DIR", &dir).set("OUT_DIR", &dir).set("CARGO_PKG_NAME", name);
    done.insert(name.to_owned(), script.set("CC", fixture.path("bin/gcc")).succeeds().directives);
}

/// The crates that can be reached from `name` without passing a replaced one.
fn needed(graph: &Graph, replaced: &[&str], name: &str) -> BTreeSet<String> {
    let built =
        graph[name].dependencies.iter().filter(|it| !replaced.contains(&&*graph[*it].library));
    built.flat_map(|it| needed(graph, replaced, it).into_iter().chain([it.clone()])).collect()
}

/// Tries every combination of `libraries`. The rest are replaced at random.
fn check(dependencies: &str, libraries: &[&str]) {
    let (fixture, mut random) = (Fixture::new(), fastrand::Rng::with_seed(11));
    let graph = resolve(&fixture, dependencies);
    assert!(libraries.iter().all(|name| graph.values().any(|it| it.library == *name)));
    fixture.program("gcc", "exec cat");
    fixture.sh("mkdir -p site/include site/lib");
    for chosen in 0..1 << libraries.len() {
        let is_replaced = |library: &&str| match libraries.iter().position(|it| it == library) {
            Some(bit) => chosen >> bit & 1 == 1,
            None => chosen > 0 && !library.is_empty() && random.u8(..6) == 0,
        };
        let replaced: Vec<&str> =
            graph.values().map(|it| &*it.library).filter(is_replaced).collect();
        _ = fs::remove_dir_all(fixture.path("cache"));
        run(&fixture, &graph, &replaced, "app", &mut BTreeMap::new());
        let entries = fixture.list("cache/store");
        let is_built = |(name, it): &(&String, &Crate)| {
            let start = format!("{}-{name}-", it.library);
            entries
                .iter()
                .any(|entry| entry.file_name().unwrap().to_str().unwrap().starts_with(&start))
        };
        let built: BTreeSet<String> =
            graph.iter().filter(is_built).map(|(name, _)| name.clone()).collect();
        assert_eq!(built, needed(&graph, &replaced, "app"), "with {replaced:?} replaced");
    }
}

#[test]
fn mpi_with_every_feature() {
    let features = "features = ['ofi', 'oshmem', 'gdrcopy', 'xpmem', 'knem']";
    let mpi = format!("openmpi-src = {{ path = 'CHECKOUT/openmpi-src', {features} }}");
    check(&mpi, &["openmpi", "ucx", "libfabric", "rdma-core"]);
}

#[test]
fn mpi_beside_libraries_that_the_program_names() {
    let dependencies = "openmpi-src = { path = 'CHECKOUT/openmpi-src' }
        pmix-src = { path = 'CHECKOUT/deps/pmix-src' }
        ucx-src = { path = 'CHECKOUT/ucx-src', default-features = false, features = ['standalone'] }";
    check(dependencies, &["openmpi", "ucx", "pmix", "hwloc"]);
}

#[test]
fn a_library_without_its_default_features() {
    let ucx =
        "ucx-src = { path = 'CHECKOUT/ucx-src', default-features = false, features = ['xpmem'] }";
    check(ucx, &["ucx", "xpmem"]);
}

#[test]
fn nccl_and_marian_beside_mpi() {
    let dependencies = "nccl-src = { path = 'CHECKOUT/nccl-src', features = ['ofi', 'gdrcopy'] }
        marian-src = { path = 'CHECKOUT/marian-src' }
        openmpi-src = { path = 'CHECKOUT/openmpi-src', default-features = false }";
    check(
        &format!(
            "{dependencies}\ncuda-toolkit-src = {{ path = 'CHECKOUT/deps/cuda-toolkit-src' }}"
        ),
        &["openmpi", "nccl", "libfabric", "marian"],
    );
}

#[test]
fn a_program_that_links_what_was_never_built_is_told_what_to_do() {
    let fixture = Fixture::new();
    let script =
        || fixture.script().set("CARGO_FEATURE_ON_DEMAND", "1").set("BIG_SRC_PREFIX", "/site");
    let built = script().succeeds();
    assert_eq!(fixture.starts(), 0);
    let output = built.link(&fixture).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && errors.contains("its feature `standalone`"), "{errors}");

    // As a recipe above it does, once it needs the library.
    assert!(script().0.arg("--hpc-src-demanded").output().unwrap().status.success());
    assert!(fixture.list("out/never-built").is_empty());
    assert_eq!(built.link_and_run(&fixture), "answer 42");
}
