//! Collision queries against everything that is solid at one moment: the static level, and each mover (a lift or a
//! door) at its position for that moment. The character controller, projectiles and hit registration all query the
//! level through `Solids`. Lengths are in metres, and a mover's number is its index in `movers`.
//!
//! A mover travels from its *home* position to a far end and back. A *run* is the timetable of one such trip, which a
//! trigger starts. A *view* is the past moment at which a client draws the other players.

use glam::Vec3;

use super::mover::Mover;
use crate::geometry::{Level, Ray, Triangle};
use crate::rewind::MoverRun;
use crate::time::{Tick, ViewTime};

/// A client learns late that a mover was triggered. The client draws the mover catching up over this many ticks.
const CATCH_UP_TICKS: f64 = 12.0;

/// The place where a ray hits the level or a mover.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// The distance along the ray, in metres.
    pub distance: f32,
    /// The unit normal on the side that the ray came from.
    pub normal: [f32; 3],
    /// The mover that was hit, as an index into the room's list of movers, or `None` for the static level.
    pub mover: Option<u8>,
}

/// The level and its movers at one moment. This is a set of references, so it is cheap to copy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solids<'a> {
    pub(crate) level: &'a Level,
    pub(crate) movers: &'a [Mover],
    /// The timetable of each triggered mover, indexed by the mover's number. A mover with no entry has never been
    /// triggered.
    pub(crate) runs: &'a [MoverRun],
    /// The moment at which the movers are placed.
    pub(crate) time: ViewTime,
    /// The time of the client's view that `runs` come from, if these solids are as a client draws them. When this is
    /// set, a newly triggered mover is blended towards its true position.
    pub(crate) view: Option<ViewTime>,
}

impl<'a> Solids<'a> {
    /// Returns the same solids with the movers placed at `time`.
    pub(crate) fn at(self, time: impl Into<ViewTime>) -> Solids<'a> {
        Solids { time: time.into(), ..self }
    }

    /// Returns how far mover `number` is from its home position at `tick`, in millimetres. The result is zero if there
    /// is no such mover.
    pub(crate) fn mover_offset_mm(&self, number: u8, tick: Tick) -> [i32; 3] {
        self.movers.get(usize::from(number)).map_or([0; 3], |mover| mover.offset_mm(self.run(number), tick))
    }

    /// Returns how far mover `number` is from its home position at `self.time`, including any catch-up blend. The
    /// result is zero if there is no such mover.
    pub(crate) fn mover_offset(&self, number: u8) -> Vec3 {
        let Some(mover) = self.movers.get(usize::from(number)) else { return Vec3::ZERO };
        let run = self.run(number);
        let offset = mover.offset(run, self.time);
        match self.view.map(|view| view.since(mover.trigger_tick(run).into()) / CATCH_UP_TICKS) {
            Some(blend) if blend < 1.0 && run != MoverRun::default() => {
                // The client predicted this offset before it heard of the run: the mover was at home, or on its way
                // back from its previous run.
                let predicted =
                    mover.offset(MoverRun { closes: run.previous_closes, ..MoverRun::default() }, self.time);
                predicted + (offset - predicted) * blend.max(0.0) as f32
            }
            _ => offset,
        }
    }

    /// Returns the velocity of mover `number` in the tick that ends at `self.time`, in millimetres a second. The result
    /// is zero if there is no such mover.
    pub(crate) fn mover_velocity_mm_per_s(&self, number: u8) -> [i32; 3] {
        let mover = self.movers.get(usize::from(number));
        mover.map_or([0; 3], |mover| mover.velocity_mm_per_s(self.run(number), self.time.tick()))
    }

    /// Returns the `mover_offset` of each mover, in order.
    pub(crate) fn mover_offsets(&self) -> impl Iterator<Item = [f32; 3]> {
        (0..self.movers.len() as u8).map(|mover| self.mover_offset(mover).to_array())
    }

    /// Returns the first surface of the level or of a mover that `ray` hits within `range`.
    pub(crate) fn cast(&self, ray: &Ray, range: f32) -> Option<Surface> {
        let surface = |(distance, normal): (f32, Vec3), mover| Surface {
            distance,
            normal: (normal * -normal.dot(ray.direction.into()).signum()).into(),
            mover,
        };
        let mut first = self.level.cast_with_normal(ray, range).map(|found| surface(found, None));
        for (number, mover) in (0..).zip(self.movers) {
            let local_ray = Ray { origin: (Vec3::from(ray.origin) - self.mover_offset(number)).into(), ..*ray };
            let found = mover.mesh().cast_with_normal(&local_ray, first.map_or(range, |first| first.distance));
            first = found.map(|found| surface(found, Some(number))).or(first);
        }
        first
    }

    /// Returns whether the level or a mover lies across the line from `from` to `to`.
    pub(crate) fn blocks(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let (ray, distance) = Ray::between(from, to);
        self.cast(&ray, distance).is_some()
    }

    /// Returns `point` after it has been pushed along by each mover that ran into it during the last tick. A mover
    /// never pushes the point through the level. The servers that made old recordings did this to a bouncing projectile
    /// before each of its steps, in place of [`sweep`](Self::sweep) and [`carry`](Self::carry).
    pub(crate) fn push_point_with_movers(&self, mut point: Vec3) -> Vec3 {
        let before = Solids { view: self.view.map(|view| view.shifted(-1.0)), ..self.at(self.time.shifted(-1.0)) };
        for (number, mover) in (0..).zip(self.movers) {
            let offset = self.mover_offset(number);
            let moved = offset - before.mover_offset(number);
            let is_hit =
                moved != Vec3::ZERO && mover.mesh().blocks((point + moved - offset).into(), (point - offset).into());
            if is_hit && !self.level.blocks(point.into(), (point + moved).into()) {
                point += moved;
            }
        }
        point
    }

    /// Returns whether any mover, anywhere on its path, can overlap the box with the corners `bounds`.
    pub(crate) fn can_a_mover_enter(&self, bounds: [Vec3; 2]) -> bool {
        self.movers_that_can_enter(bounds).next().is_some()
    }

    /// Returns the number of each mover whose bounding box, at its present position, overlaps the box from `min` to
    /// `max`.
    pub(crate) fn movers_around(&self, [min, max]: [Vec3; 2]) -> impl Iterator<Item = u8> {
        let overlapping = self.movers_that_can_enter([min, max]).filter(move |&(number, mover)| {
            let [low, high] = mover.mesh().bounds().map(|corner| Vec3::from(corner) + self.mover_offset(number));
            low.cmplt(max).all() && high.cmpgt(min).all()
        });
        overlapping.map(|(number, _)| number)
    }

    /// Replaces the contents of `found` with the triangles that may touch the box from `min` to `max`. Each triangle is
    /// at its present position, and comes with its mover's number, or with `None` for the static level.
    pub(crate) fn gather(&self, [min, max]: [Vec3; 2], found: &mut Vec<(Triangle, Option<u8>)>) {
        found.clear();
        self.level.for_each_triangle_near([min, max], |&triangle| found.push((triangle, None)));
        for (number, mover) in self.movers_that_can_enter([min, max]) {
            let offset = self.mover_offset(number);
            mover.mesh().for_each_triangle_near([min - offset, max - offset], |triangle| {
                found.push((triangle.translated(offset), Some(number)))
            });
        }
    }

    /// Returns each mover whose path can overlap the box from `min` to `max`, with the mover's number.
    pub(super) fn movers_that_can_enter(&self, [min, max]: [Vec3; 2]) -> impl Iterator<Item = (u8, &'a Mover)> {
        (0..).zip(self.movers).filter(move |(_, mover)| {
            let [low, high] = mover.path_bounds;
            low.cmple(max).all() && high.cmpge(min).all()
        })
    }

    /// Returns the timetable of mover `number`, or the default if that mover has never been triggered.
    fn run(&self, number: u8) -> MoverRun {
        self.runs.get(usize::from(number)).copied().unwrap_or_default()
    }
}
