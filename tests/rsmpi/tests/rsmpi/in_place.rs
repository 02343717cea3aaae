//! Calls that really are in place, however they name that, and whatever they pass to be ignored.

use crate::{Settings, with_world};
use mpi::ffi::*;
use mpi::traits::Communicator;
use openmpi_src::ffi as raw;
use std::ffi::{c_int, c_void};
use std::ptr::null;

const RANKS: usize = 3;
const WORLD: MPI_Comm = MPI_COMM_WORLD;
const STARTS: [c_int; RANKS] = [0, 1, 2];
const ZEROS: [c_int; RANKS] = [0; RANKS];

on_both_layers!(every_form_works, misuse_is_refused, raw_calls_may_have_empty_buffers);

/// Makes the blocking, immediate or persistent form of a call.
macro_rules! call {
    ($form:expr, $blocking:ident | $immediate:ident | $persistent:ident, $($argument:expr),*) => {{
        let mut request = MPI_REQUEST_NULL;
        match $form {
            0 => $blocking($($argument),*),
            1 => $immediate($($argument,)* &mut request),
            _ => $persistent($($argument,)* MPI_INFO_NULL, &mut request) + MPI_Start(&mut request),
        };
        MPI_Wait(&mut request, MPI_STATUS_IGNORE);
        if request != MPI_REQUEST_NULL {
            MPI_Request_free(&mut request);
        }
    }};
}

/// What a caller says about the buffer that it does not pass.
#[derive(Clone, Copy, Debug)]
struct Absent {
    address: *mut c_void,
    count: c_int,
    counts: *const c_int,
    starts: *const c_int,
    datatype: MPI_Datatype,
}

fn spellings(address: *mut c_void, real: MPI_Datatype, counts: &[c_int]) -> [Absent; 7] {
    let (zeros, starts, dangling) = (ZEROS.as_ptr(), STARTS.as_ptr(), std::ptr::dangling());
    [
        (0, null(), null(), MPI_DATATYPE_NULL),
        (0, zeros, zeros, MPI_DATATYPE_NULL),
        (0, null(), null(), real),
        (0, dangling, dangling, real),
        (1, counts.as_ptr(), starts, real),
        (0, zeros, starts, real),
        (0, zeros, zeros, real),
    ]
    .map(|(count, counts, starts, datatype)| Absent {
        address,
        count,
        counts,
        starts,
        datatype,
    })
}

fn every_form_works(settings: Settings) {
    with_world(RANKS, settings, |world| unsafe {
        let me = world.rank() as usize;
        for address in [MPI_IN_PLACE, raw::MPI_IN_PLACE] {
            for form in 0..3 {
                reductions(me, form, address);
                for absent in spellings(address, MPI_UINT8_T, &[1; RANKS]) {
                    movements(me, form, absent);
                }
                for keeps in [1, 0] {
                    let mut counts = [1; RANKS];
                    counts[me] = keeps;
                    for absent in spellings(address, MPI_INT, &counts) {
                        exchanges::<c_int>(me, form, absent, MPI_INT, counts);
                    }
                    let mut bytes = spellings(address, MPI_UINT8_T, &counts).to_vec();
                    // With address 1, the last is just what a rank with an empty vector passes.
                    if address == raw::MPI_IN_PLACE && keeps == 0 {
                        bytes.pop();
                    }
                    for absent in bytes {
                        exchanges::<u8>(me, form, absent, MPI_UINT8_T, counts);
                    }
                }
            }
        }
        let mut sums = [1u8; 2];
        let (buffer, byte) = (sums.as_mut_ptr().cast::<c_void>(), MPI_UINT8_T);
        PMPI_Allreduce(MPI_IN_PLACE, buffer, 1, byte, MPI_SUM, WORLD);
        raw::MPI_Allreduce(raw::MPI_IN_PLACE, buffer.add(1), 1, byte, MPI_SUM, WORLD);
        assert_eq!(sums, [3, 3]);
    });
}

fn after<T>(mut items: [T; RANKS], call: impl FnOnce(*mut c_void)) -> [T; RANKS] {
    call(items.as_mut_ptr().cast());
    items
}

#[rustfmt::skip]
unsafe fn reductions(me: usize, form: u8, address: *mut c_void) {
    let (mine, byte, sum) = ([me as u8 + 1; RANKS], MPI_UINT8_T, MPI_SUM);
    unsafe {
        let got = after(mine, |all| call!(form, MPI_Allreduce | MPI_Iallreduce | MPI_Allreduce_init,
            address, all, 2, byte, sum, WORLD));
        assert_eq!(got[..2], [6, 6]);
        let got = after(mine, |all| call!(form, MPI_Reduce | MPI_Ireduce | MPI_Reduce_init,
            if me == 1 { address } else { all }, all, 1, byte, sum, 1, WORLD));
        assert_eq!(got[0], [1, 6, 3][me]);
        let got = after(mine, |all| call!(form, MPI_Scan | MPI_Iscan | MPI_Scan_init,
            address, all, 1, byte, sum, WORLD));
        assert_eq!(got[0], [1, 3, 6][me]);
        let got = after(mine, |all| call!(form, MPI_Exscan | MPI_Iexscan | MPI_Exscan_init,
            address, all, 1, byte, sum, WORLD));
        assert!(me == 0 || got[0] == [1, 3][me - 1]);
        let got = after(mine, |all| call!(form,
            MPI_Reduce_scatter_block | MPI_Ireduce_scatter_block | MPI_Reduce_scatter_block_init,
            address, all, 1, byte, sum, WORLD));
        assert_eq!(got[0], 6);
        let counts = [0, 2, 1];
        let got = after(mine, |all| call!(form,
            MPI_Reduce_scatter | MPI_Ireduce_scatter | MPI_Reduce_scatter_init,
            address, all, counts.as_ptr(), byte, sum, WORLD));
        assert!(me == 0 || got[0] == 6);
    }
}

/// Rank 1 is the root, and in the `v` forms has no block of its own.
#[rustfmt::skip]
unsafe fn movements(me: usize, form: u8, absent: Absent) {
    let (mine, byte, counts) = ([me as u8 + 1; RANKS], MPI_UINT8_T, [1, 0, 1]);
    let (counts, starts) = (counts.as_ptr(), STARTS.as_ptr());
    let Absent { address, count, datatype, .. } = absent;
    // Only the root passes the absent buffer.
    let or = |own| if me == 1 { (address, count, datatype) } else { (own, 1, byte) };
    let (gathered, scattered) = (if me == 1 { [1, 2, 3] } else { mine }, [2, mine[1], mine[2]]);
    unsafe {
        let got = after(mine, |all| call!(form, MPI_Allgather | MPI_Iallgather | MPI_Allgather_init,
            address, count, datatype, all, 1, byte, WORLD));
        assert_eq!(got, [1, 2, 3], "{absent:?}");
        let got = after(mine, |all| call!(form, MPI_Alltoall | MPI_Ialltoall | MPI_Alltoall_init,
            address, count, datatype, all, 1, byte, WORLD));
        assert_eq!(got, [1, 2, 3], "{absent:?}");
        let got = after(mine, |all| call!(form,
            MPI_Allgatherv | MPI_Iallgatherv | MPI_Allgatherv_init,
            address, count, datatype, all, counts, starts, byte, WORLD));
        assert_eq!(got, [1, mine[1], 3], "{absent:?}");
        let got = after(mine, |all| call!(form, MPI_Gather | MPI_Igather | MPI_Gather_init,
            or(all).0, or(all).1, or(all).2, all, 1, byte, 1, WORLD));
        assert_eq!(got, gathered, "{absent:?}");
        let got = after(mine, |all| call!(form, MPI_Gatherv | MPI_Igatherv | MPI_Gatherv_init,
            or(all).0, or(all).1, or(all).2, all, counts, starts, byte, 1, WORLD));
        assert_eq!(got, gathered, "{absent:?}");
        let got = after(mine, |all| call!(form, MPI_Scatter | MPI_Iscatter | MPI_Scatter_init,
            all, 1, byte, or(all).0, or(all).1, or(all).2, 1, WORLD));
        assert_eq!(got, scattered, "{absent:?}");
        let got = after(mine, |all| call!(form, MPI_Scatterv | MPI_Iscatterv | MPI_Scatterv_init,
            all, counts, starts, byte, or(all).0, or(all).1, or(all).2, 1, WORLD));
        assert_eq!(got, scattered, "{absent:?}");
    }
}

#[rustfmt::skip]
unsafe fn exchanges<T: From<u8> + PartialEq + std::fmt::Debug>(
    me: usize, form: u8, absent: Absent, datatype: MPI_Datatype, counts: [c_int; RANKS],
) {
    let (mine, wanted) = ([me as u8 + 1; RANKS], [1, 2, 3].map(T::from));
    let (types, ignored_types) = ([datatype; RANKS], [absent.datatype; RANKS]);
    let offsets = STARTS.map(|start| start * size_of::<T>() as c_int);
    unsafe {
        let got = after(mine.map(T::from), |all| call!(form,
            MPI_Alltoallv | MPI_Ialltoallv | MPI_Alltoallv_init,
            absent.address, absent.counts, absent.starts, absent.datatype,
            all, counts.as_ptr(), STARTS.as_ptr(), datatype, WORLD));
        assert_eq!(got, wanted, "{absent:?}");
        let got = after(mine.map(T::from), |all| call!(form,
            MPI_Alltoallw | MPI_Ialltoallw | MPI_Alltoallw_init,
            absent.address, absent.counts, absent.starts, ignored_types.as_ptr(),
            all, counts.as_ptr(), offsets.as_ptr(), types.as_ptr(), WORLD));
        assert_eq!(got, wanted, "{absent:?}");
    }
}

fn misuse_is_refused(settings: Settings) {
    with_world(1, settings, |_| unsafe {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        for address in [MPI_IN_PLACE, raw::MPI_IN_PLACE] {
            assert_eq!(MPI_Bcast(address, 1, MPI_UINT8_T, 0, WORLD), MPI_ERR_ARG as c_int);
        }
    });
}

/// The collectives that rsmpi has no method for. Rank 0 sends one byte to rank 1.
#[rustfmt::skip]
fn raw_calls_may_have_empty_buffers(settings: Settings) {
    with_world(2, settings, |world| unsafe {
        let me = world.rank();
        let mut line = MPI_COMM_NULL;
        MPI_Cart_create(WORLD, 1, &2, &0, 0, &mut line);
        let (sends, takes, zeros, types) = ([0, 1 - me], [me, 0], [0, 0], [MPI_BYTE; 2]);
        let (sends, takes, zeros, types) =
            (sends.as_ptr(), takes.as_ptr(), zeros.as_ptr(), types.as_ptr());
        let (sent, wanted) = (vec![7u8; 1 - me as usize], vec![7u8; me as usize]);
        let check = |call: &dyn Fn(*const c_void, *mut c_void)| {
            let mut got = vec![0u8; me as usize];
            call(sent.as_ptr().cast(), got.as_mut_ptr().cast());
            assert_eq!(got, wanted);
        };
        for form in 0..3 {
            check(&|from, to| call!(form, MPI_Alltoallw | MPI_Ialltoallw | MPI_Alltoallw_init,
                from, sends, zeros, types, to, takes, zeros, types, WORLD));
            check(&|from, to| call!(form,
                MPI_Neighbor_alltoallv | MPI_Ineighbor_alltoallv | MPI_Neighbor_alltoallv_init,
                from, sends, zeros, MPI_BYTE, to, takes, zeros, MPI_BYTE, line));
            let (halves, counts) = ([3 + me as u8], [0, 1]);
            check(&|_, to| call!(form,
                MPI_Reduce_scatter | MPI_Ireduce_scatter | MPI_Reduce_scatter_init,
                halves.as_ptr().cast(), to, counts.as_ptr(), MPI_UINT8_T, MPI_SUM, WORLD));
        }
    });
}
