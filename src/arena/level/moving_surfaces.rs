//! The rule by which a moving surface meets anything smaller than a player, such as a projectile, the centre of a blast
//! or a dropped flag. A thing in flight is swept against the movers (lifts and doors) as they move. A thing at rest
//! rides the mover that it lies on, and is pushed by any mover that runs into it.
//!
//! The character controller applies the same rule to a player's capsule. Lengths are in metres.

use glam::Vec3;

use super::solids::{Solids, Surface};
use crate::geometry::{Level, Ray};

/// The gap that is kept between a surface and a thing that touches it, so that rounding never puts the thing behind the
/// surface.
pub(crate) const CLEARANCE_M: f32 = 0.005;
/// A path that ends this near to a surface meets the surface. Otherwise the next path could begin just behind it.
const CONTACT_MARGIN_M: f32 = 0.001;
/// A thing that is at most this far above a surface rests on that surface.
pub(crate) const RESTING_HEIGHT_M: f32 = 0.025;
/// A spawn, a pickup or another place in the level belongs to a mover if it is at most this far above the mover.
const MOUNTING_HEIGHT_M: f32 = 1.25;
/// Such a place may be sunk this far into its mover.
const MOUNTING_DEPTH_M: f32 = 0.1;
/// A mover that is within this height of the floor is flush with it. Such a mover supports a thing only if it can rise.
const FLUSH_M: f32 = 0.001;

/// Where the movers have taken a thing that is at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Carried {
    /// The thing's new position. A crushed thing stays where it was.
    pub(crate) point: Vec3,
    /// The mover that the thing rode, if any.
    pub(crate) support: Option<u8>,
    /// Whether a mover has squeezed the thing against the level or against another mover.
    pub(crate) is_crushed: bool,
}

impl<'a> Solids<'a> {
    /// Returns the same solids one tick later.
    pub(crate) fn after_a_tick(self) -> Solids<'a> {
        Solids { view: self.view.map(|view| view.shifted(1.0)), ..self.at(self.time.shifted(1.0)) }
    }

    /// Returns how far mover `number` goes in the coming tick.
    pub(crate) fn mover_shift(&self, number: u8) -> Vec3 {
        self.after_a_tick().mover_offset(number) - self.mover_offset(number)
    }

    /// Returns the first surface that a point meets within `range`, if the point sets out along `ray` now and covers
    /// `metres_per_tick` in each tick. The movers go on moving meanwhile, so a mover can also run into the point.
    pub(crate) fn sweep(&self, ray: &Ray, range: f32, metres_per_tick: f32) -> Option<Surface> {
        let ticks = if metres_per_tick > 0.0 { range / metres_per_tick } else { 1.0 };
        let mut first = Solids { movers: &[], ..*self }.cast(ray, range + CONTACT_MARGIN_M);
        for (number, mover) in (0..).zip(self.movers) {
            // In the mover's own space, the mover is still and the point's path is a straight line.
            let from = Vec3::from(ray.origin) - self.mover_offset(number);
            let path = Vec3::from(ray.direction) * range - self.mover_shift(number) * ticks;
            if let Some((share, normal)) = first_crossing(mover.mesh(), from, path)
                && first.is_none_or(|first| share * range <= first.distance)
            {
                first = Some(Surface { distance: share * range, normal: normal.into(), mover: Some(number) });
            }
        }
        first.map(|first| Surface { distance: first.distance.min(range), ..first })
    }

    /// Returns where a thing that rests at `point` is when the movers stand as they do in `end`, which may be earlier
    /// or later. The thing comes to rest after the share `elapsed` of the coming tick, and rides a mover that is at
    /// most `reach` below it.
    pub(crate) fn carry(&self, point: Vec3, elapsed: f32, end: &Solids<'_>, reach: f32) -> Carried {
        let start_offset = |number: u8| self.mover_offset(number) + self.mover_shift(number) * elapsed;
        let support = self.support_under(point, reach, start_offset);
        let mut moved = point;
        if let Some(number) = support {
            let ride = end.mover_offset(number) - start_offset(number);
            let clear_share = |(share, normal): (f32, Vec3)| (share - CLEARANCE_M / normal.dot(ride).abs()).max(0.0);
            moved += ride * first_crossing(self.level, point, ride).map_or(1.0, clear_share);
        }

        // This finds where the point has passed into a mover, and returns the push that takes the point out again.
        let push_out = |number: u8, moved: Vec3| {
            let from = point - start_offset(number);
            let path = moved - end.mover_offset(number) - from;
            let (share, normal) = first_crossing(self.movers[usize::from(number)].mesh(), from, path)?;
            Some(normal * (CLEARANCE_M - normal.dot(path) * (1.0 - share)))
        };
        let bounds = [point.min(moved) - CLEARANCE_M, point.max(moved) + CLEARANCE_M];
        let Some(push) = self.movers_that_can_enter(bounds).find_map(|(number, _)| push_out(number, moved)) else {
            return Carried { point: moved, support, is_crushed: false };
        };
        let is_crushed = first_crossing(self.level, moved, push).is_some()
            || (0..self.movers.len() as u8).any(|number| push_out(number, moved + push).is_some());
        Carried { point: if is_crushed { point } else { moved + push }, support, is_crushed }
    }

    /// Returns whether `point` is inside a mover, which is so if rays to four sides and upwards all hit the backs of
    /// its faces.
    pub(crate) fn is_inside_a_mover(&self, point: Vec3) -> bool {
        self.movers_around([point; 2]).any(|number| {
            [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z, Vec3::Y].into_iter().all(|direction| {
                let ray = Ray { origin: (point - self.mover_offset(number)).into(), direction: direction.into() };
                let face = self.movers[usize::from(number)].mesh().cast_with_normal(&ray, f32::MAX);
                face.is_some_and(|(_, normal)| normal.dot(direction) > 0.0)
            })
        })
    }

    /// Returns the mover that a place in the level's file stands on, if any. Such a place, a spawn or a pickup for
    /// example, travels with its mover.
    pub(crate) fn mount_of(&self, place: Vec3) -> Option<u8> {
        self.support_under(place + Vec3::Y * MOUNTING_DEPTH_M, MOUNTING_DEPTH_M + MOUNTING_HEIGHT_M, |_| Vec3::ZERO)
    }

    /// Returns the mover that is the first surface within `reach` below `point`, if any. `offset_of` places each mover.
    fn support_under(&self, point: Vec3, reach: f32, offset_of: impl Fn(u8) -> Vec3) -> Option<u8> {
        let down = |origin: Vec3| Ray { origin: origin.into(), direction: [0.0, -1.0, 0.0] };
        let below = self.movers_that_can_enter([point - Vec3::Y * reach, point]);
        let depths = below
            .filter_map(|(number, mover)| Some((number, mover.mesh().cast(&down(point - offset_of(number)), reach)?)));
        let (number, depth) = depths.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let can_rise = self.movers[usize::from(number)].travel()[1] > 0.0;
        let floor_depth = self.level.cast(&down(point), depth + FLUSH_M);
        floor_depth.is_none_or(|floor_depth| can_rise && floor_depth > depth - FLUSH_M).then_some(number)
    }
}

/// Returns the share of `path`, a displacement from `from`, at which the path first meets `mesh`, and the unit normal
/// of the surface on the side that the path came from. The share is over 1 for a surface just beyond the path's end.
fn first_crossing(mesh: &Level, from: Vec3, path: Vec3) -> Option<(f32, Vec3)> {
    let direction = path.try_normalize()?;
    let ray = Ray { origin: from.into(), direction: direction.into() };
    let (distance, normal) = mesh.cast_with_normal(&ray, path.length() + CONTACT_MARGIN_M)?;
    Some((distance / path.length(), normal * -normal.dot(direction).signum()))
}
