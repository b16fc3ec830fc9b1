//! What a body can stand on.

use glam::DVec3;

use super::body::{Ground, MovingBody, TOUCHING};
use super::capsule::{Contact, SLOP};
use super::cone::{Few, slide};
use super::nearby::{Among, NEAR};
use super::steps::{Profile, TREAD};

/// Where no walkable face is touched, as in a gully or on a ridge, only a support within 15 degrees of level holds.
/// This is the sine of that.
const NEARLY_LEVEL: f64 = 0.2588;

impl MovingBody<'_> {
    /// Whether a contact is with a walkable face or its rim, and is far enough under the body to bear it.
    pub(crate) fn is_floor(&self, contact: &Contact) -> bool {
        contact.normal.y.min(contact.flatness) >= self.limits.flat_enough
    }

    /// The lowest, so that a wide body which leans on a high edge is not taken to stand on it.
    pub(crate) fn floor_among<'c>(&self, contacts: &'c [Contact]) -> Option<&'c Contact> {
        contacts.iter().filter(|contact| self.is_floor(contact)).min_by(|a, b| a.point.y.total_cmp(&b.point.y))
    }

    /// A floor; or else surfaces that wedge the body; or else the edge of a step that it is part of the way up.
    pub(crate) fn ground_among(&self, contacts: &[Contact]) -> Option<Ground> {
        if let Some(floor) = self.floor_among(contacts) {
            return Some(Ground::at(floor, floor.normal));
        }
        let below = contacts.iter().filter(|contact| contact.normal.y > 0.0);
        let lowest = below.clone().max_by(|a, b| a.normal.y.total_cmp(&b.normal.y))?;
        let normals: Few<DVec3> = contacts.iter().map(|contact| contact.normal).collect();
        let slip = slide(DVec3::NEG_Y, &normals);
        let support = (slip + DVec3::Y).normalize_or_zero();
        if slip.length() <= NEARLY_LEVEL && support.y >= self.limits.flat_enough {
            return Some(Ground::at(lowest, support));
        }
        let is_step = |contact: &&Contact| self.profile(contact).and_then(|profile| profile.step()).is_some();
        // A wide body touches a stair far above its feet, and it is from the feet that its next step down counts.
        let edge = below.into_iter().find(is_step)?;
        Some(Ground { height: edge.point.y - self.limits.radius * (1.0 - edge.normal.y), ..Ground::at(edge, DVec3::Y) })
    }

    /// The level around a contact, if that may be with a step.
    pub(crate) fn profile(&self, contact: &Contact) -> Option<Profile<'_>> {
        Profile::through(contact, &self.nearby, self.limits).filter(|_| !self.goes_on_up(contact))
    }

    /// Whether what a contact is with is still there a step higher up, with no tread between. Most things in the way
    /// are such walls and banks, and this is far quicker than a [`Profile`].
    fn goes_on_up(&self, contact: &Contact) -> bool {
        let (rise, out) = (self.limits.step + 2.0 * SLOP, contact.normal.with_y(0.0));
        let lean = if contact.is_face { out * (rise * contact.normal.y / out.length_squared()) } else { DVec3::ZERO };
        let (above, across) = (contact.point + DVec3::Y * rise - lean, out.normalize_or_zero() * (TREAD - 2.0 * SLOP));
        self.nearby
            .holds_a_wall_across([above + across / 2.0, above - across].map(|it| it.as_vec3()), self.limits.flat_enough)
    }

    /// Where a walkable face that the body is level with would bear it after `stride`, if one would.
    pub(crate) fn floor_after(&mut self, stride: DVec3) -> Option<Contact> {
        let (capsule, flat_enough) = (self.capsule(), self.limits.flat_enough);
        let moves = [stride.min(DVec3::ZERO) - NEAR, stride.max(DVec3::ZERO) + NEAR];
        let mut near = self.nearby.within(&capsule, moves, move |it| f64::from(it.normal.y.abs()) >= flat_enough);
        near.find_map(|&(ref triangle, mover)| {
            let plane =
                Some(capsule.plane(triangle)).filter(|it| it.normal.y >= flat_enough && it.gap.abs() < TOUCHING)?;
            let along = stride.with_y(Ground::slope_of(plane.normal).dot(stride));
            Some(Contact { mover, ..capsule.face_contact(&plane, along, triangle)? })
        })
    }

    /// How far the body falls before it meets anything, if that is under `depth`, and the ground there.
    pub(crate) fn look_down(&mut self, depth: f64) -> Option<(f64, Option<Ground>)> {
        let capsule = self.capsule();
        let hit = self.nearby.sweep(&capsule, DVec3::NEG_Y * (depth + NEAR), Among::Everything);
        let hit = hit.filter(|hit| hit.distance < depth + NEAR || hit.approach < NEAR)?;
        if hit.contact.is_face && self.is_floor(&hit.contact) {
            // Rounding may have left it a little inside.
            return Some((hit.distance.max(-2.0 * SLOP), Some(Ground::at(&hit.contact, hit.contact.normal))));
        }
        let drop = hit.distance.max(0.0);
        let contacts = self.nearby.touching(&capsule.moved(DVec3::NEG_Y * drop));
        Some((drop, self.ground_among(&contacts)))
    }
}
