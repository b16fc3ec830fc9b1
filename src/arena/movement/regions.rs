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
        let centre = |state: &PawnState| Vec3::from(state.position()) + Vec3::Y * half_height;
        let extent = |axis: Vec3| movement.radius + axis.y.abs() * (half_height - movement.radius);
        self.meets_path(centre(start), centre(end), extent)
    }
}
