//! Open MPI's API, in which each function that Rust needs changed is hidden by a wrapper.

use crate::in_place::Blocks::{Adjacent, Equal, Typed, Varied};
use crate::in_place::InPlace::{Allgatherv, Anywhere, AtRoot, Never};
use crate::in_place::addresses;
pub use openmpi_src::ffi::*;
use std::ffi::{c_int, c_void};
use std::ptr::null;

/// Calls the real function, after an optional change to the arguments, in such a way that it
/// cannot hang a panicking rank.
macro_rules! wrapper {
    ($name:ident ($($parameter:ident: $type:ty),*) ($($more:ident: $more_type:ty),*)
     $($changed:tt = $change:expr)?) => {
        /// # Safety
        /// As for the C function.
        #[inline]
        pub unsafe extern "C" fn $name($($parameter: $type,)* $($more: $more_type),*) -> c_int {
            // SAFETY: the caller vouches for the arguments.
            unsafe {
                $(let $changed = $change;)?
                let call = move || openmpi_src::ffi::$name($($parameter,)* $($more),*);
                crate::unwinding::limit_wait(stringify!($name), call)
            }
        }
    };
}

/// Each entry has the blocking, immediate and persistent names of one or more collectives, the
/// parameters of the blocking form, and how to change them.
macro_rules! collectives {
    ($([$($($blocking:ident)+, $($immediate:ident)+, $($persistent:ident)+);+]
       $parameters:tt => $changed:tt = $change:expr;)*) => {$($(
        $(wrapper!($blocking $parameters () $changed = $change);)+
        $(wrapper!($immediate $parameters (request: *mut MPI_Request) $changed = $change);)+
        $(wrapper!(
            $persistent $parameters (info: MPI_Info, request: *mut MPI_Request) $changed = $change
        );)+
    )+)*};
}

/// The other calls in which a destructor may wait for another rank.
macro_rules! blocking {
    ($([$($name:ident)+] $parameters:tt;)*) => {$($(wrapper!($name $parameters ());)+)*};
}

collectives! {
    [MPI_Bcast PMPI_Bcast, MPI_Ibcast PMPI_Ibcast, MPI_Bcast_init PMPI_Bcast_init]
    (buffer: *mut c_void, count: c_int, datatype: MPI_Datatype, root: c_int, comm: MPI_Comm)
    => (_, buffer) =
        addresses((null(), Equal(0, datatype)), (buffer, Equal(count, datatype)), Never);

    [MPI_Gather PMPI_Gather, MPI_Igather PMPI_Igather, MPI_Gather_init PMPI_Gather_init]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, recvbuf: *mut c_void,
     recvcount: c_int, recvtype: MPI_Datatype, root: c_int, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(sendcount, sendtype)), (recvbuf, Equal(recvcount, recvtype)),
        AtRoot(root, comm));

    [MPI_Gatherv PMPI_Gatherv, MPI_Igatherv PMPI_Igatherv, MPI_Gatherv_init PMPI_Gatherv_init]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, recvbuf: *mut c_void,
     recvcounts: *const c_int, rdispls: *const c_int, recvtype: MPI_Datatype, root: c_int,
     comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(sendcount, sendtype)), (recvbuf, Varied(recvcounts, rdispls, recvtype)),
        AtRoot(root, comm));

    [MPI_Scatter PMPI_Scatter, MPI_Iscatter PMPI_Iscatter, MPI_Scatter_init PMPI_Scatter_init]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, recvbuf: *mut c_void,
     recvcount: c_int, recvtype: MPI_Datatype, root: c_int, comm: MPI_Comm)
    => (recvbuf, sendbuf) = addresses(
        (recvbuf, Equal(recvcount, recvtype)), (sendbuf, Equal(sendcount, sendtype)),
        AtRoot(root, comm));

    [MPI_Scatterv PMPI_Scatterv, MPI_Iscatterv PMPI_Iscatterv, MPI_Scatterv_init PMPI_Scatterv_init]
    (sendbuf: *const c_void, sendcounts: *const c_int, sdispls: *const c_int,
     sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcount: c_int, recvtype: MPI_Datatype,
     root: c_int, comm: MPI_Comm)
    => (recvbuf, sendbuf) = addresses(
        (recvbuf, Equal(recvcount, recvtype)), (sendbuf, Varied(sendcounts, sdispls, sendtype)),
        AtRoot(root, comm));

    [MPI_Allgather PMPI_Allgather, MPI_Iallgather PMPI_Iallgather,
     MPI_Allgather_init PMPI_Allgather_init;
     MPI_Alltoall PMPI_Alltoall, MPI_Ialltoall PMPI_Ialltoall, MPI_Alltoall_init PMPI_Alltoall_init]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, recvbuf: *mut c_void,
     recvcount: c_int, recvtype: MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(sendcount, sendtype)), (recvbuf, Equal(recvcount, recvtype)),
        Anywhere(comm));

    [MPI_Allgatherv PMPI_Allgatherv, MPI_Iallgatherv PMPI_Iallgatherv,
     MPI_Allgatherv_init PMPI_Allgatherv_init]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, recvbuf: *mut c_void,
     recvcounts: *const c_int, rdispls: *const c_int, recvtype: MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(sendcount, sendtype)), (recvbuf, Varied(recvcounts, rdispls, recvtype)),
        Allgatherv(comm));

    [MPI_Alltoallv PMPI_Alltoallv, MPI_Ialltoallv PMPI_Ialltoallv,
     MPI_Alltoallv_init PMPI_Alltoallv_init]
    (sendbuf: *const c_void, sendcounts: *const c_int, sdispls: *const c_int,
     sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcounts: *const c_int, rdispls: *const c_int,
     recvtype: MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Varied(sendcounts, sdispls, sendtype)),
        (recvbuf, Varied(recvcounts, rdispls, recvtype)), Anywhere(comm));

    [MPI_Alltoallw PMPI_Alltoallw, MPI_Ialltoallw PMPI_Ialltoallw,
     MPI_Alltoallw_init PMPI_Alltoallw_init]
    (sendbuf: *const c_void, sendcounts: *const c_int, sdispls: *const c_int,
     sendtypes: *const MPI_Datatype, recvbuf: *mut c_void, recvcounts: *const c_int,
     rdispls: *const c_int, recvtypes: *const MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Typed(sendcounts, sdispls, sendtypes)),
        (recvbuf, Typed(recvcounts, rdispls, recvtypes)), Anywhere(comm));

    [MPI_Reduce PMPI_Reduce, MPI_Ireduce PMPI_Ireduce, MPI_Reduce_init PMPI_Reduce_init]
    (sendbuf: *const c_void, recvbuf: *mut c_void, count: c_int, datatype: MPI_Datatype,
     op: MPI_Op, root: c_int, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(count, datatype)), (recvbuf, Equal(count, datatype)), AtRoot(root, comm));

    [MPI_Allreduce PMPI_Allreduce, MPI_Iallreduce PMPI_Iallreduce,
     MPI_Allreduce_init PMPI_Allreduce_init;
     MPI_Scan PMPI_Scan, MPI_Iscan PMPI_Iscan, MPI_Scan_init PMPI_Scan_init;
     MPI_Exscan PMPI_Exscan, MPI_Iexscan PMPI_Iexscan, MPI_Exscan_init PMPI_Exscan_init;
     MPI_Reduce_scatter_block PMPI_Reduce_scatter_block,
     MPI_Ireduce_scatter_block PMPI_Ireduce_scatter_block,
     MPI_Reduce_scatter_block_init PMPI_Reduce_scatter_block_init]
    (sendbuf: *const c_void, recvbuf: *mut c_void, count: c_int, datatype: MPI_Datatype,
     op: MPI_Op, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(count, datatype)), (recvbuf, Equal(count, datatype)), Anywhere(comm));

    [MPI_Reduce_scatter PMPI_Reduce_scatter, MPI_Ireduce_scatter PMPI_Ireduce_scatter,
     MPI_Reduce_scatter_init PMPI_Reduce_scatter_init]
    (sendbuf: *const c_void, recvbuf: *mut c_void, counts: *const c_int, datatype: MPI_Datatype,
     op: MPI_Op, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Adjacent(counts, datatype)), (recvbuf, Adjacent(counts, datatype)),
        Anywhere(comm));

    [MPI_Neighbor_allgather PMPI_Neighbor_allgather,
     MPI_Ineighbor_allgather PMPI_Ineighbor_allgather,
     MPI_Neighbor_allgather_init PMPI_Neighbor_allgather_init;
     MPI_Neighbor_alltoall PMPI_Neighbor_alltoall, MPI_Ineighbor_alltoall PMPI_Ineighbor_alltoall,
     MPI_Neighbor_alltoall_init PMPI_Neighbor_alltoall_init]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, recvbuf: *mut c_void,
     recvcount: c_int, recvtype: MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(sendcount, sendtype)), (recvbuf, Equal(recvcount, recvtype)), Never);

    [MPI_Neighbor_allgatherv PMPI_Neighbor_allgatherv,
     MPI_Ineighbor_allgatherv PMPI_Ineighbor_allgatherv,
     MPI_Neighbor_allgatherv_init PMPI_Neighbor_allgatherv_init]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, recvbuf: *mut c_void,
     recvcounts: *const c_int, rdispls: *const c_int, recvtype: MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Equal(sendcount, sendtype)), (recvbuf, Varied(recvcounts, rdispls, recvtype)),
        Never);

    [MPI_Neighbor_alltoallv PMPI_Neighbor_alltoallv,
     MPI_Ineighbor_alltoallv PMPI_Ineighbor_alltoallv,
     MPI_Neighbor_alltoallv_init PMPI_Neighbor_alltoallv_init]
    (sendbuf: *const c_void, sendcounts: *const c_int, sdispls: *const c_int,
     sendtype: MPI_Datatype, recvbuf: *mut c_void, recvcounts: *const c_int, rdispls: *const c_int,
     recvtype: MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Varied(sendcounts, sdispls, sendtype)),
        (recvbuf, Varied(recvcounts, rdispls, recvtype)), Never);

    [MPI_Neighbor_alltoallw PMPI_Neighbor_alltoallw,
     MPI_Ineighbor_alltoallw PMPI_Ineighbor_alltoallw,
     MPI_Neighbor_alltoallw_init PMPI_Neighbor_alltoallw_init]
    (sendbuf: *const c_void, sendcounts: *const c_int, sdispls: *const MPI_Aint,
     sendtypes: *const MPI_Datatype, recvbuf: *mut c_void, recvcounts: *const c_int,
     rdispls: *const MPI_Aint, recvtypes: *const MPI_Datatype, comm: MPI_Comm)
    => (sendbuf, recvbuf) = addresses(
        (sendbuf, Typed(sendcounts, null(), sendtypes)),
        (recvbuf, Typed(recvcounts, null(), recvtypes)), Never);
}

blocking! {
    [MPI_Barrier] (comm: MPI_Comm);
    [MPI_Comm_free MPI_Comm_disconnect] (comm: *mut MPI_Comm);
    [MPI_Buffer_detach] (buffer: *mut c_void, size: *mut c_int);
    [MPI_Win_free] (window: *mut MPI_Win);
    [MPI_Win_fence] (assertions: c_int, window: MPI_Win);
    [MPI_Win_wait MPI_Win_complete] (window: MPI_Win);
    [MPI_File_close] (file: *mut MPI_File);
    [MPI_Session_finalize] (session: *mut MPI_Session);
    [MPI_Wait] (request: *mut MPI_Request, status: *mut MPI_Status);
    [MPI_Waitall] (count: c_int, requests: *mut MPI_Request, statuses: *mut MPI_Status);
    [MPI_Waitany]
    (count: c_int, requests: *mut MPI_Request, index: *mut c_int, status: *mut MPI_Status);
    [MPI_Waitsome]
    (count: c_int, requests: *mut MPI_Request, done: *mut c_int, indices: *mut c_int,
     statuses: *mut MPI_Status);
    [MPI_Send MPI_Ssend MPI_Rsend]
    (buffer: *const c_void, count: c_int, datatype: MPI_Datatype, to: c_int, tag: c_int,
     comm: MPI_Comm);
    [MPI_Recv]
    (buffer: *mut c_void, count: c_int, datatype: MPI_Datatype, from: c_int, tag: c_int,
     comm: MPI_Comm, status: *mut MPI_Status);
    [MPI_Sendrecv]
    (sendbuf: *const c_void, sendcount: c_int, sendtype: MPI_Datatype, to: c_int, sendtag: c_int,
     recvbuf: *mut c_void, recvcount: c_int, recvtype: MPI_Datatype, from: c_int, recvtag: c_int,
     comm: MPI_Comm, status: *mut MPI_Status);
    [MPI_Sendrecv_replace]
    (buffer: *mut c_void, count: c_int, datatype: MPI_Datatype, to: c_int, sendtag: c_int,
     from: c_int, recvtag: c_int, comm: MPI_Comm, status: *mut MPI_Status);
    [MPI_Probe] (from: c_int, tag: c_int, comm: MPI_Comm, status: *mut MPI_Status);
    [MPI_Mprobe]
    (from: c_int, tag: c_int, comm: MPI_Comm, message: *mut MPI_Message, status: *mut MPI_Status);
}
