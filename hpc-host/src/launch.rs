//! The variables that decide where a launcher starts its ranks.

/// One of these is set inside an allocation whose hosts and slots the launcher reads itself: those
/// of Slurm, PBS, Cobalt, Grid Engine and LSF. In a Flux job it runs on the one node, or stops.
/// Without them, a job stays on this machine.
pub const ALLOCATION: [&str; 8] = [
    "SLURM_JOBID",
    "SLURM_JOB_ID",
    "PBS_JOBID",
    "COBALT_JOBID",
    "PE_HOSTFILE",
    "LSB_MCPU_HOSTS",
    "LSB_HOSTS",
    "LSB_DJOB_HOSTFILE",
];

/// Lets Open MPI's launcher run as root, as it must in most containers.
pub const ALLOW_ROOT: [(&str, &str); 2] =
    [("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")];
