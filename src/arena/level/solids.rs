//! All that is solid at one moment: the level, and each mover where it then is.

use glam::Vec3;

use super::mover::Mover;
use crate::geometry::{Level, Ray, Triangle};
use crate::rewind::MoverRun;
use crate::time::{Tick, ViewTime};

/// A client learns of a trigger late. It draws the mover catching up over this many ticks.
const CATCH_UP_TICKS: f64 = 12.0;

/// Where a ray meets the level or a mover.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// Metres along the ray.
    pub distance: f32,
    /// The unit normal on the side that the ray came from.
    pub normal: [f32; 3],
    /// The number of the mover that it belongs to.
    pub mover: Option<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Solids<'a> {
    pub(crate) level: &'a Level,
    pub(crate) movers: &'a [Mover],
    /// By mover. One past the end has never run.
    pub(crate) runs: &'a [MoverRun],
    pub(crate) time: ViewTime,
    /// For what a client draws, the time of the view that `runs` are from.
    pub(crate) view: Option<ViewTime>,
}

impl<'a> Solids<'a> {
    pub(crate) fn at(self, time: impl Into<ViewTime>) -> Solids<'a> {
        Solids { time: time.into(), ..self }
    }

    pub(crate) fn offset_mm(&self, number: u8, tick: Tick) -> [i32; 3] {
        self.movers.get(usize::from(number)).map_or([0; 3], |mover| mover.offset_mm(self.run(number), tick))
    }

    pub(crate) fn offset(&self, number: u8) -> Vec3 {
        let (Some(mover), run) = (self.movers.get(usize::from(number)), self.run(number)) else { return Vec3::ZERO };
        let offset = mover.offset(run, self.time);
        match self.view.map(|view| view.since(mover.announced(run).into()) / CATCH_UP_TICKS) {
            Some(share) if share < 1.0 && run != MoverRun::default() => {
                let foreseen = mover.offset(MoverRun { closes: run.closed, ..MoverRun::default() }, self.time);
                foreseen + (offset - foreseen) * share.max(0.0) as f32
            }
            _ => offset,
        }
    }

    pub(crate) fn offsets(&self) -> impl Iterator<Item = [f32; 3]> {
        (0..self.movers.len() as u8).map(|mover| self.offset(mover).to_array())
    }

    pub(crate) fn cast(&self, ray: &Ray, range: f32) -> Option<Surface> {
        let surface = |(distance, normal): (f32, Vec3), mover| Surface {
            distance,
            normal: (normal * -normal.dot(ray.direction.into()).signum()).into(),
            mover,
        };
        let mut first = self.level.surface(ray, range).map(|found| surface(found, None));
        for (number, mover) in (0..).zip(self.movers) {
            let local = Ray { origin: (Vec3::from(ray.origin) - self.offset(number)).into(), ..*ray };
            let found = mover.mesh().surface(&local, first.map_or(range, |first| first.distance));
            first = found.map(|found| surface(found, Some(number))).or(first);
        }
        first
    }

    pub(crate) fn blocks(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let (ray, distance) = Ray::between(from, to);
        self.cast(&ray, distance).is_some()
    }

    /// Where a point is left by any mover that has run into it since the tick before.
    pub(crate) fn swept(&self, point: Vec3) -> Vec3 {
        let before = Solids { view: self.view.map(|view| view.shifted(-1.0)), ..self.at(self.time.shifted(-1.0)) };
        (0..).zip(self.movers).fold(point, |point, (number, mover)| {
            let (offset, moved) = (self.offset(number), self.offset(number) - before.offset(number));
            let is_met =
                moved != Vec3::ZERO && mover.mesh().blocks((point + moved - offset).into(), (point - offset).into());
            if is_met && !self.level.blocks(point.into(), (point + moved).into()) { point + moved } else { point }
        })
    }

    /// Whether any mover is ever in a box.
    pub(crate) fn may_move_within(&self, bounds: [Vec3; 2]) -> bool {
        self.reaching(bounds).next().is_some()
    }

    /// Replaces `found` with the triangles that may touch a box, each with its mover.
    pub(crate) fn gather(&self, [min, max]: [Vec3; 2], found: &mut Vec<(Triangle, Option<u8>)>) {
        found.clear();
        self.level.gather([min, max], |&triangle| found.push((triangle, None)));
        for (number, mover) in self.reaching([min, max]) {
            let offset = self.offset(number);
            mover.mesh().gather([min - offset, max - offset], |it| found.push((it.moved(offset), Some(number))));
        }
    }

    fn reaching(&self, [min, max]: [Vec3; 2]) -> impl Iterator<Item = (u8, &'a Mover)> {
        (0..).zip(self.movers).filter(move |(_, it)| it.reach[0].cmple(max).all() && it.reach[1].cmpge(min).all())
    }

    fn run(&self, number: u8) -> MoverRun {
        self.runs.get(usize::from(number)).copied().unwrap_or_default()
    }
}
