//! What the smoke tests share.

pub mod project;

use openmpi_src::ffi::*;
use std::ffi::c_int;
use std::process::Command;
use std::ptr::null_mut;

/// Makes Open MPI use shared memory and nothing else.
pub const SHARED_MEMORY: &[(&str, &str)] = &[("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,sm")];

/// Makes Open MPI use TCP over loopback and nothing else.
pub const TCP: &[(&str, &str)] =
    &[("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,tcp"), ("OMPI_MCA_btl_tcp_if_include", "lo")];

/// Makes Open MPI use its UCX layer, which by itself it picks only on RDMA hardware.
pub const UCX: &[(&str, &str)] = &[
    ("OMPI_MCA_pml", "ucx"),
    ("OMPI_MCA_osc", "ucx"),
    ("OMPI_MCA_pml_ucx_tls", "any"),
    ("OMPI_MCA_pml_ucx_devices", "any"),
    ("UCX_NET_DEVICES", "lo"),
];

/// Makes Open MPI use libfabric's TCP provider.
pub const OVER_LIBFABRIC: &[(&str, &str)] = &[
    ("OMPI_MCA_pml", "cm"),
    ("OMPI_MCA_mtl", "ofi"),
    // Open MPI asks for an address that reaches other hosts, and only RxM offers loopback as one.
    ("OMPI_MCA_opal_common_ofi_provider_include", "tcp;ofi_rxm"),
    ("FI_TCP_IFACE", "lo"),
];

/// One rank's place in the job.
#[derive(Clone, Copy)]
pub struct World {
    /// This rank.
    pub rank: c_int,
    /// How many there are.
    pub size: c_int,
}

impl World {
    /// The neighbours of this rank in a ring: the previous and the next.
    pub fn neighbours(self) -> (c_int, c_int) {
        ((self.rank + self.size - 1) % self.size, (self.rank + 1) % self.size)
    }
}

/// Runs `body` on `ranks` ranks, between `MPI_Init_thread` and `MPI_Finalize`, with these variables set.
pub fn with_mpi(ranks: usize, settings: &[(&str, &str)], body: impl FnOnce(World)) {
    openmpi_src::run_on_ranks(ranks, || unsafe {
        settings.iter().for_each(|(name, value)| std::env::set_var(name, value));
        let (mut world, mut level) = (World { rank: 0, size: 0 }, 0);
        MPI_Init_thread(null_mut(), null_mut(), MPI_THREAD_MULTIPLE as c_int, &mut level);
        assert_eq!(level, MPI_THREAD_MULTIPLE as c_int);
        MPI_Comm_rank(MPI_COMM_WORLD, &mut world.rank);
        MPI_Comm_size(MPI_COMM_WORLD, &mut world.size);
        assert_eq!(world.size as usize, ranks);
        body(world);
        MPI_Finalize();
    });
}

/// Bytes that differ with `seed` and have no short period, so that a misplaced block shows.
pub fn pattern(seed: c_int, length: usize) -> Vec<u8> {
    let mut block: Vec<u8> =
        (0..length.min(65_521)).map(|at| (at * 31 + at / 251 + seed as usize * 7) as u8).collect();
    block = block.repeat(length.div_ceil(block.len().max(1)));
    block.truncate(length);
    block
}

/// Runs a command that must succeed, and returns all that it printed.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(succeeded, "{command:?} failed:\n{text}");
    text
}

/// Runs a command that must fail, and returns all that it printed.
#[track_caller]
pub fn fails(command: &mut Command) -> String {
    let (succeeded, text) = outcome(command);
    assert!(!succeeded, "{command:?} succeeded:\n{text}");
    text
}

#[track_caller]
fn outcome(command: &mut Command) -> (bool, String) {
    let output =
        command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

/// Asserts that `text` has each of `parts`.
#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

/// The names of the shared libraries that an executable asks for.
pub fn needed_libraries(program: &std::path::Path) -> Vec<String> {
    let dynamic = succeeds(Command::new("readelf").arg("-d").arg(program));
    let needed = dynamic.lines().filter(|line| line.contains("(NEEDED)"));
    needed.filter_map(|line| line.split(['[', ']']).nth(1)).map(str::to_owned).collect()
}

/// Asserts that an executable needs nothing beyond glibc and libgcc.
#[track_caller]
pub fn assert_self_contained(program: &std::path::Path) {
    // Before version 2.34, glibc is several libraries.
    let system =
        ["libc.", "libm.", "libgcc_s.", "ld-linux", "libdl.", "libpthread.", "librt.", "libutil."];
    for library in needed_libraries(program) {
        assert!(
            system.iter().any(|name| library.starts_with(name)),
            "{} needs {library}",
            program.display()
        );
    }
}
