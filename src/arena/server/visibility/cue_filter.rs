//! Removes from a tick's cues (the visual effects of shots) whatever would tell one client where a hidden player is.
//! `Downlink` runs each client's `CueFilter` in a room that withholds unseen enemies from clients. `Perception` answers
//! whether the client can see or hear a point.
//!
//! An effect that the client cannot see or hear is dropped. A ray that hit a hidden player is extended as if it had
//! missed. A projectile that was fired out of sight is introduced when it comes into view, under an alias that hides
//! when it was fired.
//!
//! The cues are `Ray` (a hitscan pellet or a melee swing), `Course` (a projectile's state in flight), `Landing` (the
//! end of a flight), `Void` (a projectile's removal), and `Tracer` and `Blast`, which the game's own code asks for. A
//! projectile takes one *step* in each tick.

use std::collections::BTreeMap;

use glam::Vec3;

use super::Perception;
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::hitreg::interest::PlayerSet;
use crate::arena::hitreg::trace::Struck;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::ProjectileState;
use crate::geometry::{Ray, from_mm};
use crate::protocol::PlayerId;
use crate::rewind::Target;
use crate::time::{SUBTICKS, TICK_RATE, Tick};

/// A client is kept informed of a projectile for this long after it was last in sight, since the client draws it that
/// much later.
const LINGER_TICKS: u64 = 8;
/// A client is told of a projectile this long before it comes into sight, so that a lost snapshot does not make it
/// appear late.
const LEAD_TICKS: f32 = 2.0;
/// The visibility of an impact on a wall is tested this far in front of the wall, so that the wall itself does not hide
/// the impact.
const CLEARANCE_M: f32 = 0.05;

/// Another player's projectile that the client has been told of.
#[derive(Clone, Copy, Debug)]
struct KnownProjectile {
    /// The id by which the client knows the projectile, which is an alias if the client did not see the launch.
    id: ProjectileId,
    /// How many steps of the projectile's flight are concealed from the client.
    skipped_steps: u16,
    /// The tick at which the projectile is withdrawn from the client, unless it is in sight again by then.
    until: Tick,
}

/// The client whose cues are being filtered.
pub(crate) struct CueRecipient<'a, 'b> {
    pub(crate) id: PlayerId,
    /// The players that the client may be sent in this tick.
    pub(crate) shown: PlayerSet,
    pub(crate) perception: &'a mut Perception<'b>,
}

/// Filters the cues for one client, and remembers which projectiles in flight the client knows of.
#[derive(Debug, Default)]
pub(crate) struct CueFilter {
    /// The projectiles that the client knows of, by their true ids.
    known_projectiles: BTreeMap<ProjectileId, KnownProjectile>,
    /// How many aliases have been made.
    alias_count: u64,
}

impl CueFilter {
    /// Adds to `passed` the part of this tick's `cues` that `recipient` may know. `projectile_cues` holds a
    /// `Cue::Course` for every projectile in flight, so that the client is also told of projectiles that come into
    /// sight or have left it.
    pub(crate) fn filter(
        &mut self,
        recipient: CueRecipient<'_, '_>,
        cues: impl Iterator<Item = Cue>,
        projectile_cues: impl Iterator<Item = Cue>,
        now: Tick,
        passed: &mut Vec<Cue>,
    ) {
        let CueRecipient { id, shown, perception } = recipient;
        for cue in cues.filter(|cue| cue.is_needed_by(id)) {
            let is_own = cue.projectile().is_some_and(|projectile| projectile.shooter == id);
            passed.extend(if is_own { Some(cue) } else { self.filter_cue(cue, shown, perception, now) });
        }
        for flight in projectile_cues {
            let Cue::Course { id: projectile, course, .. } = flight else { continue };
            let was_just_seen =
                self.known_projectiles.get(&projectile).is_some_and(|known| known.until > now + LINGER_TICKS / 2);
            if projectile.shooter == id || was_just_seen {
                continue;
            }
            if is_in_sight(&course, perception) {
                let is_new = !self.known_projectiles.contains_key(&projectile);
                let cue = self.disclose_course(flight, now);
                if is_new {
                    passed.push(cue);
                }
            }
        }
        let expired = self.known_projectiles.extract_if(.., |_, known| known.until <= now);
        passed.extend(expired.map(|(_, known)| Cue::Void { id: known.id }));
    }

    /// Returns `cue` as the client may know it, or `None` if the client may know nothing of it. `shown` holds the
    /// players that the client may be sent.
    fn filter_cue(&mut self, cue: Cue, shown: PlayerSet, perception: &mut Perception<'_>, now: Tick) -> Option<Cue> {
        let blast_radius = |perception: &Perception<'_>, weapon: u8| {
            perception.rules.weapon(weapon).splash.map_or(0.0, |splash| splash.radius)
        };
        let hit_hidden_player =
            |end: &ShotEnd| matches!(end.hit, Some((Target::Player(victim), _)) if !shown.contains(victim.slot()));
        let mut perceives_end = |end: &ShotEnd, weapon: u8| {
            let normal = end.hit().map_or(Vec3::ZERO, |(_, normal)| normal.into());
            perception.perceives(from_mm(end.point_mm) + normal * CLEARANCE_M, blast_radius(perception, weapon))
        };
        let without_hidden_target = |end: ShotEnd| ShotEnd { hit: end.hit.filter(|_| !hit_hidden_player(&end)), ..end };
        match cue {
            Cue::Ray { shooter, weapon, is_first, end }
                if shown.contains(shooter.slot()) && hit_hidden_player(&end) =>
            {
                Some(Cue::Ray { shooter, weapon, is_first, end: perception.extend_ray(shooter, weapon, end) })
            }
            Cue::Ray { shooter, .. } if shown.contains(shooter.slot()) => Some(cue),
            // The shooter is hidden. Clearing `is_first` stops the client from showing the firing.
            Cue::Ray { shooter, weapon, end, .. } => perceives_end(&end, weapon).then_some(Cue::Ray {
                shooter,
                weapon,
                is_first: false,
                end: without_hidden_target(end),
            }),
            Cue::Course { id, course, .. } if course.steps == 0 && shown.contains(id.shooter.slot()) => {
                self.known_projectiles.insert(id, KnownProjectile { id, skipped_steps: 0, until: now + LINGER_TICKS });
                Some(cue)
            }
            Cue::Course { id, course, .. } => (self.known_projectiles.contains_key(&id)
                && is_in_sight(&course, perception))
            .then(|| self.disclose_course(cue, now)),
            Cue::Landing { id, weapon, time, end } => perceives_end(&end, weapon).then(|| {
                let id = self.known_projectiles.remove(&id).map_or_else(|| self.new_alias(id), |known| known.id);
                Cue::Landing { id, weapon, time, end: without_hidden_target(end) }
            }),
            Cue::Void { id } => self.known_projectiles.remove(&id).map(|known| Cue::Void { id: known.id }),
            Cue::Tracer { weapon, from_mm: from, end } => {
                let sees_end = perceives_end(&end, weapon);
                match perception.perceives(from_mm(from), 0.0) {
                    true if hit_hidden_player(&end) => {
                        let end = ray_past_hidden_player(perception.rules, from_mm(from), weapon, end);
                        Some(Cue::Tracer { weapon, from_mm: from, end })
                    }
                    true => Some(cue),
                    false => sees_end.then_some(Cue::Tracer {
                        weapon,
                        from_mm: end.point_mm,
                        end: without_hidden_target(end),
                    }),
                }
            }
            Cue::Blast { weapon, centre_mm } => {
                perceives_end(&ShotEnd { point_mm: centre_mm, hit: None }, weapon).then_some(cue)
            }
        }
    }

    /// Records that the client knows of the projectile in a `Cue::Course`, and returns the cue as the client may
    /// know it. If the client did not see the launch, the cue reveals neither when nor how far away the launch was.
    fn disclose_course(&mut self, cue: Cue, now: Tick) -> Cue {
        let Cue::Course { id, weapon, start, course } = cue else { return cue };
        let until = now + LINGER_TICKS;
        let known = match self.known_projectiles.get(&id) {
            Some(&known) => KnownProjectile { until, ..known },
            None => KnownProjectile { id: self.new_alias(id), skipped_steps: course.steps.saturating_sub(1), until },
        };
        self.known_projectiles.insert(id, known);
        let metres = if known.id == id { course.metres } else { 0.0 };
        let course = ProjectileState { steps: course.steps.saturating_sub(known.skipped_steps), metres, ..course };
        Cue::Course { id: known.id, weapon, start: start + i64::from(known.skipped_steps) * SUBTICKS, course }
    }

    /// Returns a new false id for a projectile. Its pellet number is one that no weapon reaches, so it never matches a
    /// true id.
    fn new_alias(&mut self, id: ProjectileId) -> ProjectileId {
        self.alias_count += 1;
        ProjectileId { shot: self.alias_count, pellet: u8::MAX, ..id }
    }
}

/// Returns whether the client can perceive a projectile where it is, or where it will be in `LEAD_TICKS`.
fn is_in_sight(state: &ProjectileState, perception: &mut Perception<'_>) -> bool {
    let position = Vec3::from(state.position);
    let metres_per_tick = Vec3::from(state.velocity) / TICK_RATE as f32;
    let ahead = position + metres_per_tick * LEAD_TICKS;
    perception.perceives(position, 0.0)
        || (!perception.rules.level.blocks(state.position, ahead.into()) && perception.perceives(ahead, 0.0))
}

impl Perception<'_> {
    /// Returns where `shooter`'s ray, which hit a hidden player at `end`, would have ended without that player.
    fn extend_ray(&self, shooter: PlayerId, weapon: u8, end: ShotEnd) -> ShotEnd {
        let eye = self.visibility.tracks.get(shooter.slot()).map_or(Vec3::ZERO, |track| track.eye);
        ray_past_hidden_player(self.rules, eye, weapon, end)
    }
}

/// Returns where a ray from `origin`, which met a hidden player at `end`, would have ended without that player. Only
/// the static level and the weapon's range can end that ray.
pub(crate) fn ray_past_hidden_player(rules: &Rules, origin: Vec3, weapon: u8, end: ShotEnd) -> ShotEnd {
    let (ray, _) = Ray::between(origin.into(), end.point());
    let range = rules.weapon(weapon).range;
    let level = Solids { movers: &[], ..rules.solids(&[], Tick(0)) };
    let wall = level.cast(&ray, range).map(|surface| Struck::on_surface(&ray, surface));
    ShotEnd::new(wall.map_or(ray.at(range), |wall| wall.point), wall)
}
