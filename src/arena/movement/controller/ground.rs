//! Ground detection for the character controller: decides whether a body (a player's capsule) is standing, and on which
//! surface. A body can stand on a walkable face, in a wedge between steep surfaces, or on the edge of a step. The code
//! that moves a body calls these methods before and after each move. Lengths are in metres.
//!
//! A `Contact` is the point of a triangle that is nearest to the body. Its `normal` points from there to the body, and
//! its `face_normal_y` is the Y of the triangle's own normal. A face is *walkable* if it is within the slope limit.

use glam::DVec3;

use super::body::{Ground, MovingBody, RESTING_GAP_M};
use super::capsule::{Contact, SLOP_M};
use super::nearby::{CONTACT_GAP_M, CollisionFilter};
use super::slide::{ShortList, slide};
use super::steps::{MIN_TREAD_M, StepProfile};

/// The sine of 15 degrees. A body that touches no walkable face, as in a gully or on a ridge, is supported only if the
/// line that it would slip along is within this angle of horizontal.
const MAX_WEDGE_SLIP: f64 = 0.2588;

impl MovingBody<'_> {
    /// Returns whether `contact` is a floor: a walkable face, or an edge of such a face, that is far enough under the
    /// body to support the body.
    pub(crate) fn is_floor(&self, contact: &Contact) -> bool {
        contact.normal.y.min(contact.face_normal_y) >= self.limits.min_ground_normal_y
    }

    /// Returns the lowest of the `contacts` that are floors. Taking the lowest keeps a wide body that leans on a high
    /// edge from counting as standing on that edge.
    pub(crate) fn lowest_floor<'c>(&self, contacts: &'c [Contact]) -> Option<&'c Contact> {
        contacts.iter().filter(|contact| self.is_floor(contact)).min_by(|a, b| a.point.y.total_cmp(&b.point.y))
    }

    /// Returns the ground that `contacts` give the body, if any. The first choice is a floor, the second is a set of
    /// surfaces that wedge the body, and the last is the edge of a step that the body is part of the way up.
    pub(crate) fn find_ground(&self, contacts: &[Contact]) -> Option<Ground> {
        if let Some(floor) = self.lowest_floor(contacts) {
            return Some(Ground::at(floor, floor.normal));
        }

        let mut below = contacts.iter().filter(|contact| contact.normal.y > 0.0);
        let lowest = below.clone().max_by(|a, b| a.normal.y.total_cmp(&b.normal.y))?;
        let normals: ShortList<DVec3> = contacts.iter().map(|contact| contact.normal).collect();
        // `slip` is the part of a unit fall that the surfaces allow, and `support` is the direction in which they push.
        let slip = slide(DVec3::NEG_Y, &normals);
        let support = (slip + DVec3::Y).normalize_or_zero();
        if slip.length() <= MAX_WEDGE_SLIP && support.y >= self.limits.min_ground_normal_y {
            return Some(Ground::at(lowest, support));
        }

        let edge = below.find(|contact| self.step_profile(contact).and_then(|profile| profile.step_top()).is_some())?;
        // A wide body touches a stair far above its feet, but its next step down is measured from the feet.
        let feet_y = edge.point.y - self.limits.radius * (1.0 - edge.normal.y);
        Some(Ground { height: feet_y, ..Ground::at(edge, DVec3::Y) })
    }

    /// Returns the vertical cross-section of the level through `contact`, from which a step's top is found, or `None`
    /// if the obstacle is plainly not a step.
    pub(crate) fn step_profile(&self, contact: &Contact) -> Option<StepProfile<'_>> {
        StepProfile::through(contact, &self.nearby, self.limits).filter(|_| !self.is_taller_than_a_step(contact))
    }

    /// Returns whether the obstacle at `contact` is still there one step height higher, with no room for a tread (the
    /// flat top of a step) in between. Most obstacles are such walls and banks, and this test is far quicker than
    /// sampling a `StepProfile`.
    fn is_taller_than_a_step(&self, contact: &Contact) -> bool {
        let rise = self.limits.step_height + 2.0 * SLOP_M;
        let outward = contact.normal.with_y(0.0);
        // A sloping face leans this far away from the body over the rise.
        let lean =
            if contact.is_face { outward * (rise * contact.normal.y / outward.length_squared()) } else { DVec3::ZERO };
        let above = contact.point + DVec3::Y * rise - lean;
        let across = outward.normalize_or_zero() * (MIN_TREAD_M - 2.0 * SLOP_M);
        let (from, to) = ((above + across / 2.0).as_vec3(), (above - across).as_vec3());
        self.nearby.has_cached_wall_across(from, to, self.limits.min_ground_normal_y)
    }

    /// Returns the contact that would support the body after the horizontal move `stride`. Only a walkable face whose
    /// plane the body already rests on counts. Returns `None` if the move would end over no such face.
    pub(crate) fn floor_after(&mut self, stride: DVec3) -> Option<Contact> {
        let capsule = self.capsule();
        let min_normal_y = self.limits.min_ground_normal_y;
        let motion_bounds = [stride.min(DVec3::ZERO) - CONTACT_GAP_M, stride.max(DVec3::ZERO) + CONTACT_GAP_M];
        let mut walkable = self
            .nearby
            .candidates(&capsule, motion_bounds, move |triangle| f64::from(triangle.normal.y.abs()) >= min_normal_y);
        walkable.find_map(|&(ref triangle, mover)| {
            let plane = capsule.plane_distance(triangle);
            let rests_on_plane = plane.normal.y >= min_normal_y && plane.gap.abs() < RESTING_GAP_M;
            if !rests_on_plane {
                return None;
            }
            let motion = stride.with_y(Ground::gradient_of(plane.normal).dot(stride));
            Some(Contact { mover, ..capsule.face_contact(&plane, motion, triangle)? })
        })
    }

    /// Sweeps down by up to `depth` without moving the body. Returns `None` if the sweep hits nothing. Otherwise
    /// returns how far the body can drop, and the ground at that place if the body can stand there.
    pub(crate) fn probe_ground(&mut self, depth: f64) -> Option<(f64, Option<Ground>)> {
        let capsule = self.capsule();
        let hit = self.nearby.sweep(&capsule, DVec3::NEG_Y * (depth + CONTACT_GAP_M), CollisionFilter::LevelAndMovers);
        let hit = hit.filter(|hit| hit.distance < depth + CONTACT_GAP_M || hit.approach < CONTACT_GAP_M)?;
        if hit.contact.is_face && self.is_floor(&hit.contact) {
            // Rounding may have left the body slightly inside the floor, so the drop can be negative.
            return Some((hit.distance.max(-2.0 * SLOP_M), Some(Ground::at(&hit.contact, hit.contact.normal))));
        }
        let drop = hit.distance.max(0.0);
        let contacts = self.nearby.contacts(&capsule.moved(DVec3::NEG_Y * drop));
        Some((drop, self.find_ground(&contacts)))
    }
}
