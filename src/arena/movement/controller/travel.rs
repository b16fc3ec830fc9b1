//! A body's own move: sideways, along the ground and over steps, and then up or down.
//!
//! The two are kept apart so that a surface can never turn speed into height. To a sideways move, all that is too steep
//! is an upright wall.

use glam::DVec3;

use super::body::{Ground, MovingBody, TOUCHING};
use super::capsule::{Contact, SLOP};
use super::cone::{Few, MAX_SURFACES, slide};
use super::nearby::Among;

/// A move is made in pieces no longer than this, or than the radius, so that it keeps to the ground and to its arc.
const LONGEST_PIECE: f64 = 0.5;
/// A move shorter than this rounds to nothing.
const NOTHING: f64 = 1e-5;
/// A move that nears an edge by more than this share of its length would go [`SLOP`] deep, for the smallest body.
const GRAZING: f64 = 0.3;
/// The fastest that a body slides down what is too steep to stand on, in metres a second.
const SLIDING_SPEED: f64 = 10.0;

impl MovingBody<'_> {
    /// Moves at its velocity for `seconds`, which loses whatever goes into a surface. It is `touching` these as it
    /// starts.
    pub(crate) fn travel(&mut self, seconds: f64, mut touching: &[Contact]) {
        let pieces = (self.velocity.length() * seconds / self.limits.radius.min(LONGEST_PIECE)).ceil().max(1.0);
        let seconds = seconds / pieces;
        for _ in 0..pieces as u32 {
            let (start, stride) = (self.feet, self.velocity.with_y(0.0) * seconds);
            let lifted = self.advance(stride, std::mem::take(&mut touching));
            if self.limits.is_weightless {
                self.fly(self.velocity.y * seconds);
            } else if let Some(left) = self.ground {
                self.keep_to_the_ground(left, stride.length(), lifted);
            } else if !self.come_down_from_a_step(start, lifted) {
                self.fly(self.velocity.y * seconds);
            }
        }
    }

    /// Goes sideways. Returns how far it was lifted to clear steps, which is more than they need.
    fn advance(&mut self, stride: DVec3, touching: &[Contact]) -> f64 {
        let mut slope = self.ground.map_or(DVec3::ZERO, |ground| ground.slope);
        let (mut walls, mut left, mut lifted) = (Few::<DVec3>::default(), 1.0, 0.0);
        // As they face a body that follows `slope`.
        let facing =
            |walls: &Few<DVec3>, slope: DVec3| walls.map(|it| (it.with_y(0.0) + slope * it.y).normalize_or_zero());
        for bump in 0..MAX_SURFACES {
            let heading = if walls.is_empty() { stride * left } else { slide(stride * left, &facing(&walls, slope)) };
            if heading.length() < NOTHING {
                break;
            }
            // A second wall counts from further off, or rounding could send a body to and fro in a blunt corner.
            let (gap, motion) =
                (if walls.is_empty() { TOUCHING } else { 2.0 * TOUCHING }, heading.with_y(slope.dot(heading)));
            // What it already leans on needs no sweep to find, unless that is an edge which it may only graze.
            let least = |it: &Contact| if it.is_face { SLOP } else { motion.length() * GRAZING };
            let leans_on = |it: &&Contact| bump == 0 && it.gap <= gap && -it.normal.dot(motion) > least(it);
            let stop = touching.iter().find(leans_on).map(|&wall| (0.0, wall));
            let Some((share, contact)) = stop.or_else(|| self.go_unless_within(gap, motion, Among::Everything)) else {
                break;
            };
            left *= 1.0 - share;
            if self.leads_on(&contact) {
                slope = Ground::slope_of(contact.normal);
            } else if let Some(lift) = self.step_up(&contact, heading * (1.0 - share)) {
                (slope, lifted) = (DVec3::ZERO, lifted + lift);
            } else {
                walls.push(contact.normal);
            }
        }
        if !walls.is_empty() {
            self.velocity = slide(self.velocity.with_y(0.0), &facing(&walls, slope)).with_y(self.velocity.y);
        }
        lifted
    }

    /// Whether a surface in the way is more ground. A wide body could roll over a high edge, and may not.
    fn leads_on(&self, contact: &Contact) -> bool {
        let footing = self.ground.map_or(self.feet.y, |ground| ground.height);
        let is_within_reach = contact.is_face || contact.point.y <= footing + self.limits.step + SLOP;
        self.is_floor(contact) && is_within_reach && !self.limits.is_weightless
    }

    /// If `contact` is with a step, rises enough to go on by `heading`, and returns by how much.
    fn step_up(&mut self, contact: &Contact, heading: DVec3) -> Option<f64> {
        let limits = self.limits;
        if limits.is_weightless || contact.point.y > self.feet.y + limits.radius + limits.step + SLOP {
            return None;
        }
        let top = self.profile(contact)?.step_or_ledge(self.feet.y)?;
        let along_the_tangent = -contact.normal.dot(heading) / contact.normal.y.max(1e-9);
        let before = self.feet.y;
        self.go(DVec3::Y * along_the_tangent.min(top - before).max(SLOP / 3.0), Among::Everything);
        Some(self.feet.y - before).filter(|&lift| lift > NOTHING)
    }

    /// Follows the ground down a slope or a step, or else leaves it.
    fn keep_to_the_ground(&mut self, left: Ground, stride: f64, lifted: f64) {
        // It may have followed one slope up, past a crest, while the next goes down.
        let by_slopes = lifted + stride * (self.limits.slope + left.slope.length());
        let floor = self.floor_after(DVec3::ZERO).map(|it| (it.gap / it.normal.y, Some(Ground::at(&it, it.normal))));
        let below = floor.or_else(|| self.look_down(by_slopes + self.limits.step));
        let (drop, found) = below.unwrap_or((lifted, None));
        let lowest = left.height - self.limits.step - stride * self.limits.slope - SLOP;
        self.ground = found.filter(|ground| drop <= by_slopes + SLOP || ground.height >= lowest);
        self.feet.y -= if self.ground.is_some() { drop } else { drop.min(lifted) };
        self.velocity.y = 0.0;
    }

    /// Settles on a step that it met in the air. Returns whether that holds it for now.
    fn come_down_from_a_step(&mut self, start: DVec3, lifted: f64) -> bool {
        if lifted == 0.0 {
            return false;
        }
        let (drop, ground) = self.look_down(lifted).unwrap_or((lifted, None));
        self.feet.y -= drop;
        let gained = self.feet.y - start.y;
        if self.velocity.y > 0.0 {
            // The height comes out of the jump, whose peak stays where it was.
            self.velocity.y = (self.velocity.y * self.velocity.y - 2.0 * self.limits.gravity * gained).max(0.0).sqrt();
        } else if gained > NOTHING {
            (self.velocity.y, self.ground) = (0.0, ground);
            return true;
        }
        false
    }

    /// Goes up or down, sliding off all but the ground and a ceiling.
    fn fly(&mut self, climb: f64) {
        let (mut slopes, mut left) = (Few::<DVec3>::default(), climb);
        for _ in 0..MAX_SURFACES {
            let motion = slide(DVec3::Y * left, &slopes);
            let Some((share, contact)) = self.go(motion, Among::Everything) else { return };
            left *= 1.0 - share;
            slopes.push(contact.normal);
            let is_wedged = slide(DVec3::Y * climb.signum(), &slopes).length() < 0.01;
            if climb < 0.0 && !self.limits.is_weightless {
                if let Some((drop, Some(ground))) = self.look_down(0.0) {
                    (self.feet.y, self.velocity.y, self.ground) = (self.feet.y - drop, 0.0, Some(ground));
                    return;
                }
                self.velocity.y = self.velocity.y.max(-SLIDING_SPEED);
                // Whatever stops a fall can be jumped from.
                self.ground =
                    is_wedged.then_some(Ground { slope: DVec3::ZERO, height: self.feet.y, mover: contact.mover });
            }
            if is_wedged || (climb > 0.0 && -contact.normal.y >= self.limits.flat_enough) {
                self.velocity.y = 0.0;
                return;
            }
        }
    }
}
