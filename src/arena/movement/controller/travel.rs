//! The character controller's full collide-and-slide move, which `Controller::move_and_slide` uses when its cheaper
//! path for unobstructed moves does not apply. Each substep first moves the body horizontally, along the ground and
//! over steps, and then vertically.
//!
//! The two moves are kept apart so that a surface can never turn speed into height. The horizontal move treats every
//! surface that is too steep to walk on as a vertical wall. Lengths are in metres.
//!
//! A *contact* is a surface that touches the body's capsule, and its `is_face` is false at an edge or a corner. The
//! ground's *gradient* is the horizontal vector that points uphill, whose length is the rise over the run. `SLOP_M` is
//! the few millimetres of penetration that the controller ignores. A *weightless* body has no gravity, and never stands
//! on the ground.

use glam::DVec3;

use super::body::{Ground, MovingBody, RESTING_GAP_M};
use super::capsule::{Contact, SLOP_M};
use super::nearby::CollisionFilter;
use super::slide::{MAX_SURFACES, ShortList, slide};

/// A move is split into substeps no longer than this or the body's radius, so that the body follows the ground and the
/// arc of its jump.
const MAX_SUBSTEP_M: f64 = 0.5;
/// A move shorter than this is ignored, because rounding would remove it.
const NEGLIGIBLE_MOVE_M: f64 = 1e-5;
/// A move that approaches an edge by more than this fraction of its length would go `SLOP_M` deep, even for the
/// smallest body. A shallower move may only graze the edge.
const GRAZING_FRACTION: f64 = 0.3;
/// The fastest that a body slides down a surface that is too steep to stand on.
const MAX_SLIDE_M_PER_S: f64 = 10.0;
/// A body is wedged if the surfaces around it leave less than this fraction of a vertical move.
const WEDGED_FRACTION: f64 = 0.01;

/// Returns the horizontal unit normals with which `walls` oppose a body that follows ground of this `gradient`.
fn horizontal_normals(walls: &ShortList<DVec3>, gradient: DVec3) -> ShortList<DVec3> {
    walls.map(|normal| (normal.with_y(0.0) + gradient * normal.y).normalize_or_zero())
}

impl MovingBody<'_> {
    /// Moves the body at its velocity for `seconds`, and removes the part of the velocity that goes into a surface.
    /// `start_contacts` are the surfaces that the body touches before the move.
    pub(crate) fn travel(&mut self, seconds: f64, mut start_contacts: &[Contact]) {
        let substeps = (self.velocity.length() * seconds / self.limits.radius.min(MAX_SUBSTEP_M)).ceil().max(1.0);
        let substep_seconds = seconds / substeps;
        for _ in 0..substeps as u32 {
            let start = self.feet;
            let stride = self.velocity.with_y(0.0) * substep_seconds;
            // The starting contacts hold only for the first substep.
            let lifted = self.move_horizontally(stride, std::mem::take(&mut start_contacts));
            if self.limits.is_weightless {
                self.move_vertically(self.velocity.y * substep_seconds);
            } else if let Some(previous_ground) = self.ground {
                self.snap_to_ground(previous_ground, stride.length(), lifted);
            } else if !self.settle_on_step(start, lifted) {
                self.move_vertically(self.velocity.y * substep_seconds);
            }
        }
    }

    /// Moves the body by the horizontal vector `stride`, following slopes, stepping up and sliding along walls.
    /// `start_contacts` are surfaces that the body is known to touch already. Returns how far the body was lifted to
    /// clear steps. The lift can be more than the steps need, so the caller lowers the body again.
    fn move_horizontally(&mut self, stride: DVec3, start_contacts: &[Contact]) -> f64 {
        let mut gradient = self.ground.map_or(DVec3::ZERO, |ground| ground.gradient);
        let mut walls = ShortList::<DVec3>::default();
        let mut remaining = 1.0;
        let mut lifted = 0.0;
        for bump in 0..MAX_SURFACES {
            let heading = if walls.is_empty() {
                stride * remaining
            } else {
                slide(stride * remaining, &horizontal_normals(&walls, gradient))
            };
            if heading.length() < NEGLIGIBLE_MOVE_M {
                break;
            }
            // A second wall stops the body from further off, or rounding could send it to and fro in a blunt corner.
            let gap = if walls.is_empty() { RESTING_GAP_M } else { 2.0 * RESTING_GAP_M };
            let motion = heading.with_y(gradient.dot(heading));
            // A surface that the body already leans on needs no sweep, unless it is an edge that the move may only
            // graze.
            let blocks_at_once = |contact: &&Contact| {
                let min_approach = if contact.is_face { SLOP_M } else { motion.length() * GRAZING_FRACTION };
                bump == 0 && contact.gap <= gap && -contact.normal.dot(motion) > min_approach
            };
            let known_stop = start_contacts.iter().find(blocks_at_once).map(|&wall| (0.0, wall));
            let stop = known_stop.or_else(|| self.sweep_move_with_gap(gap, motion, CollisionFilter::LevelAndMovers));
            let Some((fraction, contact)) = stop else { break };
            remaining *= 1.0 - fraction;
            if self.can_walk_onto(&contact) {
                gradient = Ground::gradient_of(contact.normal);
            } else if let Some(lift) = self.step_up(&contact, heading * (1.0 - fraction)) {
                gradient = DVec3::ZERO;
                lifted += lift;
            } else {
                walls.push(contact.normal);
            }
        }
        if !walls.is_empty() {
            let normals = horizontal_normals(&walls, gradient);
            self.velocity = slide(self.velocity.with_y(0.0), &normals).with_y(self.velocity.y);
        }
        lifted
    }

    /// Returns whether the surface at `contact` is more ground that the body can walk onto. An edge more than a step
    /// height up does not count, although a wide capsule could roll over such an edge.
    fn can_walk_onto(&self, contact: &Contact) -> bool {
        let ground_y = self.ground.map_or(self.feet.y, |ground| ground.height);
        let is_within_reach = contact.is_face || contact.point.y <= ground_y + self.limits.step_height + SLOP_M;
        self.is_floor(contact) && is_within_reach && !self.limits.is_weightless
    }

    /// Lifts the body far enough to continue by `heading`, if `contact` is with a step or a ledge. Returns the height
    /// gained, or `None` if the body did not rise.
    fn step_up(&mut self, contact: &Contact, heading: DVec3) -> Option<f64> {
        let limits = self.limits;
        if limits.is_weightless || contact.point.y > self.feet.y + limits.radius + limits.step_height + SLOP_M {
            return None;
        }
        let top = self.step_profile(contact)?.step_or_ledge_top(self.feet.y)?;
        // This is the rise with which the move would just slide over the contact.
        let tangent_rise = -contact.normal.dot(heading) / contact.normal.y.max(1e-9);
        let start_y = self.feet.y;
        self.sweep_move(DVec3::Y * tangent_rise.min(top - start_y).max(SLOP_M / 3.0), CollisionFilter::LevelAndMovers);
        Some(self.feet.y - start_y).filter(|&lift| lift > NEGLIGIBLE_MOVE_M)
    }

    /// Lowers a grounded body onto the slope or step below it after a horizontal move. If the ground is too far down,
    /// the body becomes airborne. `previous` is the ground before the move, `stride` is the move's length, and `lifted`
    /// is how far the move raised the body to clear steps.
    fn snap_to_ground(&mut self, previous: Ground, stride: f64, lifted: f64) {
        // The body may have followed one slope up past a crest, while the next slope goes down.
        let max_slope_drop = lifted + stride * (self.limits.max_slope + previous.gradient.length());
        let below = match self.floor_after(DVec3::ZERO) {
            Some(floor) => Some((floor.gap / floor.normal.y, Some(Ground::at(&floor, floor.normal)))),
            None => self.probe_ground(max_slope_drop + self.limits.step_height),
        };
        let (drop, found) = below.unwrap_or((lifted, None));
        let lowest_step = previous.height - self.limits.step_height - stride * self.limits.max_slope - SLOP_M;
        self.ground = found.filter(|ground| drop <= max_slope_drop + SLOP_M || ground.height >= lowest_step);
        self.feet.y -= if self.ground.is_some() { drop } else { drop.min(lifted) };
        self.velocity.y = 0.0;
    }

    /// Lowers an airborne body onto a step that it was `lifted` over. `start` is the position of the feet before the
    /// horizontal move. Returns true if the step stops the body's fall, so that this substep needs no vertical move.
    fn settle_on_step(&mut self, start: DVec3, lifted: f64) -> bool {
        if lifted == 0.0 {
            return false;
        }
        let (drop, ground) = self.probe_ground(lifted).unwrap_or((lifted, None));
        self.feet.y -= drop;
        let gained = self.feet.y - start.y;
        if self.velocity.y > 0.0 {
            // The height gained is taken out of the upward speed, so that the jump's peak stays where it was.
            self.velocity.y = (self.velocity.y * self.velocity.y - 2.0 * self.limits.gravity * gained).max(0.0).sqrt();
        } else if gained > NEGLIGIBLE_MOVE_M {
            self.velocity.y = 0.0;
            self.ground = ground;
            return true;
        }
        false
    }

    /// Moves the body up by `rise`, or down if `rise` is negative. The ground, a ceiling or a wedge stops the body, and
    /// the body slides off every other surface.
    fn move_vertically(&mut self, rise: f64) {
        let mut normals = ShortList::<DVec3>::default();
        let mut remaining = rise;
        for _ in 0..MAX_SURFACES {
            let motion = slide(DVec3::Y * remaining, &normals);
            let Some((fraction, contact)) = self.sweep_move(motion, CollisionFilter::LevelAndMovers) else { return };
            remaining *= 1.0 - fraction;
            normals.push(contact.normal);
            let is_wedged = slide(DVec3::Y * rise.signum(), &normals).length() < WEDGED_FRACTION;
            if rise < 0.0 && !self.limits.is_weightless {
                if let Some((drop, Some(ground))) = self.probe_ground(0.0) {
                    self.feet.y -= drop;
                    self.velocity.y = 0.0;
                    self.ground = Some(ground);
                    return;
                }
                self.velocity.y = self.velocity.y.max(-MAX_SLIDE_M_PER_S);
                // A wedge that stops a fall counts as ground, so that the player can jump out.
                self.ground =
                    is_wedged.then_some(Ground { gradient: DVec3::ZERO, height: self.feet.y, mover: contact.mover });
            }
            if is_wedged || (rise > 0.0 && -contact.normal.y >= self.limits.min_ground_normal_y) {
                self.velocity.y = 0.0;
                return;
            }
        }
    }
}
