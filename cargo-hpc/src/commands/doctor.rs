//! `cargo hpc doctor`: what this host has and lacks. It builds nothing and needs no project.

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use hpc_host::gpu;
use std::path::{Path, PathBuf};
use std::process::Command;

const TOOLS: [&str; 5] = ["make", "perl", "pkg-config", "xz", "bzip2"];
const MODULES: [&str; 7] =
    ["ib_uverbs", "rdma_ucm", "nvidia", "nvidia_peermem", "gdrdrv", "xpmem", "knem"];

/// Open MPI maps 16 MiB for each local rank, and UCX and NCCL more.
const ENOUGH_SHARED_MEMORY: u64 = 1 << 30;

#[derive(Debug, PartialEq, Clone, Copy)]
enum Verdict {
    Has,
    /// Only some jobs need it.
    Lacks,
    Warning,
    /// No build can succeed.
    Error,
}
use Verdict::*;

type Finding = (Verdict, String);

pub fn run() -> Result<()> {
    let host = Host { root: "/".into() };
    let findings = [
        ("compiler", compiler()),
        ("tools", tools()),
        ("RDMA devices", host.rdma()),
        ("GPU", gpus()),
        ("kernel modules", host.modules()),
        ("Slurm", slurm(printed("srun", &["--mpi=list"]).as_deref())),
        ("locked memory", host.locked_memory()),
        ("/dev/shm", shared_memory()),
    ];
    for (topic, (verdict, text)) in &findings {
        println!("{:<8}{topic:<16}{text}", format!("{verdict:?}").to_lowercase());
    }
    println!("\nWith the default features, a job would use");
    println!("  on one host:    {}", host.local_transport());
    println!("  between hosts:  {}", host.network_transport());
    for (name, value) in std::env::vars_os() {
        if ["OMPI_MCA_", "UCX_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            println!("  unless changed by {}={}", name.display(), value.display());
        }
    }
    ensure!(findings.iter().all(|(_, (verdict, _))| *verdict != Error), "this host cannot build");
    Ok(())
}

/// All that a program prints, if it succeeds.
fn printed(program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).env("LC_ALL", "C").output().ok()?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    output.status.success().then_some(text)
}

fn compiler() -> Finding {
    match hpc_build::Toolchain::detect(false).and_then(|toolchain| toolchain.cxx()) {
        Ok(cxx) => {
            let banner = printed(&cxx, &["--version"]).unwrap_or_default();
            (Has, format!("{}: {}", cxx.display(), banner.lines().next().unwrap_or_default()))
        }
        Err(error) => (Error, error.to_string()),
    }
}

fn tools() -> Finding {
    let missing: Vec<&str> =
        TOOLS.into_iter().filter(|tool| hpc_store::settings::programs(tool).is_empty()).collect();
    match missing[..] {
        [] => (Has, TOOLS.join(", ")),
        _ => (Error, format!("install {}", missing.join(", "))),
    }
}

fn gpus() -> Finding {
    let gpus = gpu::listed();
    let names: Vec<&str> = gpus.iter().map(|gpu| gpu.name.as_str()).collect();
    match gpus.first() {
        Some(first) => (Has, format!("{}; driver {}", names.join(", "), first.driver)),
        None => (Lacks, "no NVIDIA GPU with a working driver".into()),
    }
}

fn slurm(plugins: Option<&str>) -> Finding {
    match plugins {
        None => (Lacks, "no working srun".into()),
        Some(list) if list.contains("pmix") => {
            (Has, "with its PMIx plugin: use srun --mpi=pmix".into())
        }
        Some(_) => {
            (Warning, "no PMIx plugin: in an allocation, use `cargo hpc run`, not srun".into())
        }
    }
}

fn shared_memory() -> Finding {
    let listing = printed("df", &["--output=avail", "-B1", "/dev/shm"]).unwrap_or_default();
    match listing.split_whitespace().last().and_then(|bytes| bytes.parse().ok()) {
        Some(free) if free >= ENOUGH_SHARED_MEMORY => (Has, format!("{} free", ByteSize(free))),
        free => {
            let free = ByteSize(free.unwrap_or(0));
            (
                Warning,
                format!(
                    "{free} free; with under 16 MiB a rank, Open MPI uses TMPDIR, and NCCL may fail. Docker's setting is --shm-size"
                ),
            )
        }
    }
}

/// The kernel's view of a host, below `root`.
struct Host {
    root: PathBuf,
}

struct Port {
    device: String,
    description: String,
    is_active: bool,
}

impl Host {
    fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap_or_default().trim().to_owned()
    }

    fn names_in(&self, dir: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.root.join(dir)).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.map(|entry| entry.file_name().display().to_string()).collect();
        names.sort();
        names
    }

    fn ports(&self) -> Vec<Port> {
        let mut ports = Vec::new();
        for device in self.names_in("sys/class/infiniband") {
            let dir = format!("sys/class/infiniband/{device}/ports");
            for number in self.names_in(&dir) {
                let [state, layer, rate] = ["state", "link_layer", "rate"]
                    .map(|file| self.read(format!("{dir}/{number}/{file}")));
                let state = state.rsplit(' ').next().unwrap_or_default();
                ports.push(Port {
                    description: format!("{device}:{number} {state}, {layer}, {rate}"),
                    is_active: state == "ACTIVE",
                    device: device.clone(),
                });
            }
        }
        ports
    }

    fn can_open_devices(&self) -> bool {
        self.names_in("dev/infiniband").iter().any(|name| name.starts_with("uverbs"))
    }

    /// The devices that a job could send through.
    fn usable_devices(&self) -> Vec<String> {
        let usable =
            self.ports().into_iter().filter(|port| port.is_active && self.can_open_devices());
        usable.map(|port| port.device).collect()
    }

    fn rdma(&self) -> Finding {
        let ports: Vec<String> = self.ports().into_iter().map(|port| port.description).collect();
        let ports = ports.join("; ");
        if ports.is_empty() {
            (Lacks, "none".into())
        } else if !self.can_open_devices() {
            (
                Warning,
                format!(
                    "{ports}; but no /dev/infiniband/uverbs*: load ib_uverbs, or pass the devices into the container"
                ),
            )
        } else {
            (if self.usable_devices().is_empty() { Warning } else { Has }, ports)
        }
    }

    fn modules(&self) -> Finding {
        let (loaded, absent): (Vec<&str>, Vec<&str>) =
            MODULES.iter().partition(|name| self.root.join("sys/module").join(name).exists());
        match loaded[..] {
            [] => (Lacks, format!("none of {}", absent.join(", "))),
            _ => (Has, format!("{}; not loaded: {}", loaded.join(", "), absent.join(", "))),
        }
    }

    fn locked_memory(&self) -> Finding {
        let limits = self.read("proc/self/limits");
        let row = limits.lines().find_map(|line| line.strip_prefix("Max locked memory"));
        match row.and_then(|row| row.split_whitespace().next()?.parse().ok()).map(ByteSize) {
            None => (Has, "unlimited".into()),
            Some(limit) if self.ports().is_empty() => {
                (Has, format!("{limit}; only RDMA needs more"))
            }
            Some(limit) => (Warning, format!("{limit}; RDMA needs `ulimit -l unlimited`")),
        }
    }

    /// Open MPI picks UCX by itself only for Mellanox devices, and then for local ranks too.
    fn picks_ucx(&self) -> bool {
        self.usable_devices().iter().any(|device| device.starts_with("mlx"))
    }

    fn local_transport(&self) -> String {
        let layer = if self.picks_ucx() { "UCX" } else { "Open MPI" };
        // Ranks allow each other to attach, which Yama honours at levels 0 and 1.
        let copies = match self.read("proc/sys/kernel/yama/ptrace_scope").as_str() {
            "2" | "3" => "two copies, as kernel.yama.ptrace_scope forbids CMA",
            _ => "CMA for large messages where ptrace is allowed",
        };
        format!("{layer}'s shared memory, with {copies}")
    }

    fn network_transport(&self) -> String {
        let devices = self.usable_devices().join(", ");
        if self.picks_ucx() {
            format!("UCX over verbs, on {devices}")
        } else if devices.is_empty() {
            "TCP".into()
        } else {
            format!(
                "TCP. For UCX over verbs on {devices}, set OMPI_MCA_pml=ucx, \
                 OMPI_MCA_pml_ucx_tls=any and OMPI_MCA_pml_ucx_devices=any"
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transport_follows_the_devices() {
        for (device, state, has_node, verdict, transport) in [
            ("mlx5_0", "4: ACTIVE", true, Has, "UCX over verbs, on mlx5_0"),
            ("mlx5_0", "1: DOWN", true, Warning, "TCP"),
            ("mlx5_0", "4: ACTIVE", false, Warning, "TCP"),
            ("irdma0", "4: ACTIVE", true, Has, "TCP. For UCX over verbs on irdma0"),
        ] {
            let (sh, root) = (xshell::Shell::new().unwrap(), tempfile::tempdir().unwrap());
            sh.change_dir(root.path());
            let host = Host { root: root.path().into() };
            sh.write_file("proc/self/limits", "Max locked memory  8388608  8388608  bytes\n")
                .unwrap();
            assert_eq!((host.rdma().0, host.locked_memory().0), (Lacks, Has));
            sh.write_file(format!("sys/class/infiniband/{device}/ports/1/state"), state).unwrap();
            if has_node {
                sh.write_file("dev/infiniband/uverbs0", "").unwrap();
            }
            assert_eq!((host.rdma().0, host.locked_memory().0), (verdict, Warning));
            assert!(
                host.network_transport().starts_with(transport),
                "{}",
                host.network_transport()
            );
        }
    }
}
