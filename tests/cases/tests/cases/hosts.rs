//! Which hosts, cores and interfaces a job uses.
