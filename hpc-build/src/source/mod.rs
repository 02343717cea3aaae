//! From a pin, or the user's replacement for it, to a source tree.

mod debian;
pub(crate) mod git;
mod mirror;
mod origins;
pub mod patch;
mod pin;
mod replacement;
mod unpack;

pub use origins::Origins;
pub use pin::{Archive, Form, Pin};
pub(crate) use replacement::Replacement;
pub use unpack::unpack_wheel;
pub(crate) use unpack::{Selection, unpack};
