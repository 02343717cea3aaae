//! The environment that builds run in.

use std::ffi::OsStr;
use std::process::Command;

/// All that a build inherits. Compilers from environment modules need `LD_LIBRARY_PATH` to start.
const INHERITED: [&str; 4] = ["PATH", "HOME", "LD_LIBRARY_PATH", "PYENV_VERSION"];

/// A command that sees none of the search paths and options that other installs leave behind.
pub fn clean_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("LC_ALL", "C");
    command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}
