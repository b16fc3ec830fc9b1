//! Follows one pellet of a shot from the muzzle to its verdicts, which record what the pellet hit.
//!
//! The judge, which is the server's hit registration, makes a `Pellet` for each pellet of a shot, and resolves it as a
//! hitscan ray, a melee swing or a `Projectile`. A ray or a projectile may then end in a blast. Every test runs in the
//! rewound world that the shooter saw, and the results go into a `JudgeOutput`, along with the cues from which clients
//! draw the shot. The inspector is the web page that plays a recording back.
//!
//! A *view* is the past moment that a client has on screen, and `order.ruling.used` is the view that the server
//! accepted for a shot. A *step* is one tick of a projectile's flight. A *void* verdict says why a pellet did not
//! count. A verdict's `further` is 0 for the pellet itself, and counts its further victims from 1. A *mover* is a lift
//! or a door.

use super::context::TickContext;
use super::near_miss::ClosestApproach;
use super::order::{JudgeOutput, ShotOrder};
use super::trail::{BlastRecord, PathSegment};
use crate::arena::config::{Splash, Weapon};
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::hitreg::predicted_blast::PredictedBlast;
use crate::arena::hitreg::reach::{AreaHit, AreaQuery, Obstacles, knockback};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::Struck;
use crate::arena::level::Solids;
use crate::arena::level::moving_surfaces::RESTING_HEIGHT_M;
use crate::arena::rules::Rules;
use crate::arena::weapons::{FlightOutcome, FlightSegment, ProjectileState};
use crate::geometry::Ray;
use crate::protocol::PlayerId;
use crate::rewind::{BodyId, Cause, Flight, Outcome, Target, Verdict, VoidReason};
use crate::time::{Tick, View};

/// The most hitscan pellets of one shot that other clients are sent cues for.
const MAX_CUED_PELLETS: u8 = 8;

/// One pellet of a shot that is being judged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pellet {
    /// The shot that the pellet belongs to.
    pub(crate) order: ShotOrder,
    /// The template from which the pellet's verdicts are made, with no hit filled in. For a projectile, the template's
    /// ray is that of the latest step, and its view is the one that the next step is tested in.
    pub(crate) verdict: Verdict,
    /// The tick in which the server took the shot.
    launched: Tick,
    /// Whether the shooter's movement predicted the pellet's blast, and that prediction still holds. The prediction
    /// lets a rocket jump happen without a correction.
    is_blast_predicted: bool,
}

/// A pellet in flight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Projectile {
    pub(crate) pellet: Pellet,
    /// The projectile's position and velocity.
    state: ProjectileState,
    /// The closest approach to any player so far, which is reported if the projectile misses.
    closest: Option<ClosestApproach>,
    /// The view that the previous step was tested in.
    previous_view: Option<View>,
}

/// A blast that has not yet been judged against its own shooter.
///
/// A projectile starts in the shooter's past view and catches up, so on the server it can land early. The shooter sees
/// its own player in the present, and sees the projectile take its whole flight time. The blast must therefore reach
/// the shooter as many ticks after the launch as the projectile flew.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingSelfSplash {
    pub(crate) pellet: Pellet,
    /// The blast's centre, in the world of the pellet's last step.
    centre: [f32; 3],
    /// The number of whole steps that the pellet flew.
    steps: u16,
    /// The tick at which the blast is judged against the shooter.
    due: Tick,
}

impl Pellet {
    /// Returns the pellets of the shot `order`, which the server takes in tick `now`, each with its own direction.
    pub(crate) fn of_shot(rules: &Rules, order: &ShotOrder, now: Tick) -> impl Iterator<Item = Pellet> {
        let order = *order;
        let weapon = rules.weapon(order.weapon);
        // `Projectile::launch` sets `Cause::Projectile`, so a pellet that is refused before its launch counts as a ray.
        let cause = if weapon.melee.is_some() { Cause::Swing } else { Cause::Ray };
        let directions = order.launch.scatter.pellet_directions(weapon, order.aim, order.shooter, order.shot);
        (0..).zip(directions).map(move |(pellet, direction)| {
            let ray = Ray { origin: order.origin, direction };
            let miss = Verdict::new(now, order.shooter, order.shot, order.ruling, ray);
            let verdict = Verdict { pellet, cause, weapon: order.weapon, rtt: order.rtt, team: order.team, ..miss };
            Pellet { order, verdict, launched: now, is_blast_predicted: order.launch.is_blast_predicted }
        })
    }

    /// Gives the pellet a void verdict for `reason`, without firing it.
    pub(crate) fn refuse(mut self, reason: VoidReason, output: &mut JudgeOutput) {
        self.cancel_predicted_blast(output);
        output.verdicts.push(Verdict { outcome: Outcome::Void(reason), ..self.verdict });
    }

    /// Judges the pellet as an instant ray. If the ray ends in a blast, this returns the blast, which has still to be
    /// judged against the shooter.
    pub(crate) fn judge_hitscan(
        mut self,
        context: &TickContext<'_>,
        output: &mut JudgeOutput,
    ) -> Option<PendingSelfSplash> {
        let weapon = self.weapon(context);
        let segment = FlightSegment::instant(self.verdict.ray, weapon.range);
        let mut verdict = self.verdict;
        // A ray has no flight, so it takes 0 steps, here and in `finish`.
        let world = self.rewound_world(context, 0);
        let struck = world.as_ref().and_then(|world| context.cast(&self.order, world, &mut verdict, &segment));
        let contact = struck.map(|struck| struck.contact());
        let end = segment.ray.at(segment.clear_length(contact, &context.rules.solids(&[], context.now)));
        if let Some(world) = &world {
            self.record_segment(world, end, output);
            if struck.is_none() && verdict.outcome == Outcome::Miss {
                verdict.range_end_m = Some(segment.length);
                context.record_shortfall(&self.order, world, &mut verdict, segment.length);
            }
        }
        if verdict.pellet < MAX_CUED_PELLETS {
            // A plain impact is drawn on the surface. A blast is drawn at its centre, which is just short of the
            // surface.
            let point = match struck {
                Some(struck) if weapon.splash.is_none() => struck.point,
                _ => end,
            };
            output.cues.push(self.ray_cue(ShotEnd::new(point, struck)));
        }
        self.cancel_predicted_blast_if_intercepted(struck, output);
        self.finish(context, verdict, end, 0, output)
    }

    /// Judges the pellet as a melee swing through a cone of `arc_degrees`. Each victim gets a verdict, and a swing with
    /// no victim gets one verdict.
    pub(crate) fn judge_swing(mut self, context: &TickContext<'_>, arc_degrees: f32, output: &mut JudgeOutput) {
        let rules = context.rules;
        let order = self.order;
        let ray = self.verdict.ray;
        let range = self.weapon(context).range;
        let Some(world) = self.rewound_world(context, 0) else {
            output.verdicts.push(self.verdict);
            return;
        };
        let area = AreaQuery { rules, obstacles: Obstacles::All(&world), centre: ray.origin, radius: range };
        let victims =
            area.swing(&world, ray.direction, arc_degrees, |id| context.can_hit(&order, order.ruling.used, id));
        if victims.is_empty() {
            // A swing that reaches nobody is judged as a ray along the aim, which finds any wall and any near miss.
            let verdict_index = output.verdicts.len();
            self.judge_hitscan(context, output);
            let missed = output.verdicts.get_mut(verdict_index).filter(|verdict| verdict.outcome == Outcome::Miss);
            if let Some(verdict) = missed {
                context.record_swing_shortfall(&order, &world, verdict, arc_degrees);
            }
            return;
        }
        self.record_segment(&world, ray.at(range), output);
        for AreaHit { victim, ray } in victims {
            let mut verdict = Verdict { ray, ..self.verdict };
            context.resolve_hit(&order, &mut verdict, victim);
            output.verdicts.push(verdict);
            let struck = Struck::on_body(rules, &ray, victim);
            output.cues.push(self.ray_cue(ShotEnd::new(struck.point, Some(struck))));
            self.verdict.further += 1;
        }
    }

    /// Adds the pellet's own `verdict` to `output`. The pellet ended at `centre`, after `steps` whole steps of flight.
    ///
    /// If the weapon has splash, this also adds a verdict for each other victim of the blast, and returns the blast,
    /// which has still to be judged against the shooter.
    fn finish(
        mut self,
        context: &TickContext<'_>,
        mut verdict: Verdict,
        centre: [f32; 3],
        steps: u16,
        output: &mut JudgeOutput,
    ) -> Option<PendingSelfSplash> {
        let rules = context.rules;
        let order = self.order;
        let splash = self.weapon(context).splash;
        let world = splash.and_then(|_| self.rewound_world(context, steps));
        let (Some(splash), Some(world)) = (splash, world) else {
            output.verdicts.push(verdict);
            return None;
        };
        // The victim of a direct hit takes the blast's full knockback, and none of the blast's damage.
        let direct_hit = verdict.impact();
        if let Some(victim) = direct_hit.filter(|_| verdict.outcome == Outcome::Hit) {
            verdict.push = knockback(rules, &splash, centre, &victim.body, 0.0);
        }
        output.verdicts.push(verdict);

        let (_, last_step_metres) = Ray::between(verdict.ray.origin, centre);
        let flight = verdict.flight.map(|flight| Flight { metres: flight.metres + last_step_metres, ..flight });
        self.verdict = Verdict { tick: context.now, cause: Cause::Blast, flight, further: 1, ..self.verdict };
        let area = AreaQuery { rules, obstacles: Obstacles::All(&world), centre, radius: splash.radius };
        // A blast can reach players who are round a corner from the shooter. If the room withholds hidden players from
        // clients, the blast must therefore hit players that the shooter's client was not drawing.
        let hits_undrawn = rules.settings().visibility.enabled;
        let can_hit = |id| if hits_undrawn { id != order.shooter } else { context.can_hit(&order, verdict.view, id) };
        if let Some(trail) = output.trail.as_mut().filter(|trail| trail.has_room()) {
            trail.blasts.push(self.blast_record(context, &world, area, can_hit));
        }
        for hit in area.blast(&world, can_hit) {
            let is_direct = direct_hit.is_some_and(|direct| direct.body.id == hit.victim.body.id);
            if !is_direct && !context.is_spared_ally(&order, &hit.victim) {
                output.verdicts.push(self.splash_verdict(context, &splash, hit));
                self.verdict.further += 1;
            }
        }
        Some(PendingSelfSplash {
            pellet: self,
            centre,
            steps,
            due: self.launched + u64::from(PredictedBlast::wait_after(steps) - 1),
        })
    }

    /// Builds the inspector's record of a blast over `area`, which lists the players in range that the blast did not
    /// hurt.
    fn blast_record(
        &self,
        context: &TickContext<'_>,
        world: &RewoundWorld<'_>,
        area: AreaQuery<'_>,
        can_hit: impl Fn(PlayerId) -> bool,
    ) -> BlastRecord {
        let mut behind_cover = Vec::new();
        let mut allies = Vec::new();
        let unobstructed = AreaQuery { obstacles: Obstacles::None, ..area };
        for AreaHit { victim, .. } in unobstructed.blast(world, can_hit) {
            let Some(player) = victim.on_player() else { continue };
            if context.is_spared_ally(&self.order, &victim) {
                allies.push(player.body.id);
            } else if area.nearest_point(victim.body).is_none() {
                behind_cover.push(player.body.id);
            }
        }
        BlastRecord { pellet: self.id(), view: self.verdict.view, centre: area.centre, behind_cover, allies }
    }

    /// Adds the segment of the pellet's path that stops at `end` to the inspector's trail (its record of the shots'
    /// paths), if a trail is being kept.
    fn record_segment(&self, world: &RewoundWorld<'_>, end: [f32; 3], output: &mut JudgeOutput) {
        if let Some(trail) = output.trail.as_mut().filter(|trail| trail.has_room()) {
            let movers = world.solids.mover_offsets().collect();
            trail.segments.push(PathSegment {
                pellet: self.id(),
                is_flight: self.verdict.cause == Cause::Projectile,
                view: self.verdict.view,
                start: self.verdict.ray.origin,
                end,
                movers,
            });
        }
    }

    /// Returns the verdict, with damage and knockback, for one body that the pellet's blast reaches.
    fn splash_verdict(&self, context: &TickContext<'_>, splash: &Splash, AreaHit { victim, ray }: AreaHit) -> Verdict {
        let mut verdict = Verdict { tick: context.now, ray, ..self.verdict };
        context.resolve_hit(&self.order, &mut verdict, victim);
        if verdict.outcome == Outcome::Hit {
            verdict.push = knockback(context.rules, splash, ray.origin, &victim.body, victim.distance);
        }
        verdict
    }

    /// Returns the world that the pellet is tested in after `steps` steps, or `None` if the history lacks the pellet's
    /// view.
    ///
    /// The movers advance by one tick for each step from where the shooter drew them when firing, as they do on the
    /// shooter's screen.
    fn rewound_world<'a>(&self, context: &TickContext<'a>, steps: u16) -> Option<RewoundWorld<'a>> {
        let moment = self.order.moment(self.launched);
        RewoundWorld::new(context.rules, context.history, self.verdict.view, moment.shifted(steps.into()))
    }

    /// Cancels the shooter's predicted blast if the pellet hit a player or an entity, since the prediction considers
    /// only the level and the movers.
    fn cancel_predicted_blast_if_intercepted(&mut self, struck: Option<Struck>, output: &mut JudgeOutput) {
        if struck.is_some_and(|struck| !matches!(struck.target, Target::Level | Target::Mover(_))) {
            self.cancel_predicted_blast(output);
        }
    }

    /// Reports, at most once, that the blast which the shooter's movement predicted will not happen there.
    fn cancel_predicted_blast(&mut self, output: &mut JudgeOutput) {
        if self.is_blast_predicted {
            self.is_blast_predicted = false;
            output.mispredicted_blasts.push((self.order.shooter, self.order.shot));
        }
    }

    /// Returns the cue from which clients draw a ray or a swing that stops at `end`.
    fn ray_cue(&self, end: ShotEnd) -> Cue {
        let is_first = self.verdict.pellet == 0 && self.verdict.further == 0;
        Cue::Ray { shooter: self.order.shooter, weapon: self.order.weapon, is_first, end }
    }

    fn weapon<'a>(&self, context: &TickContext<'a>) -> &'a Weapon {
        context.rules.weapon(self.order.weapon)
    }

    /// Returns the pellet's identity in cues and trails. A hitscan pellet has an identity too.
    fn id(&self) -> ProjectileId {
        ProjectileId { shooter: self.order.shooter, shot: self.order.shot, pellet: self.verdict.pellet }
    }
}

impl Projectile {
    /// Puts `pellet` in flight with the initial state `state`, and adds the cue that announces the launch.
    pub(crate) fn launch(mut pellet: Pellet, state: ProjectileState, output: &mut JudgeOutput) -> Projectile {
        pellet.verdict.cause = Cause::Projectile;
        let projectile = Projectile { pellet, state, closest: None, previous_view: None };
        output.cues.push(projectile.cue());
        projectile
    }

    /// Returns the cue that gives clients the projectile's present state.
    pub(crate) fn cue(&self) -> Cue {
        let Pellet { order, .. } = &self.pellet;
        Cue::Course {
            id: self.pellet.id(),
            weapon: order.weapon,
            start: order.ruling.used.time().0,
            course: self.state,
        }
    }

    /// Gives the projectile a void verdict for `reason`, and adds the cue that makes clients remove the projectile.
    pub(crate) fn void(&self, reason: VoidReason, now: Tick, output: &mut JudgeOutput) {
        let ray = Ray { origin: self.state.position, ..self.pellet.verdict.ray };
        output.verdicts.push(Verdict { outcome: Outcome::Void(reason), ray, ..self.verdict_so_far(now) });
        output.cues.push(Cue::Void { id: self.pellet.id() });
    }

    /// Steps the projectile until it lands or has caught up with the present tick, and returns whether it is still in
    /// flight.
    ///
    /// Each step is tested against the world of its own past tick. If the projectile lands with a blast, the blast is
    /// added to `splashes`, to be judged against the shooter later.
    pub(crate) fn fly(
        &mut self,
        context: &TickContext<'_>,
        output: &mut JudgeOutput,
        splashes: &mut Vec<PendingSelfSplash>,
    ) -> bool {
        let weapon = self.pellet.weapon(context);
        while self.pellet.verdict.view.to() <= context.now {
            let order = self.pellet.order;
            let time = self.pellet.verdict.view.time();
            let world = self.pellet.rewound_world(context, self.state.steps);
            let solids = world.as_ref().map_or(context.rules.solids(&[], time), |world| world.solids);
            let start = self.state.position;
            self.follow_rescheduled_movers(context, &solids);
            let before = self.state;
            let segment = before.next_segment(context.rules, weapon, &solids);
            self.pellet.verdict.ray = segment.ray;

            let mut verdict = self.verdict_so_far(context.now);
            let struck = world.as_ref().and_then(|world| context.cast(&order, world, &mut verdict, &segment));
            self.pellet.cancel_predicted_blast_if_intercepted(struck, output);
            if let Some(world) = &world {
                let flown =
                    FlightSegment { length: struck.map_or(segment.length, |struck| struck.distance), ..segment };
                self.closest = context.update_closest_approach(&order, world, &verdict, flown, self.closest);
                self.pellet.record_segment(world, segment.ray.at(flown.length), output);
            }

            let contact = struck.map(|struck| struck.contact());
            let outcome = self.state.advance(weapon, &segment, contact, &solids);
            if let FlightOutcome::Landed(landing) = outcome {
                if let Some(world) = &world {
                    verdict.range_end_m = struck.is_none().then_some(segment.length);
                    context.record_closest_approach(&order, world, &mut verdict, self.closest);
                }
                output.cues.push(Cue::Landing {
                    id: self.pellet.id(),
                    weapon: verdict.weapon,
                    time: time.shifted(landing.step_fraction).0,
                    end: ShotEnd::new(landing.point, struck),
                });
                splashes.extend(self.pellet.finish(context, verdict, landing.centre, before.steps, output));
                return false;
            }
            self.previous_view = Some(std::mem::replace(&mut self.pellet.verdict.view, View::at(time.shifted(1.0))));

            // Clients can compute a bounce off the level themselves, but must be told of any other deflection.
            let was_pushed_by_mover =
                segment.ray.origin != start || matches!(outcome, FlightOutcome::Bounced { was_carried: true, .. });
            if was_pushed_by_mover || struck.is_some_and(|struck| struck.target != Target::Level) {
                output.cues.push(self.cue());
            }
        }
        true
    }

    /// Lets the movers push the projectile if news of a trigger has changed where they are. The shooter sees the movers
    /// ahead of its view, so a door that seemed to be closing can turn out to have been held open. `solids` are the
    /// level and the movers as this step begins.
    fn follow_rescheduled_movers(&mut self, context: &TickContext<'_>, solids: &Solids<'_>) {
        let Some(view) = self.previous_view.filter(|_| context.rules.hit_parameters.movers_move_during_flights) else {
            return;
        };
        let expected = Solids { runs: context.history.runs(view.to()), ..*solids };
        if expected.runs != solids.runs {
            let carried = expected.carry(self.state.position.into(), 0.0, solids, RESTING_HEIGHT_M);
            self.state.position = carried.point.into();
        }
    }

    /// Returns the pellet's template verdict for tick `now`, with the flight so far filled in.
    fn verdict_so_far(&self, now: Tick) -> Verdict {
        let Pellet { order, verdict, launched, .. } = self.pellet;
        Verdict {
            tick: now,
            flight: Some(Flight { launched, muzzle: order.origin, metres: self.state.metres }),
            ..verdict
        }
    }
}

impl PendingSelfSplash {
    /// Judges the blast against its shooter if the tick `due` has come. Returns whether the blast is still pending.
    pub(crate) fn judge_if_due(&self, context: &TickContext<'_>, output: &mut JudgeOutput) -> bool {
        if self.due <= context.now {
            output.verdicts.extend(self.verdict(context));
        }
        self.due > context.now
    }

    /// Returns the blast's verdict on its shooter, or `None` if the shooter is dead, out of range or shielded at tick
    /// `due`.
    fn verdict(&self, context: &TickContext<'_>) -> Option<Verdict> {
        let rules = context.rules;
        let view = View::at(self.due);
        let splash = self.pellet.weapon(context).splash?;
        let world = RewoundWorld::new(rules, context.history, view, view.time())?;
        // The shooter has ridden any mover since the blast, so a blast that can reach the mover's deck rides it too.
        let at_blast =
            self.pellet.rewound_world(context, self.steps).filter(|_| rules.hit_parameters.movers_move_during_flights);
        let centre = at_blast.map_or(self.centre, |at_blast| {
            at_blast.solids.carry(self.centre.into(), 0.0, &world.solids, splash.radius).point.into()
        });
        let area = AreaQuery { rules, obstacles: Obstacles::All(&world), centre, radius: splash.radius };
        let shooter = world.picture().find(BodyId::Player(self.pellet.order.shooter))?;
        let hit = area.nearest_point(shooter)?;
        let pellet = Pellet { verdict: Verdict { view, ..self.pellet.verdict }, ..self.pellet };
        let mut verdict = pellet.splash_verdict(context, &splash, hit);
        if pellet.is_blast_predicted {
            // The shooter's own movement step applies this knockback.
            verdict.push = [0.0; 3];
        }
        Some(verdict)
    }
}
