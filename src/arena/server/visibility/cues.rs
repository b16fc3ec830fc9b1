//! Takes out of a tick's cues whatever would tell one client where a hidden player is.

use std::collections::BTreeMap;

use glam::Vec3;

use super::Senses;
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::trace::Struck;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::Course;
use crate::geometry::{Ray, from_mm};
use crate::protocol::PlayerId;
use crate::rewind::Target;
use crate::time::{SUBTICKS, TICK_RATE, Tick};

/// A projectile is told of until this long after it was last in sight, since its client draws it that much later.
const LINGER_TICKS: u64 = 8;
/// And from this long before it comes into sight, so that a lost snapshot does not make it late.
const LEAD_TICKS: f32 = 2.0;
/// A mark on a wall is looked at from this far in front of it.
const CLEARANCE_M: f32 = 0.05;

/// A projectile of another's that the client has been told of.
#[derive(Clone, Copy, Debug)]
struct Told {
    /// The id that it knows it by.
    id: ProjectileId,
    /// The steps that it has not been told of.
    skipped: u16,
    until: Tick,
}

/// What one client knows of the projectiles in the air.
#[derive(Debug, Default)]
pub(crate) struct CueSieve {
    told: BTreeMap<ProjectileId, Told>,
    aliases: u64,
}

impl CueSieve {
    /// Adds to `passed` what the client `id`, which is `shown` those players, may know of `cues` and of `flights`.
    pub(crate) fn sift(
        &mut self,
        (id, shown, senses): (PlayerId, PlayerSet, &mut Senses<'_>),
        (cues, flights): (impl Iterator<Item = Cue>, impl Iterator<Item = Cue>),
        now: Tick,
        passed: &mut Vec<Cue>,
    ) {
        for cue in cues.filter(|cue| cue.is_news_to(id)) {
            let is_own = cue.projectile().is_some_and(|it| it.shooter == id);
            passed.extend(if is_own { Some(cue) } else { self.pass(cue, shown, senses, now) });
        }
        for flight in flights {
            let Cue::Course { id: projectile, course, .. } = flight else { continue };
            if projectile.shooter == id
                || self.told.get(&projectile).is_some_and(|it| it.until > now + LINGER_TICKS / 2)
            {
                continue;
            }
            if is_in_sight(&course, senses) {
                let is_new = !self.told.contains_key(&projectile);
                passed.extend(Some(self.tell(flight, now)).filter(|_| is_new));
            }
        }
        passed.extend(self.told.extract_if(.., |_, it| it.until <= now).map(|(_, it)| Cue::Void { id: it.id }));
    }

    fn pass(&mut self, cue: Cue, shown: PlayerSet, senses: &mut Senses<'_>, now: Tick) -> Option<Cue> {
        let blast = |senses: &Senses<'_>, weapon: u8| senses.rules.weapon(weapon).splash.map_or(0.0, |it| it.radius);
        let is_hidden = |end: &ShotEnd| matches!(end.met, Some((Target::Player(it), _)) if !shown.contains(it.slot()));
        let mut notices = |end: &ShotEnd, weapon: u8| {
            let normal = end.met().map_or(Vec3::ZERO, |(_, normal)| normal.into());
            senses.perceives(from_mm(end.point_mm) + normal * CLEARANCE_M, blast(senses, weapon))
        };
        let bare = |end: ShotEnd| ShotEnd { met: end.met.filter(|_| !is_hidden(&end)), ..end };
        match cue {
            Cue::Ray { shooter, weapon, is_first, end } if shown.contains(shooter.slot()) && is_hidden(&end) => {
                Some(Cue::Ray { shooter, weapon, is_first, end: senses.past(shooter, weapon, end) })
            }
            Cue::Ray { shooter, .. } if shown.contains(shooter.slot()) => Some(cue),
            Cue::Ray { shooter, weapon, end, .. } => {
                notices(&end, weapon).then_some(Cue::Ray { shooter, weapon, is_first: false, end: bare(end) })
            }
            Cue::Course { id, course, .. } if course.steps == 0 && shown.contains(id.shooter.slot()) => {
                self.told.insert(id, Told { id, skipped: 0, until: now + LINGER_TICKS });
                Some(cue)
            }
            Cue::Course { id, course, .. } => {
                (self.told.contains_key(&id) && is_in_sight(&course, senses)).then(|| self.tell(cue, now))
            }
            Cue::Landing { id, weapon, time, end } => notices(&end, weapon).then(|| {
                let id = self.told.remove(&id).map_or_else(|| self.alias(id), |told| told.id);
                Cue::Landing { id, weapon, time, end: bare(end) }
            }),
            Cue::Void { id } => self.told.remove(&id).map(|told| Cue::Void { id: told.id }),
            Cue::Tracer { weapon, from_mm: from, end } => {
                let sees_end = notices(&end, weapon);
                match senses.perceives(from_mm(from), 0.0) {
                    true if is_hidden(&end) => {
                        let end = ray_past_hidden_player(senses.rules, from_mm(from), weapon, end);
                        Some(Cue::Tracer { weapon, from_mm: from, end })
                    }
                    true => Some(cue),
                    false => sees_end.then_some(Cue::Tracer { weapon, from_mm: end.point_mm, end: bare(end) }),
                }
            }
            Cue::Blast { weapon, centre_mm } => {
                notices(&ShotEnd { point_mm: centre_mm, met: None }, weapon).then_some(cue)
            }
        }
    }

    /// A course as the client may know it. One that it has not seen launched says neither when nor how far off that
    /// was.
    fn tell(&mut self, cue: Cue, now: Tick) -> Cue {
        let Cue::Course { id, weapon, start, course } = cue else { return cue };
        let until = now + LINGER_TICKS;
        let told = match self.told.get(&id) {
            Some(&told) => Told { until, ..told },
            None => Told { id: self.alias(id), skipped: course.steps.saturating_sub(1), until },
        };
        self.told.insert(id, told);
        let metres = if told.id == id { course.metres } else { 0.0 };
        let course = Course { steps: course.steps.saturating_sub(told.skipped), metres, ..course };
        Cue::Course { id: told.id, weapon, start: start + i64::from(told.skipped) * SUBTICKS, course }
    }

    /// No weapon has that many pellets.
    fn alias(&mut self, id: ProjectileId) -> ProjectileId {
        self.aliases += 1;
        ProjectileId { shot: self.aliases, pellet: u8::MAX, ..id }
    }
}

fn is_in_sight(course: &Course, senses: &mut Senses<'_>) -> bool {
    let (position, stride) = (Vec3::from(course.position), Vec3::from(course.velocity) / TICK_RATE as f32);
    let ahead = position + stride * LEAD_TICKS;
    senses.perceives(position, 0.0)
        || (!senses.rules.level.blocks(course.position, ahead.into()) && senses.perceives(ahead, 0.0))
}

impl Senses<'_> {
    /// Where a player's ray that ended in a hidden player would have ended without it.
    fn past(&self, shooter: PlayerId, weapon: u8, end: ShotEnd) -> ShotEnd {
        let eye = self.visibility.tracks.get(shooter.slot()).map_or(Vec3::ZERO, |it| it.eye);
        ray_past_hidden_player(self.rules, eye, weapon, end)
    }
}

/// Returns where a ray from `origin`, which met a hidden player at `end`, would have ended without that player.
pub(crate) fn ray_past_hidden_player(rules: &Rules, origin: Vec3, weapon: u8, end: ShotEnd) -> ShotEnd {
    let (ray, range) = (Ray::between(origin.into(), end.point()).0, rules.weapon(weapon).range);
    let level = Solids { movers: &[], ..rules.solids(&[], Tick(0)) };
    let wall = Struck::on_solids(&level, &ray, range);
    ShotEnd::new(wall.map_or(ray.at(range), |it| it.point), wall)
}
