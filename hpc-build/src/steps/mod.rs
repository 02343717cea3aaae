//! The kinds of step that a recipe is made of.

mod autotools;
mod c_build;
mod child;
mod cmake;
mod files;
mod kernels;
mod make;
mod run;
mod step;
mod wheel;

pub use autotools::Autotools;
pub use c_build::{CBuild, CTarget};
pub use child::serve_if_child;
pub use cmake::CMake;
pub use files::Files;
pub use kernels::Kernels;
pub use make::Make;
pub use run::Run;
pub use step::Step;
pub use wheel::Wheel;
