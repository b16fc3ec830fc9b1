//! Derives facts from verdicts, for the replay report and the inspector. A [`Verdict`] is the server's judgement of one
//! pellet against one victim, so a single shot can have several verdicts. The functions here classify verdicts and
//! choose the verdict that represents a whole shot. The inspector is the web page that plays a recording back. A
//! verdict's *subject* is the player that was hit, or else most nearly hit.

use glam::Vec3;

use crate::rewind::{Body, Cause, Outcome, Verdict};
use crate::time::{TICK_RATE, Tick, View, ViewTime};

pub(super) const MS_PER_TICK: f64 = 1000.0 / TICK_RATE as f64;
/// How far past the end of a ray a body must be to count as beyond the ray's reach.
const BEYOND_RAY_METRES: f32 = 0.5;

/// A verdict's outcome, ordered from the most significant to the least. A shot is labelled with the lowest rank among
/// its verdicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum VerdictRank {
    Hit,
    /// A game rule refused the shot.
    Void,
    /// Cover or an ally stopped the shot.
    Blocked,
    Miss,
    /// The shot's blast reached the shooter.
    OwnBlast,
}

impl VerdictRank {
    /// Returns the rank of `verdict`.
    pub(crate) fn of(verdict: &Verdict) -> VerdictRank {
        match verdict.outcome {
            _ if verdict.is_own_blast() => VerdictRank::OwnBlast,
            Outcome::Hit => VerdictRank::Hit,
            Outcome::Void(_) => VerdictRank::Void,
            Outcome::Blocked => VerdictRank::Blocked,
            Outcome::Miss => VerdictRank::Miss,
        }
    }

    /// Returns the outcome to show for a shot of this rank. A shot that hurt only its shooter counts as a miss.
    pub(crate) fn outcome_name(self) -> &'static str {
        ["hit", "void", "blocked", "miss", "miss"][self as usize]
    }
}

/// The way in which a shot missed the nearest body.
#[derive(Clone, Copy)]
pub(super) enum MissKind {
    /// The shot was aimed at the body, but the body was out of range.
    FellShort,
    /// A projectile flew past the body, and came closest in this view (a rewound moment).
    FlewPast(View),
    /// A projectile has no closest approach on record, because an older server measured only the last tick of its
    /// flight.
    Landed,
    /// A melee swing met nobody.
    Swung,
    /// The ray only touched the body's surface, or started inside the body.
    Grazed,
    /// The ray was off target, and its range ended well before the body.
    OutOfRange,
    /// The ray was off target, and an obstacle stopped it well before the body.
    Obstructed,
    /// The ray passed beside the body.
    Wide,
}

impl MissKind {
    /// Classifies a verdict that has a near miss. The first case that applies wins.
    pub(super) fn of(verdict: &Verdict) -> MissKind {
        match verdict.pass {
            _ if verdict.short_by.is_some() => MissKind::FellShort,
            Some(pass) => MissKind::FlewPast(pass.view),
            _ if verdict.flight.is_some() => MissKind::Landed,
            _ if verdict.cause == Cause::Swing => MissKind::Swung,
            _ if !has_miss_distance(verdict) => MissKind::Grazed,
            _ if ends_before_subject(verdict, verdict.range_end_m) => MissKind::OutOfRange,
            _ if ends_before_subject(verdict, verdict.obstacle_distance()) => MissKind::Obstructed,
            _ => MissKind::Wide,
        }
    }
}

/// Returns whether the verdict is a near miss whose `miss_by`, the gap in metres between the shot and the body,
/// measures how far the aim was off.
pub(crate) fn is_aim_error(verdict: &Verdict) -> bool {
    has_miss_distance(verdict) && matches!(MissKind::of(verdict), MissKind::FlewPast(_) | MissKind::Wide)
}

/// Returns the tick at which the server fired the shot. A projectile's verdict comes at a later tick.
pub(crate) fn fired_tick(verdict: &Verdict) -> Tick {
    verdict.flight.map_or(verdict.tick, |flight| flight.launched)
}

/// Returns the rewind that the shooter's client asked for, in milliseconds, before the server clamped it.
pub(crate) fn claimed_rewind_ms(verdict: &Verdict) -> f64 {
    ViewTime::from(fired_tick(verdict)).since(verdict.ruling.claimed.time()) * MS_PER_TICK
}

/// Returns the verdict that represents `shot`: its most damaging hit, or else the verdict of the lowest `VerdictRank`
/// that met a body or missed by the least. Returns `None` if `shot` is empty.
pub(crate) fn primary_verdict(shot: &[Verdict]) -> Option<&Verdict> {
    // The bits of non-negative floats sort in the same order as the floats.
    let miss_distance = |verdict: &Verdict| verdict.near_miss.map_or(f32::INFINITY, |near| near.miss_by).to_bits();
    shot.iter().min_by_key(|verdict| {
        (VerdictRank::of(verdict), u32::MAX - verdict.damage, verdict.impact().is_none(), miss_distance(verdict))
    })
}

/// Returns the number of pellets in `shot`, and the number of pellets that hit something other than the shooter.
pub(crate) fn count_pellets(shot: &[Verdict]) -> (usize, usize) {
    let count = |is_counted: fn(&Verdict) -> bool| {
        let mut seen = [false; 256];
        for verdict in shot.iter().filter(|verdict| is_counted(verdict)) {
            seen[usize::from(verdict.pellet)] = true;
        }
        seen.into_iter().filter(|&is_seen| is_seen).count()
    };
    (count(|_| true), count(|verdict| VerdictRank::of(verdict) == VerdictRank::Hit))
}

/// Returns whether the shot passed the nearest player with a gap of more than 0.
fn has_miss_distance(verdict: &Verdict) -> bool {
    verdict.near_miss.is_some_and(|near| near.miss_by > 0.0)
}

/// Returns whether the nearest body is well beyond `end`, which is in metres along the ray. The miss distance is then
/// mostly the distance from the ray's end, and says little about the aim. Returns false if `end` is `None`.
fn ends_before_subject(verdict: &Verdict, end: Option<f32>) -> bool {
    let along =
        |body: Body| (Vec3::from(body.position) - Vec3::from(verdict.ray.origin)).dot(verdict.ray.direction.into());
    end.zip(verdict.subject()).is_some_and(|(end, (body, _))| along(body) > end + BEYOND_RAY_METRES)
}
