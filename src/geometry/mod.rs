//! Rays, shapes and the level mesh. Metres, Y up, right-handed, as in glTF and Godot.

mod aim;
mod level;
mod mesh;
mod recent;
mod shape;
mod sieve;
mod solid;
mod tree;
mod triangle;

pub use aim::{Aim, Ray};
pub(crate) use aim::{from_mm, nearest_mm, tilt, to_mm, turn};
pub use level::{Level, LevelError};
pub use shape::Shape;
pub(crate) use sieve::sieve;
pub(crate) use solid::{capsule, cuboid, cylinder};
pub(crate) use triangle::Triangle;
