//! Batch systems' allocations.

/// One of these is set inside an allocation whose hosts and slots the launcher reads itself: those
/// of Slurm, PBS, Cobalt, Grid Engine and LSF. In a Flux job it runs on the one node, or stops.
pub const VARIABLES: [&str; 8] = [
    "SLURM_JOBID",
    "SLURM_JOB_ID",
    "PBS_JOBID",
    "COBALT_JOBID",
    "PE_HOSTFILE",
    "LSB_MCPU_HOSTS",
    "LSB_HOSTS",
    "LSB_DJOB_HOSTFILE",
];
