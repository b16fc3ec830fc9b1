//! The character controller's fast path, which `Controller::move_and_slide` tries first. Most moves go through open
//! air, or across one plane of ground with nothing in the way. Such a move needs no sweep, because the planes of the
//! nearby triangles are enough to show that the way is clear. A `MovingBody` is a player's capsule, and lengths are in
//! metres.

use glam::DVec3;

use super::body::{Ground, MovingBody, RESTING_GAP_M};
use super::nearby::CONTACT_GAP_M;
use crate::geometry::Triangle;

/// A move that approaches a plane by less than this distance runs along the plane.
const NEGLIGIBLE_APPROACH_M: f64 = 1e-6;

impl MovingBody<'_> {
    /// Moves the body at its velocity for `seconds` and returns true, if the move is no longer than the capsule's
    /// radius and is plainly unobstructed. A body that `is_grounded` must also end the move on a walkable face in the
    /// plane that the body stands on. Otherwise returns false and leaves the body where it was.
    pub(crate) fn try_unobstructed_move(&mut self, seconds: f64, is_grounded: bool) -> bool {
        let capsule = self.capsule();
        let mut motion = self.velocity * seconds;
        if motion.length_squared() > capsule.radius * capsule.radius {
            return false;
        }
        let mut floor = None;
        if is_grounded {
            floor = self.floor_after(motion.with_y(0.0));
            let Some(floor) = floor else { return false };
            motion.y = Ground::gradient_of(floor.normal).dot(motion);
        }
        // A plane is no obstacle if the body is not sunk into it, and either ends out of contact with it or does not
        // approach it.
        let stays_clear = |(triangle, _): &(Triangle, _)| {
            let plane = capsule.plane_distance(triangle);
            let gap_change = plane.normal.dot(motion);
            plane.gap > -RESTING_GAP_M
                && (plane.gap + gap_change > CONTACT_GAP_M || gap_change > -NEGLIGIBLE_APPROACH_M)
        };
        let motion_bounds = [motion.min(DVec3::ZERO) - CONTACT_GAP_M, motion.max(DVec3::ZERO) + CONTACT_GAP_M];
        if !self.nearby.candidates(&capsule, motion_bounds, |_| true).all(stays_clear) {
            return false;
        }
        self.feet += motion;
        if let Some(contact) = floor {
            // Snap the feet onto the floor.
            self.feet.y -= contact.gap / contact.normal.y;
            self.velocity.y = 0.0;
            self.ground = Some(Ground::at(&contact, contact.normal));
        }
        true
    }
}
