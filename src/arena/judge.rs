//! Turns shots into verdicts. It reads nothing but the rules, the history and the tick's batch of shots, so a
//! replay that has those reaches the same verdicts.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;

use super::mask::Mask;
use super::rules::Rules;
use super::sight::Sight;
use super::trace::{Trace, pokes_through};
use super::weapon;
use crate::geometry::{Aim, Ray};
use crate::protocol::{MAX_PLAYERS, PlayerId};
use crate::rewind::{Body, Flight, History, Impact, Leeway, Outcome, Ruling, Verdict, VoidReason};
use crate::time::{TICK_RATE, Tick, View, ViewTime, ticks_in_ms};

/// The room's bound, where players have none of their own.
const SHARED_PROJECTILES: usize = 4096;
/// Even a lobbed projectile has landed by then.
const MAX_FLIGHT_TICKS: u32 = 30 * TICK_RATE;

/// One shot, ready to be judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ShotOrder {
    pub(super) shooter: PlayerId,
    pub(super) team: Option<u8>,
    pub(super) shot: u64,
    pub(super) weapon: u8,
    pub(super) rtt: Duration,
    pub(super) ruling: Ruling,
    /// What `ruling` was made within.
    pub(super) leeway: Leeway,
    pub(super) origin: [f32; 3],
    pub(super) aim: Aim,
    /// How far through its last step the shooter was drawn, in 256ths.
    pub(super) fraction: u8,
    /// The slots that both snapshots of the view carried.
    pub(super) visible: Mask,
    /// Why it was not fired, if it was not.
    pub(super) refused: Option<VoidReason>,
}

/// What one tick puts before the judge.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ShotBatch {
    pub(super) orders: Vec<ShotOrder>,
    /// Players who have left. Their projectiles are void, since their ids may be reused.
    pub(super) departed: Vec<PlayerId>,
    /// Outside a match no shot hurts.
    pub(super) playing: bool,
}

/// A pellet in the air.
#[derive(Clone, Copy, Debug)]
struct Projectile {
    order: ShotOrder,
    /// So far. Its ray is the next step, and its view the picture for that step.
    verdict: Verdict,
    flight: Flight,
    velocity: Vec3,
    steps: u32,
}

impl Projectile {
    fn void(&self, reason: VoidReason, now: Tick) -> Verdict {
        Verdict { tick: now, outcome: Outcome::Void(reason), flight: Some(self.flight), ..self.verdict }
    }
}

#[derive(Debug)]
pub(super) struct Judge {
    rules: Arc<Rules>,
    flying: Vec<Projectile>,
}

/// The world at one tick, as the judge reads it.
#[derive(Clone, Copy)]
struct JudgedTick<'a> {
    rules: &'a Rules,
    history: &'a History,
    now: Tick,
    playing: bool,
}

impl Judge {
    pub(super) fn new(rules: Arc<Rules>) -> Judge {
        Judge { rules, flying: Vec::new() }
    }

    /// Voids every projectile in the air, since none was fired in the match that begins at `now`.
    pub(super) fn clear_the_air(&mut self, now: Tick) -> impl Iterator<Item = Verdict> {
        self.flying.drain(..).map(move |projectile| projectile.void(VoidReason::MatchOver, now))
    }

    /// Adds the verdicts of tick `now`, which `history` must already hold.
    pub(super) fn judge_tick(&mut self, history: &History, now: Tick, batch: &ShotBatch, verdicts: &mut Vec<Verdict>) {
        let present = JudgedTick { rules: &self.rules, history, now, playing: batch.playing };
        let orphans = self.flying.extract_if(.., |projectile| batch.departed.contains(&projectile.order.shooter));
        verdicts.extend(orphans.map(|orphan| orphan.void(VoidReason::DeadShooter, now)));
        // By shooter. A file may name any, so the ids wrap.
        let mut in_the_air = [0; MAX_PLAYERS];
        self.flying.iter().for_each(|projectile| in_the_air[projectile.order.shooter.slot() % MAX_PLAYERS] += 1);
        for order in &batch.orders {
            let (weapon, own) = (self.rules.weapon(order.weapon), &mut in_the_air[order.shooter.slot() % MAX_PLAYERS]);
            for (pellet, direction) in (0..).zip(weapon::pellets(weapon, order.aim, order.shooter, order.shot)) {
                let mut verdict =
                    Verdict::new(now, order.shooter, order.shot, order.ruling, Ray { origin: order.origin, direction });
                (verdict.pellet, verdict.weapon, verdict.rtt) = (pellet, order.weapon, order.rtt);
                let is_full = if self.rules.judging.own_projectile_bound {
                    *own >= self.rules.projectiles_each()
                } else {
                    self.flying.len() >= SHARED_PROJECTILES
                };
                let crowded = weapon.projectile.is_some() && is_full;
                if let Some(reason) = order.refused.or(crowded.then_some(VoidReason::Other)) {
                    verdict.outcome = Outcome::Void(reason);
                } else if let Some(projectile) = weapon.projectile {
                    let flight = Flight { launched: now, muzzle: order.origin, metres: 0.0 };
                    let velocity = Vec3::from(direction) * projectile.speed;
                    self.flying.push(Projectile { order: *order, verdict, flight, velocity, steps: 0 });
                    *own += 1;
                    continue;
                } else {
                    present.cast(order, &mut verdict, weapon.range);
                }
                verdicts.push(verdict);
            }
        }
        self.flying.retain_mut(|projectile| {
            let landed = present.fly(projectile);
            verdicts.extend(landed);
            landed.is_none()
        });
    }
}

impl JudgedTick<'_> {
    /// Steps a projectile until it has caught up with the present. Returns its verdict if its flight has ended.
    fn fly(&self, projectile: &mut Projectile) -> Option<Verdict> {
        let weapon = self.rules.weapon(projectile.order.weapon);
        let gravity = weapon.projectile.map_or(0.0, |settings| settings.gravity);
        while projectile.verdict.view.to() <= self.now {
            let step = projectile.velocity / TICK_RATE as f32;
            let (length, left) = (step.length(), weapon.range - projectile.flight.metres);
            projectile.verdict.ray.direction = step.normalize_or(Vec3::NEG_Y).into();
            let mut verdict = Verdict { tick: self.now, flight: Some(projectile.flight), ..projectile.verdict };
            self.cast(&projectile.order, &mut verdict, length.min(left));
            if verdict.target.is_some()
                || verdict.obstacle.is_some()
                || length >= left
                || projectile.steps >= MAX_FLIGHT_TICKS
            {
                return Some(verdict);
            }
            projectile.verdict.ray.origin = verdict.ray.at(length);
            projectile.verdict.view = View::at(verdict.view.time().shifted(1.0));
            projectile.flight.metres += length;
            projectile.velocity.y -= gravity / TICK_RATE as f32;
            projectile.steps += 1;
        }
        None
    }

    /// Casts the verdict's ray against its view, and fills in the rest.
    fn cast(&self, order: &ShotOrder, verdict: &mut Verdict, range: f32) {
        // A shot is fired before its input's move.
        let moment = Sight::moment(Tick(order.shot) - 1, order.fraction).min(self.now.into());
        let Some(sight) = Sight::new(self.rules, self.history, verdict.view, moment) else { return };
        let picture = sight.picture();
        let is_masked = verdict.view == order.ruling.used || !self.rules.judging.masks_first_step_only;
        let counts = |id: PlayerId| id != order.shooter && (!is_masked || order.visible.contains(id.slot()));
        let trace = Trace::of(self.rules, &sight, &verdict.ray, range, counts);
        let is_player = |body: &Body| !self.rules.is_prop(body.id) && counts(body.id);
        let flown = verdict.flight.map_or(0.0, |flight| flight.metres);
        // A ray may leave a hitbox that it starts in, which would spare a body that has just walked onto a projectile.
        let engulfed = || {
            let inside = picture.containing(&self.rules.hitboxes, verdict.ray.origin, is_player)?;
            // Someone who shared the muzzle's place is left to the ray, which knows whether it points away.
            let at_muzzle = Sight::new(self.rules, self.history, order.ruling.used, moment).and_then(|launch| {
                launch.picture().containing(&self.rules.hitboxes, order.origin, |body| body.id == inside.body.id)
            });
            let is_cut_off =
                self.rules.judging.walls_cut_hitboxes && pokes_through(self.rules, &sight, &verdict.ray, &inside);
            (flown > 0.0 && at_muzzle.is_none() && !is_cut_off).then_some(inside)
        };
        (verdict.target, verdict.obstacle) = match verdict.flight.and_then(|_| engulfed()) {
            Some(inside) => (Some(inside), None),
            None => (trace.target, trace.obstacle),
        };
        if let Some(impact) = verdict.target {
            self.strike(order, verdict, impact);
        } else if verdict.flight.is_none() || verdict.obstacle.is_some() {
            let reach = trace.obstacle.filter(|_| !trace.is_blocked).unwrap_or(range);
            verdict.near_miss = picture.near_miss(&self.rules.hitboxes, &verdict.ray, reach, is_player);
            verdict.outcome = if trace.is_blocked { Outcome::Blocked } else { Outcome::Miss };
        }
    }

    /// Decides what becomes of a shot that has met a player.
    fn strike(&self, order: &ShotOrder, verdict: &mut Verdict, Impact { body, part, .. }: Impact) {
        let settings = self.rules.settings();
        let hidden_at =
            |tick: Tick| self.body_at(tick, &body).is_some_and(|then| self.is_hidden(&then, order.origin, tick));
        verdict.behind_cover = hidden_at(self.now);
        // A projectile that curves over a wall has reached its target all the same.
        let covered_too_long = |ms: u32| {
            let since = self.now - ticks_in_ms(ms);
            verdict.view.time() < ViewTime::from(since) && (since.0..self.now.0).all(|tick| hidden_at(Tick(tick)))
        };
        verdict.outcome = if body.team.is_some() && body.team == order.team && !settings.friendly_fire {
            Outcome::Blocked
        } else if !self.playing {
            Outcome::Void(VoidReason::MatchOver)
        } else if self.body_at(self.now, &body).is_none() {
            Outcome::Void(VoidReason::OldLife)
        } else if verdict.behind_cover && settings.cover_limit_ms.is_some_and(covered_too_long) {
            Outcome::Void(VoidReason::Cover)
        } else {
            let multiplier =
                self.rules.hitboxes.parts(body.stance).get(usize::from(part)).map_or(1.0, |part| part.multiplier);
            let metres = verdict.distance().unwrap_or_default();
            verdict.damage = weapon::damage(self.rules.weapon(order.weapon), metres, multiplier);
            Outcome::Hit
        };
    }

    /// The same life of the same player at `tick`, if it was being lived then.
    fn body_at(&self, tick: Tick, body: &Body) -> Option<Body> {
        self.history.picture(View::at(tick))?.body(body.id).filter(|then| then.life == body.life)
    }

    /// Whether the level hides the middle, top and sides of each end of every part of `body` from `eye`.
    fn is_hidden(&self, body: &Body, eye: [f32; 3], tick: Tick) -> bool {
        let solids = self.rules.solids(self.history.runs(tick), tick);
        let across = (Vec3::from(body.position) - Vec3::from(eye)).cross(Vec3::Y).normalize_or_zero();
        self.rules.hitboxes.placed(body).all(|(_, a, b, radius)| {
            let points =
                [Vec3::ZERO, across, -across, Vec3::Y].map(|side| [b, a].map(|end| Vec3::from(end) + side * radius));
            points.as_flattened().iter().all(|&point| solids.blocks(eye, point.into()))
        })
    }
}
