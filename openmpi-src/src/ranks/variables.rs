//! The variables that launchers and batch systems leave in the environment.

use hpc_host::launch::ALLOCATION;
use std::env;
use std::net::{SocketAddr, TcpListener};
use std::process::Command;

/// How the names start of those that give a process its place in a job. Settings are not here.
const PLACE: &[&str] = &[
    "PMIX_RANK",
    "PMIX_NAMESPACE",
    "PMIX_ID",
    "PMIX_HOSTNAME",
    "PMIX_SERVER_",
    "PMIX_SYSTEM_TMPDIR",
    "PMIX_SECURITY_MODE",
    "PMIX_BFROP_",
    "PMIX_GDS_",
    "PMIX_DSTORE_",
    "PMIX_PTL_",
    "PMIX_LAUNCHER_",
    "PMIX_KEEPALIVE_PIPE",
    "PMIX_PARAM_FILE_PASSED",
    "PMIX_VERSION",
    "PRTE_LAUNCHED",
    "OMPI_COMM_WORLD_",
    "OMPI_WORLD_",
    "OMPI_UNIVERSE_SIZE",
    "OMPI_NUM_APP_CTX",
    "OMPI_APP_CTX_",
    "OMPI_FIRST_RANKS",
    "OMPI_FILE_LOCATION",
    "OMPI_COMMAND",
    "OMPI_ARGV",
    "OMPI_PARENT_PORT",
    "OMPI_MCA_num_procs",
    "OMPI_MCA_initial_wdir",
    "OPAL_USER_PARAMS_GIVEN",
];

/// Keeps a launcher from learning of the job or the allocation that this process is in.
pub fn hide_outer_job(launcher: &mut Command) {
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if ALLOCATION.contains(&&*name) || PLACE.iter().any(|start| name.starts_with(start)) {
            launcher.env_remove(name);
        }
    }
}

/// False if the variables are partial, or were left by a job that has ended.
pub fn name_a_live_launcher() -> bool {
    let is_server = |name: &str| name.starts_with("PMIX_SERVER_URI");
    let mut servers = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_server));
    ["PMIX_RANK", "PMIX_NAMESPACE"].iter().all(|name| env::var_os(name).is_some())
        && servers.any(|(_, uri)| !has_ended(&uri.to_string_lossy()))
}

/// A server's port is free only when it has gone. A connection would make it complain.
fn has_ended(uri: &str) -> bool {
    let address = uri.rsplit_once("://").and_then(|(_, end)| end.parse::<SocketAddr>().ok());
    address.is_some_and(|address| TcpListener::bind(address).is_ok())
}
