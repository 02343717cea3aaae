//! Buffers of no bytes, in each position of each collective that safe code can call.

use crate::{Settings, with_world};
use mpi::collective::{SystemOperation, UnsafeUserOperation, reduce_local_into};
use mpi::datatype::{DatatypeRef, Partition, PartitionMut, UserDatatype};
use mpi::topology::{Color, InterCommunicator, SimpleCommunicator};
use mpi::{Count, Rank, ffi, request::scope, traits::*};
use std::ffi::{c_int, c_void};
use std::fmt::Debug;

const RANKS: Rank = 3;

on_both_layers!(bytes, zero_sized_values, between_groups, that_start_where_another_does);

/// Makes the blocking or the immediate form of a call.
macro_rules! call {
    ($immediate:expr, $on:ident.$blocking:ident | $other:ident($($argument:expr),*)) => {
        match $immediate {
            false => $on.$blocking($($argument),*),
            true => scope(|scope| _ = $on.$other(scope, $($argument),*).wait()),
        }
    };
}

trait Item: Equivalence + Copy + PartialEq + Debug {
    fn numbered(number: Count) -> Self;
}

/// Defines items that may lie at any address, and their types.
macro_rules! items {
    ($($name:ident: $bytes:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Debug)]
        struct $name([u8; $bytes]);

        unsafe impl Equivalence for $name {
            type Out = DatatypeRef<'static>;
            fn equivalent_datatype() -> Self::Out {
                thread_local!(static TYPE: &'static UserDatatype = Box::leak(Box::new(
                    UserDatatype::contiguous($bytes, &u8::equivalent_datatype())
                )));
                TYPE.with(|&datatype| datatype.as_ref())
            }
        }

        impl Item for $name {
            fn numbered(number: Count) -> Self {
                Self([number as u8; $bytes])
            }
        }
    )*};
}

items!(Pixel: 3, Nothing: 0);

impl Item for u8 {
    fn numbered(number: Count) -> Self {
        number as u8
    }
}

impl Item for bool {
    fn numbered(number: Count) -> Self {
        number % 2 == 1
    }
}

impl Item for i16 {
    fn numbered(number: Count) -> Self {
        number as i16
    }
}

fn block<T: Item>(from: Rank, to: Rank, count: Count) -> Vec<T> {
    (0..count).map(|index| T::numbered(1 + from * 50 + to * 10 + index)).collect()
}

fn blank<T: Item>(counts: &[Count]) -> Vec<T> {
    vec![T::numbered(0); counts.iter().sum::<Count>() as usize]
}

fn starts(counts: &[Count]) -> Vec<Count> {
    (0..counts.len()).map(|rank| counts[..rank].iter().sum()).collect()
}

fn joined<T: Item>(counts: &[Count], ends: impl Fn(Rank) -> (Rank, Rank)) -> Vec<T> {
    (0..).zip(counts).flat_map(|(rank, &count)| block(ends(rank).0, ends(rank).1, count)).collect()
}

fn parts<'a, T: Item>(items: &'a [T], counts: &[Count]) -> impl PartitionedBuffer + use<'a, T> {
    Partition::new(items, counts.to_vec(), starts(counts))
}

fn slots<'a, T: Item>(
    items: &'a mut [T],
    counts: &[Count],
) -> impl PartitionedBufferMut + use<'a, T> {
    PartitionMut::new(items, counts.to_vec(), starts(counts))
}

/// A count for each rank, which is zero for those outside the set.
fn counts_of(set: Rank) -> Vec<Count> {
    (0..RANKS).map(|rank| (set >> rank & 1) * (rank + 2)).collect()
}

fn exchange<T: Item>(comm: &impl Communicator, immediate: bool, sends: &[Count], takes: &[Count]) {
    let me = comm.rank();
    let (sent, mut got) = (joined::<T>(sends, |to| (me, to)), blank::<T>(takes));
    {
        let (from, mut into) = (parts(&sent, sends), slots(&mut got, takes));
        call!(
            immediate,
            comm.all_to_all_varcount_into | immediate_all_to_all_varcount_into(&from, &mut into)
        );
    }
    assert_eq!(got, joined(takes, |from| (from, me)), "sent {sends:?}, took {takes:?}");
}

fn gather_everywhere<T: Item>(
    comm: &impl Communicator,
    immediate: bool,
    count: Count,
    counts: &[Count],
) {
    let (mine, mut all) = (block::<T>(comm.rank(), 0, count), blank::<T>(counts));
    {
        let mut into = slots(&mut all, counts);
        call!(
            immediate,
            comm.all_gather_varcount_into | immediate_all_gather_varcount_into(&mine, &mut into)
        );
    }
    assert_eq!(all, joined(counts, |from| (from, 0)));
}

/// Every choice of the ranks that have something to send or to receive.
fn varied_counts<T: Item>(world: &SimpleCommunicator, immediate: bool) {
    let (me, root) = (world.rank(), world.process_at_rank(1));
    for set in 0..1 << RANKS {
        let counts = counts_of(set);
        let count = counts[me as usize];
        let (mine, all) = (block::<T>(me, 0, count), joined::<T>(&counts, |from| (from, 0)));
        let (mut my_copy, mut gathered) = (blank::<T>(&[count]), blank::<T>(&counts));
        if root.is_self() {
            {
                let (from, mut into) = (parts(&all, &counts), slots(&mut gathered, &counts));
                call!(
                    immediate,
                    root.gather_varcount_into_root
                        | immediate_gather_varcount_into_root(&mine, &mut into)
                );
                call!(
                    immediate,
                    root.scatter_varcount_into_root
                        | immediate_scatter_varcount_into_root(&from, &mut my_copy)
                );
            }
            assert_eq!(gathered, all);
        } else {
            call!(immediate, root.gather_varcount_into | immediate_gather_varcount_into(&mine));
            call!(
                immediate,
                root.scatter_varcount_into | immediate_scatter_varcount_into(&mut my_copy)
            );
        }
        assert_eq!(my_copy, mine);
        gather_everywhere::<T>(world, immediate, count, &counts);
        exchange::<T>(world, immediate, &[count; RANKS as usize], &counts);
        exchange::<T>(world, immediate, &counts, &[count; RANKS as usize]);
    }
}

/// Each rank has `count` items of no bytes, or none. Only one has allocated room for them.
fn equal_counts<T: Item>(
    world: &SimpleCommunicator,
    immediate: bool,
    count: Count,
    op: impl Operation,
) {
    let (root, op) = (world.process_at_rank(1), &op);
    for allocates in 0..RANKS {
        let items = |ranks: Count| {
            let mut items = Vec::with_capacity((world.rank() == allocates).into());
            items.extend(blank::<T>(&[count * ranks]));
            items
        };
        let (one, all, mut to_one, mut to_all) = (&items(1), &items(RANKS), items(1), items(RANKS));
        let (to_one, to_all) = (&mut to_one, &mut to_all);
        call!(immediate, root.broadcast_into | immediate_broadcast_into(to_one));
        call!(immediate, world.all_gather_into | immediate_all_gather_into(one, to_all));
        call!(immediate, world.all_to_all_into | immediate_all_to_all_into(all, to_all));
        call!(immediate, world.all_reduce_into | immediate_all_reduce_into(one, to_one, op));
        // Open MPI refuses a type of no extent in the immediate form, at any address.
        call!(
            immediate && count == 0,
            world.reduce_scatter_block_into | immediate_reduce_scatter_block_into(all, to_one, op)
        );
        call!(immediate, world.scan_into | immediate_scan_into(one, to_one, op));
        call!(
            immediate,
            world.exclusive_scan_into | immediate_exclusive_scan_into(one, to_one, op)
        );
        if root.is_self() {
            call!(immediate, root.gather_into_root | immediate_gather_into_root(one, to_all));
            call!(immediate, root.scatter_into_root | immediate_scatter_into_root(all, to_one));
            call!(immediate, root.reduce_into_root | immediate_reduce_into_root(one, to_one, op));
        } else {
            call!(immediate, root.gather_into | immediate_gather_into(one));
            call!(immediate, root.scatter_into | immediate_scatter_into(to_one));
            call!(immediate, root.reduce_into | immediate_reduce_into(one, op));
        }
        reduce_local_into(one, to_one, op);
        let packed = world.pack(one);
        assert_eq!(unsafe { world.unpack_into(&packed, to_one, 0) }, 0);
        // The ranks are still in step.
        exchange::<u8>(world, immediate, &[1; RANKS as usize], &[1; RANKS as usize]);
    }
}

fn bytes(settings: Settings) {
    with_world(RANKS as usize, settings, |world| {
        for immediate in [false, true] {
            varied_counts::<u8>(world, immediate);
            varied_counts::<bool>(world, immediate);
            varied_counts::<Pixel>(world, immediate);
            varied_counts::<i16>(world, immediate);
            equal_counts::<u8>(world, immediate, 0, SystemOperation::sum());
            equal_counts::<bool>(world, immediate, 0, SystemOperation::logical_or());
        }
    });
}

fn zero_sized_values(settings: Settings) {
    extern "C" fn ignore(_: *mut c_void, _: *mut c_void, _: *mut c_int, _: *mut ffi::MPI_Datatype) {
    }
    with_world(RANKS as usize, settings, |world| {
        let op = unsafe { UnsafeUserOperation::commutative(ignore) };
        for immediate in [false, true] {
            varied_counts::<Nothing>(world, immediate);
            equal_counts::<Nothing>(world, immediate, 2, &op);
        }
    });
}

/// rsmpi has no name for the root's own side of an inter-communicator.
struct Side<'a>(&'a InterCommunicator, Rank);

impl AsCommunicator for Side<'_> {
    type Out = InterCommunicator;
    fn as_communicator(&self) -> &InterCommunicator {
        self.0
    }
}

impl Root for Side<'_> {
    fn root_rank(&self) -> Rank {
        self.1
    }
}

/// Rank 0 is one group, and the rest are the other.
fn between_groups(settings: Settings) {
    with_world(RANKS as usize, settings, |world| {
        let is_alone = world.rank() == 0;
        let group = world.split_by_color(Color::with_value(is_alone.into())).unwrap();
        let both = unsafe {
            let mut both = ffi::RSMPI_COMM_NULL;
            ffi::MPI_Intercomm_create(
                group.as_raw(),
                0,
                world.as_raw(),
                is_alone.into(),
                0,
                &mut both,
            );
            InterCommunicator::from_raw(both)
        };
        let root = Side(&both, if is_alone { ffi::MPI_ROOT } else { 0 });
        for immediate in [false, true] {
            for set in 0..1 << RANKS {
                let counts = counts_of(set);
                let theirs = if is_alone { &counts[1..] } else { &counts[..1] };
                let count = counts[world.rank() as usize];
                gather_everywhere::<u8>(&both, immediate, count, theirs);
                exchange::<u8>(&both, immediate, &vec![count; theirs.len()], theirs);
            }
            let (none, into, sum) =
                (&Vec::<u8>::new(), &mut Vec::<u8>::new(), SystemOperation::sum());
            call!(immediate, root.broadcast_into | immediate_broadcast_into(into));
            call!(immediate, both.all_gather_into | immediate_all_gather_into(none, into));
            call!(immediate, both.all_to_all_into | immediate_all_to_all_into(none, into));
            call!(immediate, both.all_reduce_into | immediate_all_reduce_into(none, into, sum));
        }
    });
}

/// Rank 0 sends to the others. Each rank's empty slice has the address of its other one.
fn that_start_where_another_does(settings: Settings) {
    with_world(RANKS as usize, settings, |world| {
        for immediate in [false, true] {
            let (none, mut items) = ([0, 0, 0], vec![world.rank() + 7; 2]);
            let (empty, full) = items.split_at_mut(0);
            let (from, mut into) = match world.rank() {
                0 => {
                    (Partition::new(&*full, [0, 2, 2], none), PartitionMut::new(empty, none, none))
                }
                _ => {
                    (Partition::new(&*empty, none, none), PartitionMut::new(full, [2, 0, 0], none))
                }
            };
            call!(
                immediate,
                world.all_to_all_varcount_into
                    | immediate_all_to_all_varcount_into(&from, &mut into)
            );
            assert_eq!(items, [7, 7]);
        }
    });
}
