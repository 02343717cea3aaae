//! How hard each part of Open MPI is optimised. Whatever is not listed gets `-O2`.

use hpc_build::{Tuning, feature};

/// Upstream's own level, for the code that matches, moves and reduces messages.
const HOT: &str =
    "ompi/mca/pml/ob1/* ompi/mca/pml/ucx/* ompi/op/* ompi/mca/op/base/* ompi/request/*
    opal/mca/btl/sm/* opal/mca/btl/self/* opal/runtime/opal_progress.c";

/// Argument checks in front of a call through a pointer, and code that waits for a disk or builds
/// a communicator, a datatype or a schedule.
const LIGHT: &str = "oshmem/shmem/c/* ompi/mpi/c/file_* ompi/mpi/c/type_* ompi/mpi/c/group_* ompi/mpi/c/comm_*
    ompi/mca/io/* ompi/mca/common/ompio/* ompi/mca/fcoll/* ompi/mca/fbtl/* ompi/mca/fs/* ompi/mca/sharedfp/* ompi/file/*
    ompi/communicator/* ompi/group/* ompi/attribute/* ompi/proc/* ompi/mca/topo/* 3rd-party/treematch/*
    ompi/mca/coll/sm/* ompi/mca/coll/sync/* ompi/mca/coll/ftagree/* ompi/mca/coll/adapt/* ompi/mca/coll/inter/*
    opal/mca/base/* oshmem/mca/memheap/ptmalloc/*";

/// Start-up, shut-down, diagnostics and tools.
const COLD: &str = "*/tools/* */monitoring/* ompi/mca/vprotocol/* ompi/mca/pml/v/* ompi/mca/hook/* ompi/dpm/*
    ompi/debuggers/* ompi/errhandler/* ompi/info/* ompi/instance/* ompi/mpi/tool/* ompi/runtime/* oshmem/info/*
    oshmem/runtime/* opal/runtime/* opal/mca/if/* opal/mca/hwloc/* opal/mca/pmix/* opal/mca/reachable/*
    opal/mca/shmem/* opal/mca/installdirs/* opal/util/* *_base_frame.c *_select.c";

pub fn tuning() -> Tuning {
    Tuning::new()
        // Some of these include a header that renames OpenSHMEM's functions for whatever follows.
        .keep_apart(feature("oshmem").then_some("oshmem/shmem/c/*"))
        // Its header shares an include guard with that of dynamic_gen2.
        .keep_apart(["ompi/mca/fcoll/dynamic/*"])
        .optimize("-O3", HOT.split_whitespace())
        .optimize("-O2", ["opal/util/bipartite_graph.c", "opal/util/crc.c", "opal/util/proc.c"])
        .optimize("-O1 -foptimize-sibling-calls", LIGHT.split_whitespace())
        .optimize("-Og", COLD.split_whitespace())
        .clashing_header("static-components.h")
        .unguarded_headers([
            "ompi/mca/osc/base/osc_base_obj_convert.h",
            "ompi/mca/coll/adapt/coll_adapt_context.h",
            "ompi/mca/coll/adapt/coll_adapt_item.h",
        ])
}
