//! What a ray meets at one tick, and what becomes of a shot that has met someone.

use glam::Vec3;

use super::order::ShotOrder;
use crate::arena::hitreg::rewound_world::{Histories, RewoundWorld};
use crate::arena::hitreg::trace::{Struck, Target, Trace, Victim, pokes_through};
use crate::arena::rules::Rules;
use crate::arena::weapons;
use crate::protocol::PlayerId;
use crate::rewind::{Body, Cause, EntityHit, Impact, Outcome, Verdict, VoidReason};
use crate::time::{Tick, View, ViewTime, ticks_in_ms};

/// The world at one tick, as the judge reads it.
#[derive(Clone, Copy)]
pub(crate) struct JudgedTick<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) histories: &'a Histories,
    pub(crate) now: Tick,
    pub(crate) playing: bool,
    /// Whether misses are measured over their whole way.
    pub(crate) measures: bool,
}

impl JudgedTick<'_> {
    /// Casts the verdict's ray against `sight`, and fills in the rest. Returns whatever stops it.
    pub(crate) fn cast(
        &self,
        order: &ShotOrder,
        sight: &RewoundWorld<'_>,
        verdict: &mut Verdict,
        range: f32,
    ) -> Option<Struck> {
        let (rules, ray, view) = (self.rules, verdict.ray, verdict.view);
        let trace = match self.engulfed(order, sight, verdict) {
            Some(victim) => Trace { victim: Some(victim), ..Trace::default() },
            None => Trace::of(rules, sight, &ray, range, |id| self.counts(order, view, id)),
        };
        verdict.obstacle = trace.obstacle.map(|it| it.distance);
        match trace.obstacle.map(|it| it.target) {
            Some(Target::Prop(prop)) if rules.judging.names_props => verdict.prop = Some(prop),
            Some(Target::Mover(mover)) => verdict.mover = Some(mover),
            _ => {}
        }
        if let Some(victim) = trace.victim {
            self.strike(order, verdict, victim);
        } else if verdict.flight.is_none() || verdict.obstacle.is_some() {
            let reach = verdict.obstacle.filter(|_| !trace.is_blocked).unwrap_or(range);
            let counts = |body: &Body| match self.measures && !trace.is_blocked {
                true => self.can_miss(order, view, body),
                false => !rules.is_prop(body.id) && self.counts(order, view, body.id),
            };
            verdict.near_miss = sight.picture().near_miss(&rules.hitboxes, &ray, reach, counts);
            verdict.outcome = if trace.is_blocked { Outcome::Blocked } else { Outcome::Miss };
        }
        trace.struck(rules, &ray)
    }

    /// Whether a player is there for a shot to meet in `view`.
    pub(crate) fn counts(&self, order: &ShotOrder, view: View, id: PlayerId) -> bool {
        let is_masked = view == order.ruling.used || !self.rules.judging.masks_first_step_only;
        id != order.shooter && (!is_masked || order.visible.contains(id.slot()))
    }

    /// Whether a victim is the shooter's ally, and safe from it.
    pub(crate) fn spares(&self, order: &ShotOrder, victim: &Victim) -> bool {
        self.is_safe_team(order, &victim.impact.body) && victim.target() != Target::Player(order.shooter)
    }

    pub(crate) fn is_safe_team(&self, order: &ShotOrder, body: &Body) -> bool {
        body.team.is_some() && body.team == order.team && !self.rules.settings().friendly_fire
    }

    pub(crate) fn victim(verdict: &Verdict) -> Option<Victim> {
        Some(Victim { entity: verdict.entity.map(|hit| hit.id), impact: verdict.impact()? })
    }

    /// Decides what becomes of a shot that has met a player or an entity.
    pub(crate) fn strike(&self, order: &ShotOrder, verdict: &mut Verdict, victim: Victim) {
        let Impact { body, part, distance } = victim.impact;
        let kind = self.rules.kind_of_stance(body.stance).unwrap_or_default();
        verdict.target = victim.player();
        verdict.entity = victim.entity.map(|id| EntityHit { id, kind, part, distance, body });
        let eye = if verdict.cause == Cause::Blast { verdict.ray.origin } else { order.origin };
        let hidden_at = |tick: Tick| self.body_at(tick, &victim).is_some_and(|then| self.is_hidden(&then, eye, tick));
        verdict.behind_cover = hidden_at(self.now);
        // A projectile that curves over a wall has reached its target all the same.
        let covered_too_long = |ms: u32| {
            let since = self.now - ticks_in_ms(ms);
            verdict.view.time() < ViewTime::from(since) && (since.0..self.now.0).all(|tick| hidden_at(Tick(tick)))
        };
        verdict.outcome = if self.spares(order, &victim) {
            Outcome::Blocked
        } else if !self.playing {
            Outcome::Void(VoidReason::MatchOver)
        } else if self.body_at(self.now, &victim).is_none() {
            Outcome::Void(VoidReason::OldLife)
        } else if verdict.behind_cover && self.rules.settings().cover_limit_ms.is_some_and(covered_too_long) {
            Outcome::Void(VoidReason::Cover)
        } else {
            verdict.damage = self.damage(order, verdict, &victim);
            Outcome::Hit
        };
    }

    fn damage(&self, order: &ShotOrder, verdict: &Verdict, victim: &Victim) -> u32 {
        let (weapon, Impact { body, part, distance }) = (self.rules.weapon(order.weapon), victim.impact);
        if let Some(splash) = weapon.splash.filter(|_| verdict.cause == Cause::Blast) {
            let share = if victim.target() == Target::Player(order.shooter) { splash.self_share } else { 1.0 };
            return libm::roundf(splash.damage.unwrap_or(weapon.damage) as f32 * splash.share_at(distance) * share)
                as u32;
        }
        let multiplier = self.rules.hitboxes.parts(body.stance).get(usize::from(part)).map_or(1.0, |it| it.multiplier);
        weapons::damage(weapon, verdict.distance().unwrap_or_default(), multiplier)
    }

    /// Whoever has walked onto a projectile. A ray may leave a hitbox that it starts in, which would spare that body.
    fn engulfed(&self, order: &ShotOrder, sight: &RewoundWorld<'_>, verdict: &Verdict) -> Option<Victim> {
        let (rules, hitboxes, ray) = (self.rules, &*self.rules.hitboxes, &verdict.ray);
        let launched = verdict.flight.filter(|flight| flight.metres > 0.0)?.launched;
        let is_player = |body: &Body| !rules.is_prop(body.id) && self.counts(order, verdict.view, body.id);
        let (impact, entity) = match sight.picture().containing(hitboxes, ray.origin, is_player) {
            Some(impact) => (Some(impact).filter(|it| !pokes_through(rules, &sight.solids, ray, it))?, None),
            None => {
                sight.entities?.containing(hitboxes, ray.origin, |_| true).map(|it| (it, sight.entity_id(&it.body)))?
            }
        };
        // One who shared the muzzle's place is left to the ray, which knows whether it points away.
        let moment = order.moment(launched);
        let at_muzzle = RewoundWorld::new(rules, self.histories, order.ruling.used, moment).and_then(|launch| {
            let picture = if entity.is_some() { launch.entities? } else { launch.picture() };
            picture.containing(hitboxes, order.origin, |body| body.id == impact.body.id)
        });
        at_muzzle.is_none().then_some(Victim { entity, impact })
    }

    /// The same life of the same player or entity at `tick`, if it was being lived then.
    fn body_at(&self, tick: Tick, Victim { entity, impact }: &Victim) -> Option<Body> {
        let history = if entity.is_some() { &self.histories.entities } else { &self.histories.players };
        history.picture(View::at(tick))?.body(impact.body.id).filter(|then| then.life == impact.body.life)
    }

    /// Whether the level hides the middle, top and sides of each end of every part of `body` from `eye`.
    fn is_hidden(&self, body: &Body, eye: [f32; 3], tick: Tick) -> bool {
        let solids = self.rules.solids(self.histories.players.runs(tick), tick);
        let across = (Vec3::from(body.position) - Vec3::from(eye)).cross(Vec3::Y).normalize_or_zero();
        self.rules.hitboxes.placed(body).all(|(_, a, b, radius)| {
            let points =
                [Vec3::ZERO, across, -across, Vec3::Y].map(|side| [b, a].map(|end| Vec3::from(end) + side * radius));
            points.as_flattened().iter().all(|&point| solids.blocks(eye, point.into()))
        })
    }
}
