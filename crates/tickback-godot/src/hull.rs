//! The convex hull that the baker needs, since Godot keeps only the points of a convex shape.

use godot::prelude::*;
use parry3d::math::Vector;
use parry3d::transformation::try_convex_hull;

#[derive(GodotClass)]
#[class(init, tool)]
struct TickbackNativeHull;

#[godot_api]
impl TickbackNativeHull {
    /// Three corners for each triangle. There are none if the points enclose no area.
    #[func]
    fn faces(&self, points: PackedVector3Array) -> PackedVector3Array {
        let finite = points.as_slice().iter().filter(|point| point.is_finite());
        let points: Vec<_> = finite.map(|point| Vector::from_array(point.to_array())).collect();
        let (corners, faces) = try_convex_hull(&points).unwrap_or_default();
        faces.iter().flatten().map(|&index| Vector3::from_array(corners[index as usize].to_array())).collect()
    }
}
