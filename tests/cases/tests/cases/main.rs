//! Each case is a bash script that must succeed. In it, `./name` is the program `c/name.c`, and
//! `prelude.sh` defines the helpers.

#[macro_use]
mod script;

mod collectives;
mod datatypes;
mod files;
mod hosts;
mod launcher;
mod messages;
