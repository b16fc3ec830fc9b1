//! What follows from a shot's verdicts.

use glam::Vec3;

use crate::rewind::{Body, Cause, Outcome, Verdict};
use crate::time::{TICK_RATE, Tick, View, ViewTime};

pub(super) const MS_PER_TICK: f64 = 1000.0 / TICK_RATE as f64;

/// How much a verdict says of its shot. A shot is known by its least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    Hit,
    Void,
    Blocked,
    Miss,
    OwnBlast,
}

impl Weight {
    pub(crate) fn of(verdict: &Verdict) -> Weight {
        match verdict.outcome {
            _ if verdict.is_own_blast() => Weight::OwnBlast,
            Outcome::Hit => Weight::Hit,
            Outcome::Void(_) => Weight::Void,
            Outcome::Blocked => Weight::Blocked,
            Outcome::Miss => Weight::Miss,
        }
    }

    /// The outcome of a shot that is known by it.
    pub(crate) fn kind(self) -> &'static str {
        ["hit", "void", "blocked", "miss", "miss"][self as usize]
    }
}

/// How a shot failed to meet the nearest body.
#[derive(Clone, Copy)]
pub(super) enum Miss {
    /// It was on the body, and did not reach it.
    Short,
    /// A projectile came nearest in this view.
    FlewPast(View),
    /// An earlier revision of judging measured only a projectile's last step.
    Landed,
    Swung,
    Grazed,
    RanOut,
    Stopped,
    Wide,
}

impl Miss {
    pub(super) fn of(verdict: &Verdict) -> Miss {
        match verdict.pass {
            _ if verdict.short_by.is_some() => Miss::Short,
            Some(pass) => Miss::FlewPast(pass.view),
            _ if verdict.flight.is_some() => Miss::Landed,
            _ if verdict.cause == Cause::Swing => Miss::Swung,
            _ if !has_gap(verdict) => Miss::Grazed,
            _ if ends_before(verdict, verdict.ran_out) => Miss::RanOut,
            _ if ends_before(verdict, verdict.obstacle) => Miss::Stopped,
            _ => Miss::Wide,
        }
    }
}

/// Whether its `miss_by` is how far its aim was off.
pub(crate) fn is_near(verdict: &Verdict) -> bool {
    has_gap(verdict) && matches!(Miss::of(verdict), Miss::FlewPast(_) | Miss::Wide)
}

/// The tick at which the server took the shot.
pub(crate) fn fired(verdict: &Verdict) -> Tick {
    verdict.flight.map_or(verdict.tick, |flight| flight.launched)
}

/// How far back the shooter's client said that its picture was.
pub(crate) fn claimed_ms(verdict: &Verdict) -> f64 {
    ViewTime::from(fired(verdict)).since(verdict.ruling.claimed.time()) * MS_PER_TICK
}

/// The verdict that a shot is known by: its worst hit, or else its nearest miss.
pub(crate) fn lead(shot: &[Verdict]) -> Option<&Verdict> {
    let gap = |it: &Verdict| it.near_miss.map_or(f32::INFINITY, |near| near.miss_by).to_bits();
    shot.iter().min_by_key(|it| (Weight::of(it), u32::MAX - it.damage, it.impact().is_none(), gap(it)))
}

/// How many a shot had, and how many of those hurt anyone else.
pub(crate) fn pellets(shot: &[Verdict]) -> (usize, usize) {
    let count = |counts: fn(&Verdict) -> bool| {
        let mut seen = [false; 256];
        shot.iter().filter(|it| counts(it) && !std::mem::replace(&mut seen[usize::from(it.pellet)], true)).count()
    };
    (count(|_| true), count(|it| Weight::of(it) == Weight::Hit))
}

fn has_gap(verdict: &Verdict) -> bool {
    verdict.near_miss.is_some_and(|near| near.miss_by > 0.0)
}

/// Whether the subject is well beyond the ray's `end`. Then the gap is mostly from there, and says little of the aim.
fn ends_before(verdict: &Verdict, end: Option<f32>) -> bool {
    let along =
        |body: Body| (Vec3::from(body.position) - Vec3::from(verdict.ray.origin)).dot(verdict.ray.direction.into());
    end.zip(verdict.subject()).is_some_and(|(end, (body, _))| along(body) > end + 0.5)
}
