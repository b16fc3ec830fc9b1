//! What a ray meets at one tick, and what becomes of a shot that has met someone.

use glam::Vec3;

use super::order::ShotOrder;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::rewind::History;

use crate::arena::hitreg::trace::{Struck, Trace, can_be_hit, pokes_through};
use crate::arena::rules::Rules;
use crate::arena::weapons;
use crate::protocol::PlayerId;
use crate::rewind::{Among, Body, BodyId, Cause, Hit, Impact, Outcome, Verdict, VoidReason};
use crate::time::{Tick, View, ViewTime, ticks_in_ms};

/// The world at one tick, as the judge reads it.
#[derive(Clone, Copy)]
pub(crate) struct JudgedTick<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) history: &'a History,
    pub(crate) now: Tick,
    pub(crate) playing: bool,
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
            None => Trace::cast(rules, sight, &ray, range, |id| self.counts(order, view, id)),
        };
        verdict.hit = trace.obstacle.map(|obstacle| obstacle.obstacle_hit());
        if let Some(victim) = trace.victim {
            self.strike(order, verdict, victim);
        } else if verdict.flight.is_none() || trace.obstacle.is_some() {
            let reach = trace.obstacle.filter(|_| !trace.is_blocked).map_or(range, |obstacle| obstacle.distance);
            let counts = |body: &Body| match trace.is_blocked {
                true => self.counts(order, view, body.id),
                false => self.can_miss(order, view, body),
            };
            verdict.near_miss = sight.picture().near_miss(&rules.hitboxes, &ray, reach, counts);
            verdict.outcome = if trace.is_blocked { Outcome::Blocked } else { Outcome::Miss };
        }
        trace.struck(rules, &ray)
    }

    /// Whether a player is there for a shot to meet in `view`.
    pub(crate) fn counts(&self, order: &ShotOrder, view: View, id: PlayerId) -> bool {
        let is_masked = view == order.ruling.used || !self.rules.hit_parameters.projectiles_hit_undrawn_players;
        id != order.shooter && (!is_masked || order.visible.contains(id.slot()))
    }

    /// Whether a victim is the shooter's ally, and safe from it.
    pub(crate) fn spares(&self, order: &ShotOrder, victim: &Impact<BodyId>) -> bool {
        self.is_safe_team(order, &victim.body) && victim.body.id != BodyId::Player(order.shooter)
    }

    pub(crate) fn is_safe_team<Id>(&self, order: &ShotOrder, body: &Body<Id>) -> bool {
        body.team.is_some() && body.team == order.team && !self.rules.settings().friendly_fire
    }

    /// Decides what becomes of a shot that has met a player or an entity.
    pub(crate) fn strike(&self, order: &ShotOrder, verdict: &mut Verdict, victim: Impact<BodyId>) {
        let entity_kind = self.rules.kind_of_hitbox_set(victim.body.stance).unwrap_or_default();
        verdict.hit = Some(Hit::on_body(victim, entity_kind));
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

    fn damage(&self, order: &ShotOrder, verdict: &Verdict, victim: &Impact<BodyId>) -> u32 {
        let (weapon, Impact { body, part, distance }) = (self.rules.weapon(order.weapon), *victim);
        if let Some(splash) = weapon.splash.filter(|_| verdict.cause == Cause::Blast) {
            let share = if body.id == BodyId::Player(order.shooter) { splash.self_share } else { 1.0 };
            return libm::roundf(splash.damage.unwrap_or(weapon.damage) as f32 * splash.share_at(distance) * share)
                as u32;
        }
        let multiplier = self.rules.hitboxes.parts(body.stance).get(usize::from(part)).map_or(1.0, |it| it.multiplier);
        weapons::damage(weapon, verdict.distance().unwrap_or_default(), multiplier)
    }

    /// Whoever has walked onto a projectile. A ray may leave a hitbox that it starts in, which would spare that body.
    fn engulfed(&self, order: &ShotOrder, sight: &RewoundWorld<'_>, verdict: &Verdict) -> Option<Impact<BodyId>> {
        let (rules, hitboxes, ray) = (self.rules, &*self.rules.hitboxes, &verdict.ray);
        let launched = verdict.flight.filter(|flight| flight.metres > 0.0)?.launched;
        let is_solid = |body: &Body<BodyId>| {
            can_be_hit(body, |id| self.counts(order, verdict.view, id)) && !rules.is_cover(body.stance)
        };
        let impact = sight.picture().hitbox_containing(Among::All, hitboxes, ray.origin, is_solid)?;
        if pokes_through(rules, &sight.solids, ray, &impact) {
            return None;
        }
        // A body that already held the muzzle at the launch is left to the ray, which knows whether it points away.
        let at_launch = RewoundWorld::new(rules, self.history, order.ruling.used, order.moment(launched));
        let held_the_muzzle = at_launch.is_some_and(|world| {
            world
                .picture()
                .hitbox_containing(Among::All, hitboxes, order.origin, |body| body.id == impact.body.id)
                .is_some()
        });
        (!held_the_muzzle).then_some(impact)
    }

    /// Returns the victim's body at `tick`, if the victim was then living the same life.
    fn body_at(&self, tick: Tick, victim: &Impact<BodyId>) -> Option<Body<BodyId>> {
        self.history.picture(View::at(tick))?.find(victim.body.id).filter(|body| body.life == victim.body.life)
    }

    /// Whether the level hides the middle, top and sides of each end of every part of `body` from `eye`.
    fn is_hidden(&self, body: &Body<BodyId>, eye: [f32; 3], tick: Tick) -> bool {
        let solids = self.rules.solids(self.history.runs(tick), tick);
        let across = (Vec3::from(body.position) - Vec3::from(eye)).cross(Vec3::Y).normalize_or_zero();
        self.rules.hitboxes.placed(body).all(|(_, a, b, radius)| {
            let points =
                [Vec3::ZERO, across, -across, Vec3::Y].map(|side| [b, a].map(|end| Vec3::from(end) + side * radius));
            points.as_flattened().iter().all(|&point| solids.blocks(eye, point.into()))
        })
    }
}
