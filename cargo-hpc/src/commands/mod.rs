//! One module for each subcommand, and the options that they share.

pub mod bundle;
pub mod cache;
pub mod doctor;
pub mod env;
mod host_names;
mod hosts;
mod program_arguments;
pub mod run;
mod selection;
pub mod vendor;
