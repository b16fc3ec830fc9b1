//! Rays, hitbox shapes and the level's collision mesh.
//!
//! The server and the client share this code, so movement and shots give the same results on both. Distances are in
//! metres, and the axes are right-handed with Y up, as in glTF and Godot.

mod aim;
mod bvh;
mod level;
mod mesh;
mod query_cache;
mod shadow;
mod shape;
mod sieve;
mod solid;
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
