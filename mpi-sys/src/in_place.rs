//! Telling an empty buffer from `MPI_IN_PLACE`.
//!
//! Rust puts an empty slice of bytes, or a zero-sized value, at address 1, which to Open MPI means
//! "in place". The address is taken for an empty buffer unless the other arguments rule that out,
//! and MPI is then given another.

use openmpi_src::ffi as raw;
use raw::{MPI_Comm, MPI_Datatype};
use std::ffi::{c_int, c_void};
use std::ptr::without_provenance_mut;

/// No buffer has this address, so a call that passes it is in place whatever its counts and types.
///
/// This crate's functions turn it into Open MPI's own value. Any other code, such as a C library
/// or `openmpi_src::ffi`, needs `openmpi_src::ffi::MPI_IN_PLACE`.
pub const MPI_IN_PLACE: *mut c_void = without_provenance_mut(usize::MAX);

/// What MPI gets for the two empty buffers of a call. No alignment, and so no slice, has these.
const EMPTY: [*mut c_void; 2] = [without_provenance_mut(24), without_provenance_mut(40)];

/// The arguments that say how much a buffer holds for each rank. Beside `MPI_IN_PLACE` they are
/// ignored, and so may be null.
#[derive(Clone, Copy)]
pub(crate) enum Blocks {
    /// One count and one type.
    Equal(c_int, MPI_Datatype),
    /// Counts, displacements and one type.
    Varied(*const c_int, *const c_int, MPI_Datatype),
    /// The counts and the type of a reduce-scatter.
    Adjacent(*const c_int, MPI_Datatype),
    /// Counts, displacements and types.
    Typed(*const c_int, *const c_int, *const MPI_Datatype),
}

/// Which ranks of an intra-communicator may make a call in place.
#[derive(Clone, Copy)]
pub(crate) enum InPlace {
    Never,
    AtRoot(c_int, MPI_Comm),
    Anywhere(MPI_Comm),
    /// As `Anywhere`. Open MPI picks this call's algorithm by the size of the send type, or in
    /// place by that of the receive type, and hangs if the ranks differ.
    Allgatherv(MPI_Comm),
}

/// The addresses that MPI must get. `own` is the buffer that `MPI_IN_PLACE` may stand for: the
/// receive buffer of a scatter, and the send buffer of everything else.
#[inline(always)]
pub(crate) unsafe fn addresses(
    own: (*const c_void, Blocks),
    other: (*const c_void, Blocks),
    in_place: InPlace,
) -> (*mut c_void, *mut c_void) {
    let special = |address| address == raw::MPI_IN_PLACE || address == MPI_IN_PLACE;
    let given = (own.0.cast_mut(), other.0.cast_mut());
    if special(given.0) || special(given.1) || given.0 == given.1 {
        // SAFETY: the caller vouches for the arguments.
        return unsafe { tell_apart(given, (own.1, other.1), in_place) };
    }
    given
}

unsafe fn tell_apart(
    (own, other): (*mut c_void, *mut c_void),
    (own_blocks, other_blocks): (Blocks, Blocks),
    in_place: InPlace,
) -> (*mut c_void, *mut c_void) {
    // SAFETY: the caller vouches for the arguments. Arrays are read only where the call may be in
    // place, and there they have an entry for each rank.
    let (own_is_empty, other_is_empty) = unsafe {
        if own == raw::MPI_IN_PLACE {
            let is_empty = match in_place.rank_and_size() {
                None => own_blocks.may_be_empty(),
                // A rank that has a block for itself cannot be passing an empty buffer.
                Some((rank, size)) => {
                    other_blocks.is_empty_for(rank)
                        && own_blocks.are_empty(size)
                        && own_blocks.datatype(rank).is_some_and(|own| {
                            in_place.suits_empty_bytes(own, other_blocks.datatype(rank))
                        })
                }
            };
            (is_empty, false)
        } else if own == other && !own.is_null() && own != MPI_IN_PLACE {
            // An empty slice may start where another does, and Open MPI takes that as in place too.
            match (in_place.rank_and_size(), own_blocks) {
                (Some((_, size)), _) => (own_blocks.are_empty(size), other_blocks.are_empty(size)),
                (None, Blocks::Equal(..)) => (own_blocks.are_empty(1), false),
                (None, _) => (false, false),
            }
        } else {
            (false, false)
        }
    };
    // SAFETY: as above.
    let other_is_empty =
        other_is_empty || (other == raw::MPI_IN_PLACE && unsafe { other_blocks.may_be_empty() });
    let for_mpi = |address, is_empty, empty| match address {
        _ if is_empty => empty,
        _ if address == MPI_IN_PLACE => raw::MPI_IN_PLACE,
        _ => address,
    };
    (for_mpi(own, own_is_empty, EMPTY[0]), for_mpi(other, other_is_empty, EMPTY[1]))
}

impl InPlace {
    /// `None` if this rank cannot make the call in place.
    unsafe fn rank_and_size(self) -> Option<(usize, usize)> {
        let (root, comm) = match self {
            Self::Never => return None,
            Self::AtRoot(root, comm) => (Some(root), comm),
            Self::Anywhere(comm) | Self::Allgatherv(comm) => (None, comm),
        };
        if comm == raw::MPI_COMM_NULL {
            return None;
        }
        let (mut is_inter, mut rank, mut size) = (1, 0, 0);
        // SAFETY: the caller vouches for the communicator.
        unsafe {
            raw::PMPI_Comm_test_inter(comm, &mut is_inter);
            raw::PMPI_Comm_rank(comm, &mut rank);
            raw::PMPI_Comm_size(comm, &mut size);
        }
        (is_inter == 0 && root.is_none_or(|root| root == rank))
            .then_some((rank as usize, size as usize))
    }

    /// Whether a call with these types is more likely to have an empty buffer at address 1.
    unsafe fn suits_empty_bytes(self, own: MPI_Datatype, other: Option<MPI_Datatype>) -> bool {
        // SAFETY: the caller vouches for the types.
        let may_be_unaligned = |datatype| unsafe { size(datatype) <= 1 || is_derived(datatype) };
        // Where both meanings are the same call, the sizes of the types must not come to differ.
        let keeps_algorithm = || own != raw::MPI_BYTE && other.is_some_and(may_be_unaligned);
        may_be_unaligned(own) && (!matches!(self, Self::Allgatherv(_)) || keeps_algorithm())
    }
}

impl Blocks {
    /// For a buffer that cannot be in place. One that plainly has data is left for MPI to refuse.
    unsafe fn may_be_empty(self) -> bool {
        match self {
            // SAFETY: the caller vouches for the type.
            Self::Equal(count, _) => count == 0 || unsafe { self.is_empty_for(0) },
            _ => true,
        }
    }

    unsafe fn are_empty(self, ranks: usize) -> bool {
        // SAFETY: the caller vouches for the arrays and types.
        (0..ranks).all(|rank| unsafe {
            // No block of an empty slice starts beyond its end.
            let starts_inside = || match self {
                Self::Varied(_, starts, _) | Self::Typed(_, starts, _) => {
                    let has_no_size = || self.datatype(rank).is_some_and(|it| size(it) == 0);
                    entry(starts, rank).is_some_and(|start| start <= 0 || has_no_size())
                }
                _ => true,
            };
            self.is_empty_for(rank) && starts_inside()
        })
    }

    /// False if the count or the type is missing.
    unsafe fn is_empty_for(self, rank: usize) -> bool {
        // SAFETY: the caller vouches for the arrays and types.
        unsafe {
            let count = match self {
                Self::Equal(count, _) => Some(count),
                Self::Varied(counts, ..) | Self::Adjacent(counts, _) | Self::Typed(counts, ..) => {
                    entry(counts, rank)
                }
            };
            count.is_some_and(|count| {
                self.datatype(rank).is_some_and(|datatype| count == 0 || size(datatype) == 0)
            })
        }
    }

    unsafe fn datatype(self, rank: usize) -> Option<MPI_Datatype> {
        let datatype = match self {
            Self::Equal(_, one) | Self::Varied(_, _, one) | Self::Adjacent(_, one) => one,
            // SAFETY: the caller vouches for the array.
            Self::Typed(.., datatypes) => unsafe { entry(datatypes, rank)? },
        };
        (is_memory(datatype.0) && datatype != raw::MPI_DATATYPE_NULL).then_some(datatype)
    }
}

/// False for null, and for the address of an empty slice.
fn is_memory<T>(pointer: *const T) -> bool {
    pointer.addr() >= 4096
}

unsafe fn entry<T: Copy>(array: *const T, index: usize) -> Option<T> {
    // SAFETY: the caller vouches for the array's length.
    is_memory(array).then(|| unsafe { *array.add(index) })
}

unsafe fn size(datatype: MPI_Datatype) -> raw::MPI_Count {
    let mut size = 0;
    // SAFETY: the caller vouches for the type.
    unsafe { raw::PMPI_Type_size_x(datatype, &mut size) };
    size
}

unsafe fn is_derived(datatype: MPI_Datatype) -> bool {
    let mut combiner = 0;
    // SAFETY: the caller vouches for the type.
    unsafe { raw::PMPI_Type_get_envelope(datatype, &mut 0, &mut 0, &mut 0, &mut combiner) };
    combiner != raw::MPI_COMBINER_NAMED as c_int
}
