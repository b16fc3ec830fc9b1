//! Rays, hitbox shapes and the level's collision mesh.
//!
//! The server and the client share this code, so movement and shots give the same results on both. Distances are in
//! metres, and the axes are right-handed with Y up, as in glTF and Godot.

mod aim;
mod branchless;
mod bvh;
mod level;
mod mesh;
mod occlusion;
mod query_cache;
mod ray_fan;
mod shape;
mod solid;
mod triangle;

pub use aim::{Aim, Ray};
pub(crate) use aim::{from_mm, nearest_mm, pitch_rotation, to_mm, yaw_rotation};
pub(crate) use branchless::filter_branchless;
pub use level::{Level, LevelError};
pub(crate) use occlusion::{OccluderCache, OcclusionTest, OutOfRays};
pub(crate) use ray_fan::RayFan;
pub use shape::Shape;
pub(crate) use solid::{capsule, cuboid, cylinder};
pub(crate) use triangle::Triangle;
