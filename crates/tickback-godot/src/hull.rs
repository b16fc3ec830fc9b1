//! Computes convex hulls for the add-on's level baker, which turns a Godot scene's colliders into triangles.
//!
//! Godot keeps only the points of a convex shape, so the baker asks this class for the shape's faces.

use godot::prelude::*;
use parry3d::math::Vector;
use parry3d::transformation::try_convex_hull;

/// Gives GDScript a function that computes a convex hull. The class has no state.
#[derive(GodotClass)]
#[class(init, tool)]
struct TickbackNativeHull;

#[godot_api]
impl TickbackNativeHull {
    /// Returns the convex hull of `points`, as three anticlockwise corners for each triangle. Points that are not
    /// finite are ignored. The result is empty if the points enclose no area.
    #[func]
    fn faces(&self, points: PackedVector3Array) -> PackedVector3Array {
        let finite = points.as_slice().iter().filter(|point| point.is_finite());
        let points: Vec<_> = finite.map(|point| Vector::from_array(point.to_array())).collect();
        let (corners, faces) = try_convex_hull(&points).unwrap_or_default();
        faces.iter().flatten().map(|&index| Vector3::from_array(corners[index as usize].to_array())).collect()
    }
}
