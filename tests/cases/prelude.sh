# What a case's script may use. It runs in an empty directory, with our tools on PATH.
set -euo pipefail

# on RANKS [MPIRUN OPTIONS] PROGRAM [ARGUMENTS]: a job on this machine. A hang is a failure.
on() { timeout -k 2 60 mpirun --oversubscribe --mca mpi_yield_when_idle 1 -n "$@"; }

# refused TEXT COMMAND...: the command fails by itself, without a crash, and its output has TEXT.
refused() {
    local text=$1 status=0
    shift
    "$@" >refusal 2>&1 || status=$?
    cat refusal
    case $status in 0 | 124 | 134 | 137 | 139) return 1 ;; esac
    grep -qF -- "$text" refusal
}
