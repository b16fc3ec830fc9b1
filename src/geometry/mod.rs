//! Rays, shapes and the level mesh. Metres, Y up, right-handed, as in glTF and Godot.

mod aim;
mod level;
mod mesh;
mod recent;
mod shadow;
mod shape;
mod sieve;
mod solid;
mod tree;
mod triangle;
mod wheel;

pub use aim::{Aim, Ray};
pub(crate) use aim::{from_mm, nearest_mm, tilt, to_mm, turn};
pub use level::{Level, LevelError};
pub(crate) use shadow::{Blockers, OutOfRays, Shadows};
pub use shape::Shape;
pub(crate) use sieve::sieve;
pub(crate) use solid::{capsule, cuboid, cylinder};
pub(crate) use triangle::Triangle;
pub(crate) use wheel::Wheel;
