//! Rays, shapes and the level mesh. Metres, Y up, right-handed, as in glTF and Godot.

mod aim;
mod level;
mod mesh;
mod shape;
mod tree;
mod triangle;

pub use aim::{Aim, Ray};
pub(crate) use aim::{from_mm, to_mm, turn};
pub use level::{Level, LevelError};
pub use shape::Shape;
pub(crate) use triangle::Triangle;
