//! The box of a volume, and whether a player is in it.

use glam::{Mat3, Vec3};
use serde::{Deserialize, Serialize};

/// A box that may be turned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Region {
    pub(crate) centre: [f32; 3],
    /// Unit vectors.
    pub(crate) axes: [[f32; 3]; 3],
    /// Half its size along each.
    pub(crate) half: [f32; 3],
}

impl Region {
    /// The least box along the columns of `turn` that holds `points`.
    pub(crate) fn around(points: impl Iterator<Item = Vec3>, turn: Mat3) -> Region {
        let local = points.map(|point| turn.transpose() * point);
        let [min, max] = local.fold([Vec3::MAX, Vec3::MIN], |[min, max], it| [min.min(it), max.max(it)]);
        let (centre, half) = (turn * min.midpoint(max), (max - min) / 2.0);
        Region { centre: centre.into(), axes: turn.to_cols_array_2d(), half: half.into() }
    }

    /// The lowest and highest corners of the upright box around it.
    pub(crate) fn bounds(&self) -> [Vec3; 2] {
        let reach = Mat3::from_cols_array_2d(&self.axes).abs() * Vec3::from(self.half);
        [Vec3::from(self.centre) - reach, Vec3::from(self.centre) + reach]
    }
}
