//! Getting a body out of what it is in: a bad spawn, a millimetre of rounding, or a mover that has come into it.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DVec3;

use super::body::MovingBody;
use super::capsule::{Contact, SLOP};
use super::cone::{Few, MAX_SURFACES, slide};
use super::nearby::Among;

/// A shallower overlap is rounding, and is left alone.
const TOLERATED: f64 = 0.0015;
const ATTEMPTS: usize = 4;
const ROUNDS: usize = 16;
/// A mover that is this share of the radius inside a body that cannot give way is squeezing it.
const SQUEEZE: f64 = 0.25;
/// How far a squeezed body can slip out, in radii.
const ESCAPES: [f64; 5] = [0.5, 1.0, 1.5, 2.0, 3.0];

impl MovingBody<'_> {
    /// Moves out of any overlap as far as the level lets it, and returns what it then touches. If no push helps, as in
    /// a gap that is a hair too tight, it stays where it is.
    pub(crate) fn get_clear(&mut self) -> Few<Contact> {
        let depth = |contacts: &[Contact]| contacts.first().map_or(0.0, |deepest| -deepest.gap);
        let mut contacts = self.touching();
        if depth(&contacts) <= TOLERATED {
            return contacts;
        }
        let mut best = (self.feet, contacts);
        for _ in 0..ATTEMPTS {
            self.be_pushed(self.way_out(&contacts));
            contacts = self.touching();
            if depth(&contacts) < depth(&best.1) - TOLERATED / 3.0 {
                best = (self.feet, contacts);
            }
            if depth(&contacts) <= TOLERATED {
                break;
            }
        }
        self.feet = best.0;
        best.1
    }

    /// Gives way to the movers. Returns false if one squeezes it and there is nowhere to go.
    pub(crate) fn give_way(&mut self) -> bool {
        let deepest = -SQUEEZE * self.limits.radius;
        let is_squeezed = self.get_clear().iter().any(|contact| contact.mover.is_some() && contact.gap < deepest);
        !is_squeezed || self.slip_out()
    }

    /// Is moved by `push`, sliding along the level.
    pub(crate) fn be_pushed(&mut self, push: DVec3) {
        let (mut surfaces, mut left) = (Few::default(), 1.0);
        for _ in 0..MAX_SURFACES {
            let Some((share, contact)) = self.go(slide(push * left, &surfaces), Among::TheLevel) else { return };
            left *= 1.0 - share;
            surfaces.push(contact.normal);
        }
    }

    /// About the least push that clears every contact. A floor pushes straight up, so that nothing creeps down a slope,
    /// and what a standing body leans on pushes sideways, so that it is not jacked up that.
    fn way_out(&self, contacts: &[Contact]) -> DVec3 {
        let (mut push, floor) = (DVec3::ZERO, self.floor_among(contacts).map(|floor| floor.point));
        for contact in contacts.iter().cycle().take(ROUNDS * contacts.len()) {
            let bears =
                self.is_floor(contact) && (contact.is_face || floor == Some(contact.point) || contact.normal.y > 0.98);
            let way = match () {
                () if self.limits.is_weightless => contact.normal.with_y(0.0),
                () if bears => DVec3::Y,
                () if floor.is_some() && contact.normal.y > 0.0 => contact.normal.with_y(0.0).normalize_or_zero(),
                () => contact.normal,
            };
            push += way * ((-contact.gap - push.dot(contact.normal)).max(0.0) / way.dot(contact.normal).max(0.1));
        }
        push.clamp_length_max(2.0 * self.limits.radius)
    }

    /// Goes to the nearest free place that nothing lies in the way of, if there is one close by.
    fn slip_out(&mut self) -> bool {
        const D: f64 = FRAC_1_SQRT_2;
        let sideways = [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0), (D, D), (-D, -D), (D, -D), (-D, D)];
        let (capsule, radius) = (self.capsule(), self.limits.radius);
        let middle = capsule.base + DVec3::Y * (capsule.span / 2.0);
        let ways = ESCAPES.into_iter().flat_map(|radii| sideways.map(|(x, z)| DVec3::new(x, 0.0, z) * radii * radius));
        for way in ways {
            if !self.nearby.solids.blocks(middle.as_vec3().into(), (middle + way).as_vec3().into())
                && self.nearby.sweep(&capsule, way, Among::TheLevel).is_none()
                && self.nearby.touching(&capsule.moved(way)).iter().all(|contact| contact.gap > -SLOP)
            {
                self.feet += way;
                return true;
            }
        }
        false
    }
}
