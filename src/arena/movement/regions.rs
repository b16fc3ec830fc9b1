//! Tests whether a player touches a trigger region, such as a jump pad, at any point of a step.

use glam::Vec3;

use super::state::PawnState;
use crate::arena::config::Movement;
use crate::arena::level::region::Region;

impl Region {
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
