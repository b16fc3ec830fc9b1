//! Produces the effects and projectiles of each scene: muzzle flashes, tracers, impacts, bounces and blasts.
//!
//! The server describes other players' shots in *cues*, which are small unreliable messages that travel with snapshots.
//! This file holds each cue until the interpolated view reaches the cue's time, so that the effect matches the bodies
//! on screen. The local player's own shots are predicted, and are shown at once. The live client and killcams both use
//! this file.
//!
//! A `Scene` is everything that one frame draws, and its *view* is the past moment that it shows. A *flight* is the
//! client's simulation of one projectile, in steps of one tick. A subtick is 1/256 of a tick.

use std::collections::BTreeMap;

use glam::Vec3;

use super::api::{Effect, Fired, Pellet, Scene};
use super::interpolation::Interpolation;
use super::projectile::{FlightEvent, ProjectileFlight, StepProgress};
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::rules::Rules;
use crate::arena::weapons::ProjectileState;
use crate::geometry::from_mm;
use crate::protocol::{Malformed, PlayerId, Reader};
use crate::rewind::HISTORY_TICKS;
use crate::time::{SUBTICKS, TICK_RATE, Tick, ViewTime};

/// The most cues that can wait for the view. Further cues are dropped.
const MAX_WAITING_CUES: usize = 4096;
/// The most projectiles that are simulated at once. Further projectiles are not shown.
const MAX_FLIGHTS: usize = 4096;
/// An effect is not shown if the view has passed it by this long, as happens after a freeze. A projectile that landed
/// this long ago is forgotten, because the server will send nothing more about it.
const STALE_TICKS: f64 = 2.0 * HISTORY_TICKS as f64;
/// A time that is longer than any projectile can fly. A flight of this age is forgotten.
const MAX_FLIGHT_TICKS: f64 = 31.0 * TICK_RATE as f64;
/// If the server lands the local player's projectile within this distance of the predicted landing, the landing is not
/// shown a second time.
const SAME_LANDING_M: f32 = 1.0;

/// The cues and projectiles that one client has yet to finish showing.
#[derive(Debug)]
pub(crate) struct Effects {
    local_player: PlayerId,
    /// A ring of the ticks whose cues have arrived. The server repeats cues in case of loss, so duplicates are common.
    received_ticks: [Option<Tick>; HISTORY_TICKS],
    /// The cues that the view has not reached, each with the time at which the cue is due.
    waiting_cues: Vec<(ViewTime, Cue)>,
    /// The projectiles that are in the air, or that have landed in the simulation and await the server's report.
    flights: BTreeMap<ProjectileId, ProjectileFlight>,
    /// The effects of the local player's shots since the last scene. They go into the next scene.
    predicted_effects: Vec<Effect>,
}

impl Effects {
    /// Returns an empty set of effects for the client of `local_player`, whose shots are predicted.
    pub(crate) fn new(local_player: PlayerId) -> Effects {
        Effects {
            local_player,
            received_ticks: [None; HISTORY_TICKS],
            waiting_cues: Vec::new(),
            flights: BTreeMap::new(),
            predicted_effects: Vec::new(),
        }
    }

    /// Decodes and stores the cues in `body`, which arrived with the snapshot of `snapshot_tick`. The cues are grouped
    /// by tick, and a group that has arrived before is skipped. Fails if a cue cannot be decoded or holds an invalid
    /// projectile state.
    pub(crate) fn receive_cues(&mut self, snapshot_tick: Tick, mut body: Reader<'_>) -> Result<(), Malformed> {
        while !body.is_empty() {
            let (age_ticks, cue_bytes): (u8, &[u8]) = body.take()?;
            let tick = snapshot_tick - age_ticks.into();
            let received = &mut self.received_ticks[tick.ring_index(HISTORY_TICKS)];
            if *received >= Some(tick) {
                continue;
            }
            *received = Some(tick);
            // A view cannot pass the previous tick until this tick's snapshot or a later snapshot has arrived. A cue
            // that is due just after the previous tick therefore arrives in time.
            let earliest = ViewTime(ViewTime::from(tick - 1).0 + 1);
            let latest = ViewTime::from(tick + 2);
            let mut cues = Reader(cue_bytes);
            while !cues.is_empty() {
                let cue: Cue = cues.take()?;
                let due_subticks = match cue {
                    Cue::Course { course, .. } if !course.is_valid() => return Err(Malformed),
                    // A projectile's new state is due at the start of the step that leads to that state.
                    Cue::Course { start, course, .. } => start.saturating_add((i64::from(course.steps) - 1) * SUBTICKS),
                    Cue::Landing { time, .. } => time,
                    // Any other cue is due as early as possible.
                    _ => 0,
                };
                if self.waiting_cues.len() < MAX_WAITING_CUES {
                    self.waiting_cues.push((ViewTime(due_subticks).clamp(earliest, latest), cue));
                }
            }
        }
        Ok(())
    }

    /// Predicts the effects and projectiles of a shot that the local player has just `fired`. At that instant, other
    /// bodies were drawn at `view_time`, and lifts and doors at `mover_time`.
    pub(crate) fn predict_own_shot(&mut self, rules: &Rules, fired: &Fired, view_time: ViewTime, mover_time: ViewTime) {
        let shooter = self.local_player;
        let weapon = fired.weapon;
        let settings = rules.weapon(weapon);
        self.predicted_effects.push(Effect::Shot { shooter, weapon });
        for (pellet, Pellet { ray, hits }) in (0..).zip(&fired.pellets) {
            if let Some(state) = ProjectileState::new(settings, ray) {
                let id = ProjectileId { shooter, shot: fired.shot, pellet };
                self.add_flight(ProjectileFlight::new(id, weapon, view_time, state).fired_locally(mover_time));
                continue;
            }
            let mut show =
                |end| add_shot_end(rules, Some(shooter), weapon, Some(ray.origin), end, &mut self.predicted_effects);
            for &hit in hits {
                show(ShotEnd::new(hit.point, Some(hit)));
            }
            if hits.is_empty() {
                show(ShotEnd::new(ray.at(settings.range), None));
            }
        }
    }

    /// Removes the predicted projectile of a shot that the server has refused to fire.
    pub(crate) fn cancel_own_projectile(&mut self, shot: u64, pellet: u8) {
        self.flights.remove(&ProjectileId { shooter: self.local_player, shot, pellet });
    }

    /// Replaces the effects and projectiles of `scene`. The scene's view and players must already be set.
    pub(crate) fn fill_scene(&mut self, rules: &Rules, interpolation: &Interpolation, scene: &mut Scene) {
        scene.effects.clear();
        scene.effects.append(&mut self.predicted_effects);
        self.apply_due_cues(rules, interpolation, scene);
        self.draw_projectiles(rules, interpolation, scene);
    }

    /// Applies, in order of time, each waiting cue that the view of `scene` has reached.
    fn apply_due_cues(&mut self, rules: &Rules, interpolation: &Interpolation, scene: &mut Scene) {
        let time = scene.view.time();
        let mut waiting = std::mem::take(&mut self.waiting_cues);
        waiting.sort_by_key(|&(due, _)| due);
        for (due, cue) in waiting.extract_if(.., |(due, _)| *due <= time) {
            let effects_before_cue = scene.effects.len();
            // A `Course` cue gives a projectile's state. After the launch, it corrects a flight, which must first be
            // advanced to the cue's time.
            if let Cue::Course { id, course: ProjectileState { steps: 1.., .. }, .. } = cue
                && let Some(flight) = self.flights.get_mut(&id)
            {
                advance_flight(flight, rules, interpolation, due, &mut scene.effects);
            }
            self.apply_cue(rules, cue, scene);
            // A stale cue still updates the projectiles, but shows nothing.
            if time.since(due) > STALE_TICKS {
                scene.effects.truncate(effects_before_cue);
            }
        }
        self.waiting_cues = waiting;
    }

    /// Advances every flight to the view of `scene`, and sets the scene's projectiles to those that are in the air.
    fn draw_projectiles(&mut self, rules: &Rules, interpolation: &Interpolation, scene: &mut Scene) {
        let time = scene.view.time();
        scene.projectiles.clear();
        self.flights.retain(|_, flight| {
            flight.age_ticks(time) < MAX_FLIGHT_TICKS
                && flight.predicted_landing.is_none_or(|(_, landed_at)| time.since(landed_at) < STALE_TICKS)
        });
        for flight in self.flights.values_mut() {
            if let Some(progress) = advance_flight(flight, rules, interpolation, time, &mut scene.effects) {
                scene.projectiles.push(flight.draw(progress, time));
            }
        }
    }

    /// Adds the effects of one `cue` to `scene`, and starts, corrects or ends the flight that the cue is about.
    fn apply_cue(&mut self, rules: &Rules, cue: Cue, scene: &mut Scene) {
        // A weapon's number comes from the network, so it is first mapped to a weapon that the room has.
        let valid = |weapon: u8| rules.clamp_weapon_number(weapon);
        match cue {
            // This is one hitscan pellet or melee hit. `is_first` marks the first cue of its shot.
            Cue::Ray { shooter, weapon, is_first, end } => {
                if is_first {
                    scene.effects.push(Effect::Shot { shooter, weapon: valid(weapon) });
                }
                let eye = scene.player(shooter).map(|body| {
                    let (class, crouched) = rules.class_and_crouch(body.stance);
                    (Vec3::from(body.position) + Vec3::Y * rules.class(class).movement.eye_height_for(crouched)).into()
                });
                add_shot_end(rules, Some(shooter), valid(weapon), eye, end, &mut scene.effects);
            }
            Cue::Course { id, weapon, start, course } => {
                let is_first_launch = id.pellet == 0 && course.steps == 0;
                if is_first_launch && id.shooter != self.local_player {
                    scene.effects.push(Effect::Shot { shooter: id.shooter, weapon: valid(weapon) });
                }
                match self.flights.get_mut(&id) {
                    Some(flight) => flight.apply_server_state(ViewTime(start), course),
                    None => self.add_flight(ProjectileFlight::new(id, valid(weapon), ViewTime(start), course)),
                }
            }
            Cue::Landing { id, weapon, end, .. } => {
                let own_flight = self.flights.remove(&id).filter(ProjectileFlight::is_own);
                let already_shown = own_flight.and_then(|flight| flight.predicted_landing);
                if already_shown.is_none_or(|(point, _)| point.distance(end.point().into()) > SAME_LANDING_M) {
                    add_shot_end(rules, Some(id.shooter), valid(weapon), None, end, &mut scene.effects);
                }
            }
            // The server removed the projectile without a landing.
            Cue::Void { id } => {
                self.flights.remove(&id);
            }
            // The game's own rules ask for these last two cues, so they have no shooter.
            Cue::Tracer { weapon, from_mm: origin_mm, end } => {
                add_shot_end(rules, None, valid(weapon), Some(from_mm(origin_mm).into()), end, &mut scene.effects);
            }
            Cue::Blast { weapon, centre_mm } => {
                let centre = from_mm(centre_mm).into();
                scene.effects.push(Effect::Blast { shooter: None, weapon: valid(weapon), centre });
            }
        }
    }

    /// Starts to simulate `flight`, unless there are already `MAX_FLIGHTS`.
    fn add_flight(&mut self, flight: ProjectileFlight) {
        if self.flights.len() < MAX_FLIGHTS {
            self.flights.insert(flight.id, flight);
        }
    }
}

/// Advances `flight` to `time`, and adds its bounces and any predicted landing to `effects`. Returns the progress
/// through the current step, or `None` if the projectile is not in the air at `time`.
fn advance_flight(
    flight: &mut ProjectileFlight,
    rules: &Rules,
    interpolation: &Interpolation,
    time: ViewTime,
    effects: &mut Vec<Effect>,
) -> Option<StepProgress> {
    let shooter = Some(flight.id.shooter);
    let weapon = flight.weapon;
    flight.advance_to(rules, interpolation, time, |event| match event {
        FlightEvent::Bounce(point) => effects.push(Effect::Bounce { weapon, point }),
        FlightEvent::Landing(end) => add_shot_end(rules, shooter, weapon, None, end, effects),
    })
}

/// Adds to `effects` the tracer, the impact and the blast of a shot that finished at `end`, as far as each applies.
/// There is a tracer only if `tracer_origin` is given and the weapon is not a melee weapon.
fn add_shot_end(
    rules: &Rules,
    shooter: Option<PlayerId>,
    weapon: u8,
    tracer_origin: Option<[f32; 3]>,
    end: ShotEnd,
    effects: &mut Vec<Effect>,
) {
    let settings = rules.weapon(weapon);
    let point = end.point();
    if let Some(from) = tracer_origin
        && settings.melee.is_none()
    {
        effects.push(Effect::Tracer { shooter, weapon, from, to: point });
    }
    if let Some((target, normal)) = end.hit() {
        effects.push(Effect::Impact { shooter, weapon, target, point, normal });
    }
    if settings.splash.is_some() {
        effects.push(Effect::Blast { shooter, weapon, centre: point });
    }
}
