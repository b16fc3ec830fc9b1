//! The oriented box that gives a trigger volume, or the trigger of a lift or a door, its shape. The `build` module fits
//! a region around the mesh of a node in the level. The test of a player against a region is in `movement/regions.rs`.

use glam::{Mat3, Vec3};
use serde::{Deserialize, Serialize};

/// An oriented bounding box, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Region {
    pub(crate) centre: [f32; 3],
    /// The box's three axes, as unit vectors in the world.
    pub(crate) axes: [[f32; 3]; 3],
    /// Half of the box's size along each of `axes`.
    pub(crate) half: [f32; 3],
}

impl Region {
    /// Returns the smallest box that contains `points` and whose axes are the columns of `rotation`.
    pub(crate) fn around(points: impl Iterator<Item = Vec3>, rotation: Mat3) -> Region {
        let (mut min, mut max) = (Vec3::MAX, Vec3::MIN);
        for point in points {
            let local = rotation.transpose() * point;
            min = min.min(local);
            max = max.max(local);
        }
        let centre = rotation * min.midpoint(max);
        let half = (max - min) / 2.0;
        Region { centre: centre.into(), axes: rotation.to_cols_array_2d(), half: half.into() }
    }

    /// Returns whether the straight line from `from` to `to` meets this box. `margin` receives each axis of the box,
    /// and returns how far to grow the box along that axis.
    pub(crate) fn meets_path(&self, from: Vec3, to: Vec3, margin: impl Fn(Vec3) -> f32) -> bool {
        let (from, to) = (from - Vec3::from(self.centre), to - Vec3::from(self.centre));
        // These are the fractions of the path at which it enters and leaves the box.
        let (mut enters, mut leaves) = (0.0f32, 1.0f32);
        for (axis, half_size) in self.axes.map(Vec3::from).into_iter().zip(self.half) {
            let reach = half_size + margin(axis);
            let position = from.dot(axis);
            let change = (to - from).dot(axis);
            if change != 0.0 {
                let (low, high) = ((-reach - position) / change, (reach - position) / change);
                enters = enters.max(low.min(high));
                leaves = leaves.min(low.max(high));
            } else if position.abs() > reach {
                return false;
            }
        }
        enters <= leaves
    }

    /// Returns the lowest and highest corners of the region's axis-aligned bounding box.
    pub(crate) fn bounds(&self) -> [Vec3; 2] {
        let reach = Mat3::from_cols_array_2d(&self.axes).abs() * Vec3::from(self.half);
        [Vec3::from(self.centre) - reach, Vec3::from(self.centre) + reach]
    }
}
