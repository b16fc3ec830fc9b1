//! Casts a pellet's ray for the judge (the server's hit registration), and decides the outcome and the damage when a
//! pellet hits a body, which is a player or an entity.
//!
//! `Pellet` and `Projectile` call these methods with a `Verdict`, the record of one pellet's result, which the methods
//! fill in. The geometry is tested in the shooter's rewound world. The present tick then decides whether the hit still
//! counts: the victim may have died, or may have been behind cover for too long. A *view* is the past moment that a
//! client has on screen.
//!
//! A `ShotOrder` describes one shot, and its `ruling.used` is the view that the server accepted for the shot. A *void*
//! hit does not count. A body's `stance` is the number of its set of hitboxes, and a *mover* is a lift or a door.

use glam::Vec3;

use super::order::ShotOrder;
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::{Struck, Trace, can_be_hit, pokes_through};
use crate::arena::rules::Rules;
use crate::arena::weapons::{self, FlightSegment};
use crate::protocol::PlayerId;
use crate::rewind::{Body, BodyFilter, BodyId, Cause, History, Hit, Impact, Outcome, Verdict, VoidReason};
use crate::time::{Tick, View, ViewTime, ticks_in_ms};

/// Everything that the judge reads while it judges one tick.
#[derive(Clone, Copy)]
pub(crate) struct TickContext<'a> {
    pub(crate) rules: &'a Rules,
    /// The lag compensation history, which already holds tick `now`.
    pub(crate) history: &'a History,
    /// The tick that is being judged.
    pub(crate) now: Tick,
    /// Whether a match is in progress. Outside a match, hits are void.
    pub(crate) is_match_running: bool,
}

impl TickContext<'_> {
    /// Casts `segment`, whose ray is `verdict.ray`, through `world`, and returns the hit that stops it, if any.
    ///
    /// The hit, the outcome, the damage and any near miss are written to `verdict`. A player from whom a projectile
    /// rebounds is not hit.
    pub(crate) fn cast(
        &self,
        order: &ShotOrder,
        world: &RewoundWorld<'_>,
        verdict: &mut Verdict,
        segment: &FlightSegment,
    ) -> Option<Struck> {
        let range = segment.length;
        let rules = self.rules;
        let Verdict { ray, view, .. } = *verdict;
        let is_hit = |victim: &Impact<BodyId>| !segment.bounces_off_players || victim.on_player().is_none();
        let trace = match self.body_around_projectile(order, world, verdict).filter(is_hit) {
            Some(victim) => Trace { victim: Some(victim), ..Trace::default() },
            None => Trace::cast(rules, world, segment, |id| self.can_hit(order, view, id)),
        };
        verdict.hit = trace.obstacle.map(|obstacle| obstacle.obstacle_hit());
        if let Some(victim) = trace.victim.filter(is_hit) {
            self.resolve_hit(order, verdict, victim);
        } else if verdict.flight.is_none() || trace.obstacle.is_some() {
            // Only a projectile has a `flight`, and one that flies on has not missed yet. A ray is *blocked* if it
            // would have hit a player but for an obstacle. A blocked ray reports that player, so its search goes on to
            // the full range.
            let reach = trace.obstacle.filter(|_| !trace.is_blocked).map_or(range, |obstacle| obstacle.distance);
            let is_candidate = |body: &Body| {
                if trace.is_blocked { self.can_hit(order, view, body.id) } else { self.can_miss(order, view, body) }
            };
            verdict.near_miss = world.picture().near_miss(&rules.hitboxes, &ray, reach, is_candidate);
            verdict.outcome = if trace.is_blocked { Outcome::Blocked } else { Outcome::Miss };
        }
        trace.struck(rules, &ray)
    }

    /// Returns whether the shot `order` can hit the player `id` in `view`.
    ///
    /// A shot never hits its own shooter. In the view in which it was fired, a shot hits only the players that the
    /// shooter's client was drawing. In a projectile's later views, `projectiles_hit_undrawn_players` lifts that
    /// restriction.
    pub(crate) fn can_hit(&self, order: &ShotOrder, view: View, id: PlayerId) -> bool {
        let must_be_drawn = view == order.ruling.used || !self.rules.hit_parameters.projectiles_hit_undrawn_players;
        id != order.shooter && (!must_be_drawn || order.visible.contains(id.slot()))
    }

    /// Returns whether `victim` is an ally that the shot cannot hurt. The shooter is not spared from its own blast.
    pub(crate) fn is_spared_ally(&self, order: &ShotOrder, victim: &Impact<BodyId>) -> bool {
        self.is_protected_team(order, &victim.body) && victim.body.id != BodyId::Player(order.shooter)
    }

    /// Returns whether friendly fire is off and `body` is on the team that fired the shot, or on the team that the
    /// shooter has joined since.
    pub(crate) fn is_protected_team<Id>(&self, order: &ShotOrder, body: &Body<Id>) -> bool {
        let is_on_new_team = || {
            let shooter = self.history.body(self.now, order.shooter.slot());
            self.rules.hit_parameters.spares_shooters_new_team && shooter.is_some_and(|now| now.team == body.team)
        };
        body.team.is_some() && !self.rules.settings().friendly_fire && (body.team == order.team || is_on_new_team())
    }

    /// Writes to `verdict` the result of a pellet that hit `victim`: blocked by an ally, void for some reason, or a hit
    /// with damage.
    pub(crate) fn resolve_hit(&self, order: &ShotOrder, verdict: &mut Verdict, victim: Impact<BodyId>) {
        let entity_kind = self.rules.kind_of_hitbox_set(victim.body.stance).unwrap_or_default();
        verdict.hit = Some(Hit::on_body(victim, entity_kind));
        let eye = if verdict.cause == Cause::Blast { verdict.ray.origin } else { order.origin };
        let hidden_at = |tick: Tick| self.body_at(tick, &victim).is_some_and(|then| self.is_hidden(&then, eye, tick));
        verdict.behind_cover = hidden_at(self.now);
        // The cover limit applies only if the shot's view is older than the limit. A projectile that has caught up with
        // the present and curves over a wall still hits.
        let covered_too_long = |ms: u32| {
            let since = self.now - ticks_in_ms(ms);
            verdict.view.time() < ViewTime::from(since) && (since.0..self.now.0).all(|tick| hidden_at(Tick(tick)))
        };
        verdict.outcome = if self.is_spared_ally(order, &victim) {
            Outcome::Blocked
        } else if !self.is_match_running {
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

    /// Returns the damage to `victim`, in hit points. A blast's damage depends on the distance from its centre, and any
    /// other damage on the weapon's falloff and the hitbox's multiplier.
    fn damage(&self, order: &ShotOrder, verdict: &Verdict, victim: &Impact<BodyId>) -> u32 {
        let weapon = self.rules.weapon(order.weapon);
        let Impact { body, part, distance } = *victim;
        if let Some(splash) = weapon.splash.filter(|_| verdict.cause == Cause::Blast) {
            let centre_damage = splash.damage.unwrap_or(weapon.damage) as f32;
            let self_share = if body.id == BodyId::Player(order.shooter) { splash.self_share } else { 1.0 };
            return libm::roundf(centre_damage * splash.share_at(distance) * self_share) as u32;
        }
        let hitbox = self.rules.hitboxes.parts(body.stance).get(usize::from(part));
        let multiplier = hitbox.map_or(1.0, |hitbox| hitbox.multiplier);
        weapons::damage(weapon, verdict.distance().unwrap_or_default(), multiplier)
    }

    /// Returns the body whose hitbox contains a projectile at the start of its step, which happens when a body moves
    /// onto the projectile between steps. A ray cast alone could pass out of that hitbox and miss the body. Returns
    /// `None` for a hitscan ray, and for a projectile's first step.
    fn body_around_projectile(
        &self,
        order: &ShotOrder,
        world: &RewoundWorld<'_>,
        verdict: &Verdict,
    ) -> Option<Impact<BodyId>> {
        let rules = self.rules;
        let hitboxes = &*rules.hitboxes;
        let ray = &verdict.ray;
        let launched = verdict.flight.filter(|flight| flight.metres > 0.0)?.launched;
        let is_solid = |body: &Body<BodyId>| {
            can_be_hit(body, |id| self.can_hit(order, verdict.view, id)) && !rules.is_cover(body.stance)
        };
        let impact = world.picture().hitbox_containing(BodyFilter::All, hitboxes, ray.origin, is_solid)?;
        if pokes_through(rules, &world.solids, ray, &impact) {
            return None;
        }
        // If the muzzle was already inside this body at the launch, the ray cast decides, since the shot may point
        // away.
        let at_launch = RewoundWorld::new(rules, self.history, order.ruling.used, order.moment(launched));
        let contained_muzzle = at_launch.is_some_and(|world| {
            world
                .picture()
                .hitbox_containing(BodyFilter::All, hitboxes, order.origin, |body| body.id == impact.body.id)
                .is_some()
        });
        (!contained_muzzle).then_some(impact)
    }

    /// Returns the victim's body at `tick`, or `None` if the victim was then dead, or had a different spawn counter
    /// (`life`).
    fn body_at(&self, tick: Tick, victim: &Impact<BodyId>) -> Option<Body<BodyId>> {
        self.history.picture(View::at(tick))?.find(victim.body.id).filter(|body| body.life == victim.body.life)
    }

    /// Returns whether the level and the movers at `tick` hide all of `body` from `eye`. The test samples the middle,
    /// the top and both sides of each end of every hitbox.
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
