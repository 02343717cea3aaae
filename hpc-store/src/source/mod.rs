//! From a pin, or the user's replacement for it, to a source tree.

mod archive;
mod debian;
mod git;
mod http;
mod mirror;
mod origins;
pub mod patch;
mod pin;
mod replacement;
mod unpack;

pub use origins::{Fetched, Origins};
pub use pin::{Archive, Form, Pin};
pub use replacement::Replacement;
