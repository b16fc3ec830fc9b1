//! Depenetration for the character controller: moves a body out of geometry that it overlaps. An overlap comes from a
//! bad spawn, from rounding to millimetres, or from a mover (a lift or a door) that has run into the body. The
//! `Controller` calls these methods before a full move, and whenever movers are near. Lengths are in metres.
//!
//! A *contact* is a surface that touches the body's capsule. Its `gap` is negative for an overlap, and `is_face` is
//! false at an edge or a corner. A *weightless* body has no gravity, and is pushed only horizontally.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DVec3;

use super::body::MovingBody;
use super::capsule::{Contact, SLOP_M};
use super::nearby::CollisionFilter;
use super::slide::{MAX_SURFACES, ShortList, slide};

/// An overlap no deeper than this comes from rounding, and is left alone.
const TOLERATED_OVERLAP_M: f64 = 0.0015;
/// The most pushes that one depenetration tries.
const MAX_PUSHES: usize = 4;
/// The number of passes over the contacts when solving for one push.
const SOLVER_PASSES: usize = 16;
/// A body is squeezed if, after depenetration, a mover is still deeper inside it than this fraction of its radius.
const SQUEEZE_FRACTION: f64 = 0.25;
/// The distances at which a squeezed body looks for a free place, in multiples of its radius.
const ESCAPE_RADII: [f64; 5] = [0.5, 1.0, 1.5, 2.0, 3.0];
/// A contact whose normal has a greater Y than this is almost directly under the body.
const UNDERFOOT_NORMAL_Y: f64 = 0.98;

impl MovingBody<'_> {
    /// Moves the body out of any overlap, as far as the level allows, and returns the body's contacts afterwards,
    /// deepest first. If no push helps, as in a gap that is slightly too tight, the body stays where it is.
    pub(crate) fn depenetrate(&mut self) -> ShortList<Contact> {
        let depth = |contacts: &[Contact]| contacts.first().map_or(0.0, |deepest| -deepest.gap);
        let mut contacts = self.contacts();
        if depth(&contacts) <= TOLERATED_OVERLAP_M {
            return contacts;
        }
        let mut best_feet = self.feet;
        let mut best_contacts = contacts;
        for _ in 0..MAX_PUSHES {
            self.push_along_level(self.separating_push(&contacts));
            contacts = self.contacts();
            if depth(&contacts) < depth(&best_contacts) - TOLERATED_OVERLAP_M / 3.0 {
                best_feet = self.feet;
                best_contacts = contacts;
            }
            if depth(&contacts) <= TOLERATED_OVERLAP_M {
                break;
            }
        }
        self.feet = best_feet;
        best_contacts
    }

    /// Moves the body out of the movers. Returns false if a mover squeezes the body and the body has nowhere to go.
    pub(crate) fn yield_to_movers(&mut self) -> bool {
        let min_gap = -SQUEEZE_FRACTION * self.limits.radius;
        let is_squeezed = self.depenetrate().iter().any(|contact| contact.mover.is_some() && contact.gap < min_gap);
        !is_squeezed || self.escape_sideways()
    }

    /// Moves the body by the displacement `push`, sliding along the static level and ignoring the movers.
    pub(crate) fn push_along_level(&mut self, push: DVec3) {
        let mut normals = ShortList::default();
        let mut remaining = 1.0;
        for _ in 0..MAX_SURFACES {
            let Some((fraction, contact)) =
                self.sweep_move(slide(push * remaining, &normals), CollisionFilter::LevelOnly)
            else {
                return;
            };
            remaining *= 1.0 - fraction;
            normals.push(contact.normal);
        }
    }

    /// Returns roughly the shortest displacement that clears all `contacts`. A floor pushes straight up, so that a body
    /// does not creep down a slope. A steep surface that a standing body leans on pushes sideways, so that the body is
    /// not lifted up that surface.
    fn separating_push(&self, contacts: &[Contact]) -> DVec3 {
        let floor_point = self.lowest_floor(contacts).map(|floor| floor.point);
        let mut push = DVec3::ZERO;
        for contact in contacts.iter().cycle().take(SOLVER_PASSES * contacts.len()) {
            let supports_body = self.is_floor(contact)
                && (contact.is_face || floor_point == Some(contact.point) || contact.normal.y > UNDERFOOT_NORMAL_Y);
            let direction = if self.limits.is_weightless {
                contact.normal.with_y(0.0)
            } else if supports_body {
                DVec3::Y
            } else if floor_point.is_some() && contact.normal.y > 0.0 {
                contact.normal.with_y(0.0).normalize_or_zero()
            } else {
                contact.normal
            };
            let depth_left = (-contact.gap - push.dot(contact.normal)).max(0.0);
            // The lower limit of 0.1 keeps the push finite when `direction` is almost parallel to the surface.
            push += direction * (depth_left / direction.dot(contact.normal).max(0.1));
        }
        push.clamp_length_max(2.0 * self.limits.radius)
    }

    /// Moves a squeezed body sideways to the nearest free place that it has a clear path to. Returns false if there is
    /// no such place within a few radii.
    fn escape_sideways(&mut self) -> bool {
        const D: f64 = FRAC_1_SQRT_2;
        let directions = [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0), (D, D), (-D, -D), (D, -D), (-D, D)];
        let capsule = self.capsule();
        let radius = self.limits.radius;
        let axis_points = [0.0, 0.5, 1.0].map(|share| capsule.base + DVec3::Y * (capsule.axis_length * share));
        let offsets =
            ESCAPE_RADII.into_iter().flat_map(|radii| directions.map(|(x, z)| DVec3::new(x, 0.0, z) * radii * radius));
        for offset in offsets {
            let is_blocked =
                |from: DVec3| self.nearby.solids.blocks(from.as_vec3().into(), (from + offset).as_vec3().into());
            if !axis_points.into_iter().any(is_blocked)
                && self.nearby.sweep(&capsule, offset, CollisionFilter::LevelOnly).is_none()
                && self.nearby.contacts(&capsule.moved(offset)).iter().all(|contact| contact.gap > -SLOP_M)
            {
                self.feet += offset;
                return true;
            }
        }
        false
    }
}
