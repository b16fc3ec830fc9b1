//! The usual move, in open air or across one plane of ground with nothing in the way. It needs no sweep: the planes of
//! the nearby triangles alone show that it is free.

use glam::DVec3;

use super::body::{Ground, MovingBody, TOUCHING};
use super::nearby::NEAR;
use crate::geometry::Triangle;

impl MovingBody<'_> {
    /// Makes the move of `seconds` if it is such a one, and returns whether it was.
    pub(crate) fn cross_the_open(&mut self, seconds: f64, is_grounded: bool) -> bool {
        let (capsule, mut motion) = (self.capsule(), self.velocity * seconds);
        if motion.length_squared() > capsule.radius * capsule.radius {
            return false;
        }
        let mut floor = None;
        if is_grounded {
            floor = self.floor_after(motion.with_y(0.0));
            let Some(floor) = floor else { return false };
            motion.y = Ground::slope_of(floor.normal).dot(motion);
        }
        let stays_clear = |(triangle, _): &(Triangle, _)| {
            let plane = capsule.plane(triangle);
            let change = plane.normal.dot(motion);
            plane.gap > -TOUCHING && (plane.gap + change > NEAR || change > -1e-6)
        };
        if !self
            .nearby
            .within(&capsule, [motion.min(DVec3::ZERO) - NEAR, motion.max(DVec3::ZERO) + NEAR], |_| true)
            .all(stays_clear)
        {
            return false;
        }
        self.feet += motion;
        if let Some(contact) = floor {
            (self.feet.y, self.velocity.y) = (self.feet.y - contact.gap / contact.normal.y, 0.0);
            self.ground = Some(Ground::at(&contact, contact.normal));
        }
        true
    }
}
