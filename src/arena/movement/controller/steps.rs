//! Tells a step, which a player can walk up, from a wall. When the character controller hits an obstacle, it samples
//! the heights in front of the obstacle and on top of it with short rays. Only the shape of the level decides whether
//! an obstacle is a step, so bodies of every size climb the same kerbs and stairs. Lengths are in metres, and a height
//! is a world Y.
//!
//! The *step height* is the tallest step that the body can walk up. A *bevel* is a step's sloping face. `SLOP_M` is the
//! controller's tolerance of a few millimetres.

use glam::DVec3;

use super::BodyLimits;
use super::capsule::{Contact, SLOP_M};
use super::nearby::NearbyTriangles;
use crate::geometry::Ray;

/// The least depth of a tread, which is the walkable top of a step. Anything shallower is trim on a wall.
pub(crate) const MIN_TREAD_M: f64 = 0.09;
/// How far to either side of an edge the ground is sampled, so that a ray does not land on the edge itself.
const EDGE_OFFSET_M: f64 = 0.002;
/// The number of places that are sampled on each side of a contact.
const PROBES_PER_SIDE: u32 = 8;

/// A vertical cross-section of the level through a contact with an obstacle. A distance along the profile is
/// horizontal, is 0 at the contact, and grows away from the body.
pub(crate) struct StepProfile<'a> {
    nearby: &'a NearbyTriangles<'a>,
    limits: &'a BodyLimits,
    /// The point at which the body touches the obstacle.
    point: DVec3,
    /// The horizontal unit vector that points from the body into the obstacle.
    onward: DVec3,
}

/// The ground at one place along a profile.
#[derive(Clone, Copy)]
struct GroundSample {
    height: f64,
    /// The ground's rise over its run, or `None` if the ground is too steep to walk on.
    slope: Option<f64>,
}

impl<'a> StepProfile<'a> {
    /// Returns the profile through `contact`, or `None` if the contact is overhead or directly underfoot.
    pub(crate) fn through(
        contact: &Contact,
        nearby: &'a NearbyTriangles<'a>,
        limits: &'a BodyLimits,
    ) -> Option<StepProfile<'a>> {
        // A normal whose Y is below -0.05 points down, as a ceiling's does.
        let onward = -contact.normal.with_y(0.0).try_normalize().filter(|_| contact.normal.y > -0.05)?;
        Some(StepProfile { nearby, limits, point: contact.point, onward })
    }

    /// Returns the height of the obstacle's top, if the obstacle is a step. A step stands on a tread, rises by no more
    /// than the step height, and ends at another tread or a drop.
    pub(crate) fn step_top(&self) -> Option<f64> {
        self.find_top(self.lower_tread_height()?, MIN_TREAD_M, |_| true)
    }

    /// Returns the height of the obstacle's top, if the obstacle is a step or a ledge. A ledge is within a step height
    /// of `feet_y`, and has walkable ground that is deep enough to stand on. A ledge needs no tread below it, so a body
    /// in the air can step onto a ledge.
    pub(crate) fn step_or_ledge_top(&self, feet_y: f64) -> Option<f64> {
        let floor = self.lower_tread_height();
        if let Some(top) = floor.and_then(|floor| self.find_top(floor, MIN_TREAD_M, |_| true)) {
            return Some(top);
        }
        let is_above_floor = floor.is_none_or(|floor| feet_y > floor + SLOP_M);
        if !is_above_floor {
            return None;
        }
        self.find_top(feet_y, self.limits.min_ledge_depth.max(MIN_TREAD_M), |ground| ground.slope.is_some())
    }

    /// Returns the height of the tread that the obstacle stands on, if that tread is within a step height of the
    /// contact.
    fn lower_tread_height(&self) -> Option<f64> {
        let max_slope = self.limits.max_slope;
        let sample = |behind: f64| {
            let highest = self.point.y + SLOP_M + EDGE_OFFSET_M * max_slope;
            let depth = self.limits.step_height + 2.0 * SLOP_M;
            self.sample_ground(-behind, highest, self.point.y - depth - (behind + EDGE_OFFSET_M) * max_slope)
        };
        self.probe_distances().find_map(|behind| {
            let near = sample(behind)?;
            let slope = near.slope?;
            let far = sample(behind + MIN_TREAD_M)?;
            let is_tread = far.height >= near.height - MIN_TREAD_M * slope.max(far.slope?) - SLOP_M;
            is_tread.then_some(near.height + EDGE_OFFSET_M * slope)
        })
    }

    /// Returns the height at which the obstacle stops rising steeply. Returns `None` unless that height is within a
    /// step height of `floor`, the `clear_depth` metres beyond the top are free of walls, and the ground at the top
    /// passes `is_acceptable`.
    fn find_top(&self, floor: f64, clear_depth: f64, is_acceptable: impl Fn(GroundSample) -> bool) -> Option<f64> {
        let max_top = floor + self.limits.step_height + SLOP_M;
        let max_slope = self.limits.max_slope;
        if self.point.y > max_top {
            return None;
        }
        // A line that starts at the highest allowed top, and rises at the slope limit, can hit only walls.
        let line_height = |beyond: f64| max_top + (beyond + EDGE_OFFSET_M) * max_slope;
        let rising = self.onward + DVec3::Y * max_slope;
        let run = self.limits.max_bevel_width + clear_depth + 2.0 * EDGE_OFFSET_M;
        let wall = self.cast(self.point_at(-EDGE_OFFSET_M, max_top), rising.normalize(), run * rising.length());
        let wall_distance = wall.map_or(run, |(distance, _)| distance / rising.length()) - EDGE_OFFSET_M;
        let sample = |beyond: f64| {
            let lowest = self.point.y - SLOP_M - beyond * max_slope;
            self.sample_ground(beyond, line_height(beyond), lowest)
                .unwrap_or(GroundSample { height: self.point.y, slope: None })
        };
        let mut top = self.point.y;
        for beyond in self.probe_distances().take_while(|beyond| beyond + clear_depth <= wall_distance) {
            let near = sample(beyond);
            top = top.max(near.height - EDGE_OFFSET_M * near.slope.unwrap_or(0.0));
            if top > max_top {
                break;
            }
            let far = sample(beyond + MIN_TREAD_M);
            let gentle_rise = MIN_TREAD_M * near.slope.unwrap_or(0.0).max(far.slope.unwrap_or(0.0));
            if is_acceptable(near) && far.height <= near.height.max(top) + gentle_rise + SLOP_M / 3.0 {
                return Some(top);
            }
        }
        None
    }

    /// Returns evenly spaced distances from the contact, which span the widest bevel that a step can have.
    fn probe_distances(&self) -> impl Iterator<Item = f64> {
        (0..PROBES_PER_SIDE).map(|probe| {
            EDGE_OFFSET_M + self.limits.max_bevel_width * f64::from(probe) / f64::from(PROBES_PER_SIDE - 1)
        })
    }

    /// Returns the highest surface between the heights `high` and `low`, at the distance `along` the profile. Returns
    /// `None` if there is no surface between those heights.
    fn sample_ground(&self, along: f64, high: f64, low: f64) -> Option<GroundSample> {
        let (drop, face_normal_y) = self.cast(self.point_at(along, high), DVec3::NEG_Y, high - low)?;
        let slope = (face_normal_y >= self.limits.min_ground_normal_y)
            .then(|| (1.0 - face_normal_y * face_normal_y).max(0.0).sqrt() / face_normal_y);
        Some(GroundSample { height: high - drop, slope })
    }

    /// Returns the point in the world that is at the distance `along` the profile and at `height`.
    fn point_at(&self, along: f64, height: f64) -> DVec3 {
        (self.point + self.onward * along).with_y(height)
    }

    /// Casts a ray up to `range`, and returns the distance to the first surface and the Y of that surface's upward
    /// normal. Returns `None` if the ray hits nothing.
    fn cast(&self, origin: DVec3, direction: DVec3, range: f64) -> Option<(f64, f64)> {
        let ray = Ray { origin: origin.as_vec3().into(), direction: direction.as_vec3().into() };
        self.nearby.cast(&ray, range as f32).map(|(distance, face_normal_y)| (distance.into(), face_normal_y.into()))
    }
}
