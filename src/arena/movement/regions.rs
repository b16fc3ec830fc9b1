//! Tests whether a player touches a trigger region, such as a jump pad's box, at any point of a movement step. Pawns
//! (the players' movement code) use the test to find the volumes that a player touches, and the server uses it for hurt
//! volumes and for the triggers of lifts and doors. The whole path is tested, so a fast player cannot skip a thin
//! region.

use glam::Vec3;

use super::state::PawnState;
use crate::arena::config::Movement;
use crate::arena::level::region::Region;

impl Region {
    /// Returns whether a player's collider touches this region anywhere on the straight line from `start` to `end`. If
    /// the player teleported between the two states, only `end` is tested. `movement` gives the collider's size.
    ///
    /// The test clips the path of the collider's centre against the region's oriented box, which is grown by the
    /// collider's extent along each axis. The collider therefore counts as square at the box's edges.
    pub(crate) fn is_touched_between(&self, movement: &Movement, start: &PawnState, end: &PawnState) -> bool {
        let half_height = movement.collider_height(end.crouched) / 2.0;
        let start = if start.teleports == end.teleports { start } else { end };
        let relative_centre =
            |state: &PawnState| Vec3::from(state.position()) + Vec3::Y * half_height - Vec3::from(self.centre);
        let (from, to) = (relative_centre(start), relative_centre(end));
        // These are the fractions of the path at which the collider enters and leaves the box.
        let (mut enters, mut leaves) = (0.0f32, 1.0f32);
        for (axis, half_size) in self.axes.map(Vec3::from).into_iter().zip(self.half) {
            let reach = half_size + movement.radius + axis.y.abs() * (half_height - movement.radius);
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
}
