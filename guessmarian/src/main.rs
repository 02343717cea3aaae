//! `guessmarian`, `guessmarian-decoder` and the rest: each becomes the program that its name ends in.

use guessmarian::{BUILDS, Build, NO_GPU, Node};
use std::convert::Infallible;
use std::io::{Write, stderr};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::{env, fs};

fn main() -> ExitCode {
    let Err(message) = launch();
    say(&message);
    // As a shell ends when it cannot run a program.
    ExitCode::from(127)
}

fn say(message: &str) {
    _ = stderr().write_all(format!("guessmarian: {message}\n").as_bytes());
}

fn launch() -> Result<Infallible, String> {
    // Not the name that we were called by, which may be that of a user's link.
    let own_path = env::current_exe().map_err(|error| format!("cannot find myself: {error}"))?;
    let name = own_path.file_name().unwrap_or_default().to_string_lossy();
    let dir = own_path.with_file_name(BUILDS);
    let entries = fs::read_dir(&dir).map_err(|error| format!("{}: {error}", dir.display()))?;
    let builds: Vec<Build> =
        entries.filter_map(|entry| Build::named(entry.ok()?.file_name().to_str()?)).collect();

    let node = Node::this();
    let build = node.choose(builds.iter().copied()).ok_or_else(|| nothing_fits(&node, &builds))?;
    let program = dir.join(build.to_string()).join("bin").join(name.trim_start_matches("guess"));
    let mut marian = Command::new(&program);
    if !node.uses_gpu(build) {
        let why = if node.gpus.is_empty() {
            "no usable GPU"
        } else {
            "no build suits this GPU and driver"
        };
        say(&format!("{why}; running on the CPU with {build}"));
        marian.env(NO_GPU, "1");
    }
    let error = marian.args(env::args_os().skip(1)).exec();
    Err(format!("cannot run {}: {error}", program.display()))
}

fn nothing_fits(node: &Node, builds: &[Build]) -> String {
    let cpu = node.level.map_or("less than sse4.2".to_owned(), |level| level.to_string());
    let gpu = match node.gpus[..] {
        [] => "no usable GPU".to_owned(),
        _ => format!("NVIDIA's driver {}", node.driver),
    };
    let mut names: Vec<String> = builds.iter().map(Build::to_string).collect();
    names.sort();
    format!(
        "this node has {cpu} and {gpu}, and can run none of [{}]. Run `cargo xtask marian` here to \
         add a build.",
        names.join(", ")
    )
}
