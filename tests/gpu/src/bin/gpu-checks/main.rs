//! Checks on real GPUs: `gpu-checks [nccl | missing-kernel | mpi]`.
//!
//! It needs a driver to start, and nothing else: copy it to a GPU machine and run it. Without the
//! store there is no `mpirun`, so it then starts its own two ranks and hands them NCCL's id.

mod device;

use device::Buffer;
use nccl_src::ffi::*;
use openmpi_src::ffi as mpi;
use std::ffi::c_int;
use std::process::Command;
use std::ptr::null_mut;

const RANKS: c_int = 2;
const COUNT: usize = 1 << 20;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => on_ranks("nccl"),
        [check] => on_ranks(check),
        [check, rank, id] => run(check, rank.parse().unwrap(), decode(id)),
        _ => panic!("usage: gpu-checks [nccl | missing-kernel | mpi]"),
    }
}

fn on_ranks(check: &str) {
    // All ranks are on this machine.
    unsafe { std::env::set_var("NCCL_SOCKET_IFNAME", "lo") };
    if openmpi_src::prefix().exists() || std::env::var_os("PMIX_RANK").is_some() {
        return openmpi_src::run_on_ranks(RANKS as usize, || unsafe {
            let mut rank = 0;
            mpi::MPI_Init(null_mut(), null_mut());
            mpi::MPI_Comm_rank(mpi::MPI_COMM_WORLD, &mut rank);
            prepare(rank);
            let mut id = if rank == 0 { unique_id() } else { std::mem::zeroed() };
            mpi::MPI_Bcast(
                (&raw mut id).cast(),
                size_of_val(&id) as c_int,
                mpi::MPI_BYTE,
                0,
                mpi::MPI_COMM_WORLD,
            );
            if check == "mpi" {
                mpi_moves_device_memory(rank)
            } else {
                check_nccl(check, rank, id)
            }
            mpi::MPI_Finalize();
        });
    }
    assert_ne!(check, "mpi", "this check needs an mpirun");
    let (program, id) = (std::env::current_exe().unwrap(), encode(unique_id()));
    let start =
        |rank: c_int| Command::new(&program).args([check, &rank.to_string(), &id]).spawn().unwrap();
    let ranks: Vec<_> = (0..RANKS).map(start).collect();
    let succeeded: Vec<bool> =
        ranks.into_iter().map(|mut rank| rank.wait().unwrap().success()).collect();
    assert!(!succeeded.contains(&false), "a rank failed");
}

fn run(check: &str, rank: c_int, id: ncclUniqueId) {
    prepare(rank);
    check_nccl(check, rank, id);
}

fn prepare(rank: c_int) {
    // A failed peer must not leave this rank waiting for ever.
    std::thread::spawn(|| {
        std::thread::sleep(std::time::Duration::from_secs(120));
        eprintln!("no result after two minutes");
        std::process::abort();
    });
    // NCCL refuses two ranks on one GPU, unless they seem to be on different hosts.
    if device::count() < RANKS {
        unsafe { std::env::set_var("NCCL_HOSTID", format!("host-{rank}")) };
    }
    device::select(rank % device::count());
}

#[track_caller]
fn ok(result: ncclResult_t) {
    assert_eq!(result, ncclSuccess, "{}", nccl_src::explain(result));
}

fn unique_id() -> ncclUniqueId {
    let mut id = unsafe { std::mem::zeroed() };
    ok(unsafe { ncclGetUniqueId(&mut id) });
    id
}

fn encode(id: ncclUniqueId) -> String {
    id.internal.map(|byte| byte.to_string()).join(",")
}

fn decode(text: &str) -> ncclUniqueId {
    let bytes: Vec<_> = text.split(',').map(|byte| byte.parse().unwrap()).collect();
    ncclUniqueId { internal: bytes.try_into().unwrap() }
}

/// Small whole numbers, whose sums are exact in any order.
fn values(rank: c_int) -> Vec<f32> {
    (0..COUNT).map(|at| (at % 1009) as f32 * (rank + 1) as f32).collect()
}

fn check_nccl(check: &str, rank: c_int, id: ncclUniqueId) {
    let (mut comm, stream, peer) = (null_mut(), null_mut(), 1 - rank);
    let (mine, result) = (Buffer::from(&values(rank)), Buffer::from(&vec![0.0; COUNT]));
    let (from, to) = (mine.pointer(), result.pointer());
    unsafe {
        ok(ncclCommInitRank(&mut comm, RANKS, id, rank));
        if check == "missing-kernel" {
            let refused = ncclAllReduce(from, to, COUNT, ncclFloat, ncclProd, comm, stream);
            assert!(
                nccl_src::explain(refused).contains("NCCL_SRC_KERNELS"),
                "{}",
                nccl_src::explain(refused)
            );
            return ok(ncclCommAbort(comm));
        }
        assert_eq!(check, "nccl", "no such check");
        ok(ncclAllReduce(from, to, COUNT, ncclFloat, ncclSum, comm, stream));
        assert!(result.read() == values(2), "all-reduce");
        ok(ncclBroadcast(from, to, COUNT, ncclFloat, 1, comm, stream));
        assert!(result.read() == values(1), "broadcast");
        ok(ncclGroupStart());
        ok(ncclSend(from, COUNT, ncclFloat, peer, comm, stream));
        ok(ncclRecv(to, COUNT, ncclFloat, peer, comm, stream));
        ok(ncclGroupEnd());
        assert!(result.read() == values(peer), "send and receive");
        ok(ncclCommDestroy(comm));
    }
    println!("rank {rank}: all-reduce, broadcast, send and receive are right");
}

fn mpi_moves_device_memory(rank: c_int) {
    let (mine, theirs, peer) =
        (Buffer::from(&values(rank)), Buffer::from(&vec![0.0; COUNT]), 1 - rank);
    let (count, float, world) = (COUNT as c_int, mpi::MPI_FLOAT, mpi::MPI_COMM_WORLD);
    unsafe {
        mpi::MPI_Sendrecv(
            mine.pointer(),
            count,
            float,
            peer,
            0,
            theirs.pointer(),
            count,
            float,
            peer,
            0,
            world,
            mpi::MPI_STATUS_IGNORE,
        )
    };
    assert!(theirs.read() == values(peer));
}
