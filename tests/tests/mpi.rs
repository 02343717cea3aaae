//! Moves real data through each transport and each part of MPI, and checks it.

use hpc_src_tests::{SHARED_MEMORY, TCP, UCX, World, pattern, with_mpi};
use openmpi_src::ffi::*;
use std::ffi::{CString, c_int};
use std::ptr::null_mut;

/// Passes a message to the next rank and checks the one from the previous rank.
fn pass_around(world: World, length: usize, tag: c_int) {
    let (from, to) = world.neighbours();
    let (sent, mut received) = (pattern(world.rank + tag, length), vec![0u8; length]);
    let (count, comm) = (length as c_int, MPI_COMM_WORLD);
    let (source, sink) = (sent.as_ptr().cast(), received.as_mut_ptr().cast());
    unsafe {
        MPI_Sendrecv(
            source,
            count,
            MPI_BYTE,
            to,
            tag,
            sink,
            count,
            MPI_BYTE,
            from,
            tag,
            comm,
            MPI_STATUS_IGNORE,
        )
    };
    assert!(received == pattern(from + tag, length), "{length} bytes arrived changed");
}

fn messages(world: World) {
    for length in [0, 1, 8, 4_097, 70_001, 1 << 20, (16 << 20) + 3] {
        pass_around(world, length, 0);
    }
}

fn collectives(World { rank, size }: World) {
    let comm = MPI_COMM_WORLD;
    let mut sums: Vec<f64> = (0..300_001).map(|at| f64::from(at * (rank + 1))).collect();
    unsafe {
        MPI_Allreduce(
            MPI_IN_PLACE,
            sums.as_mut_ptr().cast(),
            sums.len() as c_int,
            MPI_DOUBLE,
            MPI_SUM,
            comm,
        )
    };
    assert!(sums.iter().zip(0..).all(|(sum, at)| *sum == f64::from(at * (size * (size + 1) / 2))));

    let (mut news, mut request) = (pattern(rank, 2 << 20), MPI_REQUEST_NULL);
    unsafe {
        MPI_Ibcast(news.as_mut_ptr().cast(), news.len() as c_int, MPI_BYTE, 1, comm, &mut request)
    };
    unsafe { MPI_Wait(&mut request, MPI_STATUS_IGNORE) };
    assert!(news == pattern(1, 2 << 20));

    let row: Vec<c_int> = (0..size).map(|to| rank * 100 + to).collect();
    let mut column = vec![0; row.len()];
    unsafe {
        MPI_Alltoall(row.as_ptr().cast(), 1, MPI_INT, column.as_mut_ptr().cast(), 1, MPI_INT, comm)
    };
    assert_eq!(column, (0..size).map(|from| from * 100 + rank).collect::<Vec<_>>());
}

fn threads(world: World) {
    std::thread::scope(|scope| {
        for tag in 1..=4 {
            scope.spawn(move || (0..10).for_each(|_| pass_around(world, 100_000, tag)));
        }
    });
}

fn windows(world: World) {
    const LENGTH: usize = 1 << 20;
    let (from, to) = world.neighbours();
    let (mut base, mut window) = (null_mut::<u8>(), MPI_WIN_NULL);
    let (sent, mut fetched, count) =
        (pattern(world.rank, LENGTH), vec![0u8; LENGTH], LENGTH as c_int);
    unsafe {
        MPI_Win_allocate(
            LENGTH as MPI_Aint + 8,
            1,
            MPI_INFO_NULL,
            MPI_COMM_WORLD,
            (&raw mut base).cast(),
            &mut window,
        );
        let counter = base.add(LENGTH).cast::<i64>();
        counter.write(0);
        MPI_Win_fence(0, window);
        MPI_Put(sent.as_ptr().cast(), count, MPI_BYTE, to, 0, count, MPI_BYTE, window);
        let one = 1i64;
        MPI_Accumulate(
            (&raw const one).cast(),
            1,
            MPI_INT64_T,
            0,
            LENGTH as MPI_Aint,
            1,
            MPI_INT64_T,
            MPI_SUM,
            window,
        );
        MPI_Win_fence(0, window);
        MPI_Get(fetched.as_mut_ptr().cast(), count, MPI_BYTE, to, 0, count, MPI_BYTE, window);
        MPI_Win_fence(0, window);
        assert!(std::slice::from_raw_parts(base, LENGTH) == pattern(from, LENGTH));
        assert_eq!(counter.read(), if world.rank == 0 { world.size.into() } else { 0 });
        MPI_Win_free(&mut window);
    }
    assert!(fetched == sent);
}

macro_rules! over {
    ($transport:ident: $settings:expr => $($check:ident),+) => {
        mod $transport {
            use super::*;
            $(#[test]
            fn $check() {
                with_mpi(3, &$settings, super::$check);
            })+
        }
    };
}

over!(defaults: [] => messages, collectives, threads, windows);
over!(shared_memory: SHARED_MEMORY => messages, collectives, threads, windows);
over!(tcp: TCP => messages, collectives, threads);
over!(ucx: UCX => messages, collectives, threads, windows);
over!(ucx_tcp: [UCX, &[("UCX_TLS", "tcp,self")]].concat() => messages);

#[test]
fn ranks_write_one_file_and_read_each_others_parts() {
    const PART: usize = 2 << 20;
    with_mpi(3, &[], |world| unsafe {
        let mut writer = std::process::id();
        MPI_Bcast((&raw mut writer).cast(), 1, MPI_UINT32_T, 0, MPI_COMM_WORLD);
        let path = std::env::temp_dir().join(format!("mpi-io-{writer}"));
        let (name, mut file) = (CString::new(path.to_str().unwrap()).unwrap(), MPI_FILE_NULL);
        let mode = (MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE) as c_int;
        assert_eq!(MPI_File_open(MPI_COMM_WORLD, name.as_ptr(), mode, MPI_INFO_NULL, &mut file), 0);

        let (offset, count) = (|rank| MPI_Offset::from(rank) * PART as MPI_Offset, PART as c_int);
        let (mine, mut theirs, (from, _)) =
            (pattern(world.rank, PART), vec![0u8; PART], world.neighbours());
        MPI_File_write_at_all(
            file,
            offset(world.rank),
            mine.as_ptr().cast(),
            count,
            MPI_BYTE,
            MPI_STATUS_IGNORE,
        );
        MPI_File_sync(file);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_read_at_all(
            file,
            offset(from),
            theirs.as_mut_ptr().cast(),
            count,
            MPI_BYTE,
            MPI_STATUS_IGNORE,
        );
        assert!(theirs == pattern(from, PART));
        let whole: Vec<u8> = (0..world.size).flat_map(|rank| pattern(rank, PART)).collect();
        assert!(std::fs::read(&path).unwrap() == whole);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_close(&mut file);
    });
}

#[test]
fn a_static_program_maps_no_library_from_the_store() {
    hpc_src_tests::assert_self_contained(&std::env::current_exe().unwrap());
    with_mpi(2, UCX, |world| {
        messages(world);
        let store = openmpi_src::prefix().parent().unwrap().canonicalize().unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!maps.contains(store.to_str().unwrap()), "{maps}");
    });
}

#[test]
fn mpi_sys_has_the_same_handles_as_the_raw_api() {
    with_mpi(2, &[], |world| unsafe {
        let mut size = 0;
        mpi_sys::MPI_Comm_size(mpi_sys::RSMPI_COMM_WORLD, &mut size);
        assert_eq!(size, world.size);
        assert_eq!(
            mpi_sys::RSMPI_Comm_f2c(mpi_sys::RSMPI_Comm_c2f(MPI_COMM_SELF)),
            mpi_sys::RSMPI_COMM_SELF
        );
    });
}
