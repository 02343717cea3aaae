//! Tools for upkeep. They go in `target/tools`, never on the machine, so that no build comes to
//! depend on them.

use anyhow::Result;
use std::path::PathBuf;
use xshell::{Shell, cmd};

/// A directory under `target/tools`, filled once by `fill`.
fn tool_dir(sh: &Shell, name: &str, fill: impl FnOnce(&PathBuf) -> Result<()>) -> Result<PathBuf> {
    let dir = sh.create_dir(crate::checkout().join("target/tools"))?.join(name);
    // Tests ask for the same tools at once.
    let lock = std::fs::File::create(format!("{}.lock", dir.display()))?;
    lock.lock()?;
    if !dir.join(".complete").exists() {
        sh.remove_path(&dir)?;
        fill(&sh.create_dir(&dir)?)?;
        sh.write_file(dir.join(".complete"), "")?;
    }
    Ok(dir)
}

/// A directory for `PYTHONPATH` that holds these PyPI packages.
pub fn from_pypi(sh: &Shell, requirements: &[&str]) -> Result<PathBuf> {
    tool_dir(sh, &requirements.join("+").replace("==", "-"), |dir| {
        Ok(cmd!(
            sh,
            "python3 -m pip install --quiet --no-warn-conflicts --target {dir} {requirements...}"
        )
        .run()?)
    })
}

/// An environment that holds this package of conda-forge's. Needs `micromamba`.
pub fn from_conda(sh: &Shell, package: &str) -> Result<PathBuf> {
    let dir = tool_dir(sh, &package.replace('=', "-"), |dir| {
        let create = cmd!(sh, "micromamba create --quiet --yes --channel conda-forge {package}");
        Ok(create.arg("--prefix").arg(dir.join("env")).run()?)
    });
    Ok(dir?.join("env"))
}

/// A directory that holds the files of these Debian packages, without their dependencies. Needs no root.
pub fn from_debian(sh: &Shell, packages: &[&str]) -> Result<PathBuf> {
    unpack_debian(sh, &packages.join("+"), &[&["download"], packages].concat())
}

/// As [`from_debian`], with the dependencies that this machine lacks.
pub fn with_dependencies(sh: &Shell, packages: &[&str]) -> Result<PathBuf> {
    let install = ["install", "--download-only", "--reinstall", "--no-install-recommends", "--yes"];
    unpack_debian(sh, &format!("{}+all", packages.join("+")), &[&install, packages].concat())
}

fn unpack_debian(sh: &Shell, name: &str, download: &[&str]) -> Result<PathBuf> {
    tool_dir(sh, name, |dir| {
        let state = sh.create_temp_dir()?;
        let _inside = sh.push_dir(state.path());
        sh.create_dir("lists/partial")?;
        let state = state.path().display();
        let private = &[
            format!("-oDir::State::Lists={state}/lists"),
            format!("-oDir::Cache={state}"),
            format!("-oDir::Cache::Archives={state}"),
            "-oDebug::NoLocking=1".to_owned(),
        ];
        // Sources that are not Debian's may be out of reach; the download shows whether that matters.
        cmd!(sh, "apt-get -qq {private...} update").ignore_status().ignore_stderr().run()?;
        cmd!(sh, "apt-get -qq {private...} {download...}").ignore_stderr().run()?;
        for package in
            sh.read_dir(".")?.iter().filter(|path| path.extension().is_some_and(|end| end == "deb"))
        {
            cmd!(sh, "dpkg-deb --extract {package} {dir}").quiet().run()?;
        }
        // Some packages still put files in these, which on the machine are links into /usr.
        for old in
            ["bin", "sbin", "lib"].map(|name| dir.join(name)).iter().filter(|old| old.exists())
        {
            cmd!(sh, "cp -alf {old} {dir}/usr").quiet().run()?;
            sh.remove_path(old)?;
        }
        Ok(())
    })
}

/// `PATH` with these directories in front.
pub fn path_with(dirs: impl IntoIterator<Item = PathBuf>) -> Result<std::ffi::OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(dirs.into_iter().chain(std::env::split_paths(&path)))?)
}
