//! Tells a step from a wall, by the shape of the level alone. The size of the body plays no part, so every body climbs
//! the same kerbs and stairs.

use glam::DVec3;

use super::Limits;
use super::capsule::{Contact, SLOP};
use super::nearby::Nearby;
use crate::geometry::Ray;

/// Anything shallower is trim on a wall, and no place to put a foot.
pub(crate) const TREAD: f64 = 0.09;
/// How far to either side of an edge the ground is felt.
const HAIR: f64 = 0.002;
/// The places tried on each side.
const PROBES: u32 = 8;

/// The level along the line through a contact, seen from the side. Distances count away from the body.
pub(crate) struct Profile<'a> {
    nearby: &'a Nearby<'a>,
    limits: &'a Limits,
    point: DVec3,
    onward: DVec3,
}

/// The ground at one place on it.
#[derive(Clone, Copy)]
struct Sample {
    height: f64,
    /// Its rise over its run, if it can be walked on.
    slope: Option<f64>,
}

impl<'a> Profile<'a> {
    /// `None` for a contact that is overhead.
    pub(crate) fn through(contact: &Contact, nearby: &'a Nearby<'a>, limits: &'a Limits) -> Option<Profile<'a>> {
        let onward = -contact.normal.with_y(0.0).try_normalize().filter(|_| contact.normal.y > -0.05)?;
        Some(Profile { nearby, limits, point: contact.point, onward })
    }

    /// The height of the obstacle, if it rises by no more than a step from a tread, to a tread or a drop.
    pub(crate) fn step(&self) -> Option<f64> {
        self.top(self.floor()?, TREAD, |_| true)
    }

    /// The same, or else its height if that is within a step of `feet` and it has ground deep enough to stand on. What
    /// is below does not matter then, so a body in the air can step onto it.
    pub(crate) fn step_or_ledge(&self, feet: f64) -> Option<f64> {
        let floor = self.floor();
        let ledge = || self.top(feet, self.limits.ledge.max(TREAD), |beyond| beyond.slope.is_some());
        let is_above_it = floor.is_none_or(|floor| feet > floor + SLOP);
        floor.and_then(|floor| self.top(floor, TREAD, |_| true)).or_else(|| is_above_it.then(ledge)?)
    }

    /// The height of the tread that the obstacle stands on, if that is within a step of the contact.
    fn floor(&self) -> Option<f64> {
        let sample = |behind: f64| {
            let (ceiling, depth) = (self.point.y + SLOP + HAIR * self.limits.slope, self.limits.step + 2.0 * SLOP);
            self.ground(-behind, ceiling, self.point.y - depth - (behind + HAIR) * self.limits.slope)
        };
        self.places().find_map(|behind| {
            let near = sample(behind)?;
            let (slope, far) = (near.slope?, sample(behind + TREAD)?);
            let is_tread = far.height >= near.height - TREAD * slope.max(far.slope?) - SLOP;
            is_tread.then_some(near.height + HAIR * slope)
        })
    }

    /// The height at which the obstacle stops rising steeply, if that is within a step of `floor`, there are `room`
    /// metres beyond it that are clear of walls, and the ground there `will_do`.
    fn top(&self, floor: f64, room: f64, will_do: impl Fn(Sample) -> bool) -> Option<f64> {
        let (knee, steepest) = (floor + self.limits.step + SLOP, self.limits.slope);
        if self.point.y > knee {
            return None;
        }
        // A line from the knee that rises as fast as walkable ground can meets only walls.
        let line = |beyond: f64| knee + (beyond + HAIR) * steepest;
        let (rising, run) = (self.onward + DVec3::Y * steepest, self.limits.bevel + room + 2.0 * HAIR);
        let wall = self.cast(self.at(-HAIR, knee), rising.normalize(), run * rising.length());
        let clear = wall.map_or(run, |(distance, _)| distance / rising.length()) - HAIR;
        let sample = |beyond: f64| {
            let lowest = self.point.y - SLOP - beyond * steepest;
            self.ground(beyond, line(beyond), lowest).unwrap_or(Sample { height: self.point.y, slope: None })
        };
        let mut top = self.point.y;
        for beyond in self.places().take_while(|beyond| beyond + room <= clear) {
            let near = sample(beyond);
            top = top.max(near.height - HAIR * near.slope.unwrap_or(0.0));
            if top > knee {
                break;
            }
            let far = sample(beyond + TREAD);
            let gentle_rise = TREAD * near.slope.unwrap_or(0.0).max(far.slope.unwrap_or(0.0));
            if will_do(near) && far.height <= near.height.max(top) + gentle_rise + SLOP / 3.0 {
                return Some(top);
            }
        }
        None
    }

    /// From a hair's breadth to the width of the widest bevel that a step can have.
    fn places(&self) -> impl Iterator<Item = f64> {
        (0..PROBES).map(|probe| HAIR + self.limits.bevel * f64::from(probe) / f64::from(PROBES - 1))
    }

    /// The highest surface between two heights.
    fn ground(&self, along: f64, high: f64, low: f64) -> Option<Sample> {
        let (drop, flatness) = self.cast(self.at(along, high), DVec3::NEG_Y, high - low)?;
        let slope =
            (flatness >= self.limits.flat_enough).then(|| (1.0 - flatness * flatness).max(0.0).sqrt() / flatness);
        Some(Sample { height: high - drop, slope })
    }

    fn at(&self, along: f64, height: f64) -> DVec3 {
        (self.point + self.onward * along).with_y(height)
    }

    fn cast(&self, origin: DVec3, direction: DVec3, range: f64) -> Option<(f64, f64)> {
        let ray = Ray { origin: origin.as_vec3().into(), direction: direction.as_vec3().into() };
        self.nearby.cast(&ray, range as f32).map(|(distance, flatness)| (distance.into(), flatness.into()))
    }
}
