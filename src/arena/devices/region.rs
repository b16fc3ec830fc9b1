//! The box of a volume, and whether a player is in it.

use glam::{Mat3, Vec3};
use serde::{Deserialize, Serialize};

use crate::arena::settings::Movement;
use crate::arena::state::PawnState;

/// A box that may be turned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Region {
    pub(super) centre: [f32; 3],
    /// Unit vectors.
    pub(super) axes: [[f32; 3]; 3],
    /// Half its size along each.
    pub(super) half: [f32; 3],
}

impl Region {
    /// The least box along the columns of `turn` that holds `points`.
    pub(super) fn around(points: impl Iterator<Item = Vec3>, turn: Mat3) -> Region {
        let local = points.map(|point| turn.transpose() * point);
        let [min, max] = local.fold([Vec3::MAX, Vec3::MIN], |[min, max], it| [min.min(it), max.max(it)]);
        let (centre, half) = (turn * min.midpoint(max), (max - min) / 2.0);
        Region { centre: centre.into(), axes: turn.to_cols_array_2d(), half: half.into() }
    }

    /// The lowest and highest corners of the upright box around it.
    pub(super) fn bounds(&self) -> [Vec3; 2] {
        let reach = Mat3::from_cols_array_2d(&self.axes).abs() * Vec3::from(self.half);
        [Vec3::from(self.centre) - reach, Vec3::from(self.centre) + reach]
    }

    /// Whether a player's collider touches it anywhere on the line from `start` to `end`, or after a teleport at `end`.
    /// At the box's edges the collider counts as square.
    pub(crate) fn is_crossed(&self, movement: &Movement, start: &PawnState, end: &PawnState) -> bool {
        let half_height = movement.height_in(end.crouched) / 2.0;
        let start = if start.teleports == end.teleports { start } else { end };
        let [from, to] =
            [start, end].map(|it| Vec3::from(it.position()) + Vec3::Y * half_height - Vec3::from(self.centre));
        let (mut enters, mut leaves) = (0.0f32, 1.0f32);
        for (axis, half) in self.axes.map(Vec3::from).into_iter().zip(self.half) {
            let reach = half + movement.radius + axis.y.abs() * (half_height - movement.radius);
            let (place, change) = (from.dot(axis), (to - from).dot(axis));
            if change != 0.0 {
                let (low, high) = ((-reach - place) / change, (reach - place) / change);
                (enters, leaves) = (enters.max(low.min(high)), leaves.min(low.max(high)));
            } else if place.abs() > reach {
                return false;
            }
        }
        enters <= leaves
    }
}
