//! Collectives, reductions and one-sided calls.
