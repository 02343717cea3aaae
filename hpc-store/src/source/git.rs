//! Source from git. A pinned commit is kept as one pack of its objects and its submodules'. Git names
//! each object by its contents, so the commit verifies the pack, wherever that came from.

use crate::process::{capture, capture_with_input};
use crate::{Context, Result, bail, files};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn git() -> Command {
    let mut git = Command::new("git");
    // Under a git hook, these would aim our commands at the user's own repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git.env("GIT_TERMINAL_PROMPT", "0").args(["-c", "core.autocrlf=false"]);
    git
}

fn git_in(dir: &Path) -> Command {
    let mut git = git();
    git.current_dir(dir);
    git
}

pub fn is_local(url: &str) -> bool {
    url.starts_with("file://") || url.starts_with('/')
}

/// Checks out `revision` in `dir`, with those of `submodules` that it has, or else with all.
pub fn clone(url: &str, revision: &str, submodules: Option<&[String]>, dir: &Path) -> Result {
    capture(
        git().args(["clone", "--quiet", "--no-checkout", "--filter=blob:none", "--", url]).arg(dir),
    )?;
    capture(git_in(dir).args(["checkout", "--quiet", "--detach", revision]))?;
    let mut paths: Vec<String> = gitlinks(dir, "HEAD")?.into_iter().map(|(path, _)| path).collect();
    paths.retain(|path| submodules.is_none_or(|wanted| wanted.contains(path)));
    if paths.is_empty() {
        return Ok(());
    }
    let mut update = git_in(dir);
    if is_local(url) {
        update.args(["-c", "protocol.file.allow=always"]);
    }
    update.args(["submodule", "update", "--quiet", "--init", "--recursive", "--"]);
    capture(update.args(paths)).map(drop)
}

/// Writes the pack of a commit to `file`, working in the directory beside it.
pub fn download(url: &str, commit: &str, submodules: Option<&[String]>, file: &Path) -> Result {
    let dir = file.with_file_name("clone");
    clone(url, commit, submodules, &dir)?;
    let describe = "git rev-parse HEAD --absolute-git-dir";
    let listing =
        capture(git_in(&dir).args(["submodule", "--quiet", "foreach", "--recursive", describe]))?;
    let (commits, repositories): (Vec<&str>, Vec<&str>) =
        listing.lines().partition(|line| !line.starts_with('/'));
    let objects: Vec<PathBuf> =
        repositories.iter().map(|dir| Path::new(dir).join("objects")).collect();
    let in_all = || {
        let mut git = git_in(&dir);
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", files::search_path(&objects));
        git
    };
    let wanted =
        capture(in_all().args(["rev-list", "--objects", "--no-walk", commit]).args(commits))?;
    let name = capture_with_input(in_all().args(["pack-objects", "--quiet", "pinned"]), &wanted)?;
    files::rename(&dir.join(format!("pinned-{}.pack", name.trim())), file)
}

/// Makes `dir` a shallow repository at `commit`, with the files of the submodules in the pack.
pub fn unpack(
    pack: &Path,
    commit: &str,
    submodules: Option<&[String]>,
    dir: &Path,
) -> Result<PathBuf> {
    files::create_dir(dir)?;
    capture(git_in(dir).args(["init", "--quiet", "--template="]))?;
    let stream = File::open(pack).cannot("open", pack)?;
    capture(git_in(dir).args(["index-pack", "--stdin"]).stdin(stream))?;
    files::write(&dir.join(".git/shallow"), format!("{commit}\n"))?;
    // Checking out a tree that lacks a file is not an error in every git.
    capture(git_in(dir).args(["rev-list", "--objects", "--quiet", commit]))?;
    capture(git_in(dir).args(["checkout", "--quiet", "--detach", commit]))?;
    for (path, inner) in gitlinks(dir, commit)? {
        if submodules.is_none_or(|wanted| wanted.contains(&path)) {
            fill_submodule(dir, Path::new(&path), &inner)?;
        }
    }
    files::backdate_tree(dir).map(|()| dir.to_owned())
}

fn fill_submodule(top: &Path, path: &Path, commit: &str) -> Result {
    let index = top.join(".git/submodule-index");
    let mut git = git_in(top);
    git.env("GIT_INDEX_FILE", &index).arg("--work-tree").arg(path);
    if capture(git.args(["read-tree", "-u", "--reset", commit])).is_err() {
        bail!("it lacks the submodule {}", path.display());
    }
    files::remove(&index)?;
    let inside = gitlinks(top, commit)?;
    inside.iter().try_for_each(|(inner, commit)| fill_submodule(top, &path.join(inner), commit))
}

/// The path and commit of each submodule of a commit.
fn gitlinks(dir: &Path, commit: &str) -> Result<Vec<(String, String)>> {
    let listing = capture(git_in(dir).args(["ls-tree", "-r", "-z", commit]))?;
    let link = |entry: &str| {
        let (commit, path) = entry.strip_prefix("160000 commit ")?.split_once('\t')?;
        Some((path.to_owned(), commit.to_owned()))
    };
    Ok(listing.split('\0').filter_map(link).collect())
}
