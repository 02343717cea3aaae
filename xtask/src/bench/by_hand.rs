//! The reference: the stack built as cluster guides do it, with each library's defaults and every core.

use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::time::Instant;
use xshell::{Shell, cmd};
use xtask::tools;

/// The crate that pins each library, and its configure command. `@` stands for the prefix.
const LIBRARIES: [(&str, &str); 5] = [
    ("deps/libnl-src", "../configure --prefix=@ --enable-shared --disable-static --disable-cli --with-pic"),
    (
        "rdma-core-src",
        "cmake .. -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=@ -DCMAKE_INSTALL_LIBDIR=lib
         -DCMAKE_EXE_LINKER_FLAGS=-L@/lib -DCMAKE_SHARED_LINKER_FLAGS=-L@/lib -DNO_MAN_PAGES=1 -DNO_PYVERBS=1",
    ),
    ("deps/libevent-src", "../configure --prefix=@ --disable-samples --enable-shared --with-pic"),
    (
        "ucx-src",
        "../configure --prefix=@ CPPFLAGS=-I@/include LDFLAGS=-L@/lib --with-pic --enable-optimizations
         --disable-logging --disable-assertions --disable-params-check --enable-cma --enable-mt
         --enable-devel-headers --with-verbs=@ --with-rdmacm=@ --without-rocm --without-java --without-go",
    ),
    (
        "deps/libmpi-src",
        "../configure --prefix=@ LDFLAGS=-L@/lib --with-pic --enable-shared --disable-static --enable-ipv6
         --enable-oshmem --disable-mpi-fortran --disable-sphinx --with-cma --with-libevent=@ --with-ucx=@
         --with-pmix=internal --with-hwloc=internal --with-prrte=internal",
    ),
];

pub fn prefix(sh: &Shell) -> PathBuf {
    sh.current_dir().join("by-hand/prefix")
}

/// Builds into [`prefix`] and returns the seconds taken. Downloads are not counted.
pub fn build(sh: &Shell) -> Result<f64> {
    let (sh, prefix) = (&sh.clone(), prefix(sh));
    let cmake = tools::from_pypi(sh, &["cmake==3.31.6"])?.join("cmake/data/bin");
    let parsers = tools::from_debian(sh, &["flex", "bison", "m4"])?.join("usr");
    sh.set_var("PATH", tools::path_with([cmake, parsers.join("bin")])?);
    sh.set_var("M4", parsers.join("bin/m4"));
    sh.set_var("BISON_PKGDATADIR", parsers.join("share/bison"));
    sh.set_var("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
    sh.set_var("LD_LIBRARY_PATH", prefix.join("lib"));

    let jobs = format!("-j{}", std::thread::available_parallelism()?);
    let mut total = 0.0;
    for (crate_dir, configure) in LIBRARIES {
        let (archive, name) =
            (super::archive_of(crate_dir)?, crate_dir.trim_start_matches("deps/"));
        let tree = sh.current_dir().join("by-hand").join(name);
        let _inside = sh.push_dir(sh.create_dir(tree.join("_build"))?);
        let configure =
            configure.split_whitespace().map(|word| word.replace('@', &prefix.to_string_lossy()));
        let renamed = "test ! -d ../debian.upstream || ln -s debian.upstream ../debian";
        let steps = [
            ("unpack", cmd!(sh, "tar -xf {archive} -C .. --strip-components=1")),
            ("prepare", cmd!(sh, "sh -c {renamed}")),
            ("configure", cmd!(sh, "env {configure...}")),
            ("make", cmd!(sh, "make {jobs}")),
            ("install", cmd!(sh, "make install")),
        ];
        print!("by hand, {name}:");
        for (name, step) in steps {
            let start = Instant::now();
            let output = step.quiet().ignore_status().output()?;
            let seconds = start.elapsed().as_secs_f64();
            ensure!(
                output.status.success(),
                "{name} failed:\n{}",
                String::from_utf8_lossy(&output.stderr)
            );
            print!(" {name} {seconds:.0}");
            total += seconds;
        }
        println!();
        sh.remove_path(tree)?;
    }
    Ok(total)
}
