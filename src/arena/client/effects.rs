//! Holds the room's cues until the view reaches them, and turns them and the local player's own shots into a scene's
//! effects and projectiles.

use std::collections::BTreeMap;

use glam::Vec3;

use super::api::{Effect, Fired, Pellet, Scene};
use super::flight::{Flight, Passed};
use super::interpolation::Interpolation;
use crate::arena::hitreg::cues::{Cue, ProjectileId, ShotEnd};
use crate::arena::rules::Rules;
use crate::arena::weapons::Course;
use crate::geometry::from_mm;
use crate::protocol::{Malformed, PlayerId, Reader};
use crate::rewind::HISTORY_TICKS;
use crate::time::{SUBTICKS, TICK_RATE, Tick, ViewTime};

/// Past these many, later ones are not shown.
const MAX_WAITING: usize = 4096;
const MAX_FLIGHTS: usize = 4096;
/// In ticks. An effect that the view has passed by this much, as after a freeze, is not shown, and a projectile that
/// has landed this long ago will not be heard of again.
const STALE: f64 = 2.0 * HISTORY_TICKS as f64;
/// No projectile flies for so long.
const OLDEST: f64 = 31.0 * TICK_RATE as f64;
/// The room's word that an own projectile landed this near to where it was predicted to is not shown again.
const SAME_LANDING_M: f32 = 1.0;

#[derive(Debug)]
pub(crate) struct Effects {
    me: PlayerId,
    /// A ring of the ticks whose cues have come.
    had: [Option<Tick>; HISTORY_TICKS],
    /// Each with the time at which it is due.
    waiting: Vec<(ViewTime, Cue)>,
    flights: BTreeMap<ProjectileId, Flight>,
    /// For the next scene.
    fresh: Vec<Effect>,
}

impl Effects {
    pub(crate) fn new(me: PlayerId) -> Effects {
        Effects { me, had: [None; HISTORY_TICKS], waiting: Vec::new(), flights: BTreeMap::new(), fresh: Vec::new() }
    }

    /// Takes the cues that come with the snapshot of `now`.
    pub(crate) fn take(&mut self, now: Tick, mut body: Reader<'_>) -> Result<(), Malformed> {
        while !body.is_empty() {
            let (tick, mut cues) = body.take::<(u8, &[u8])>().map(|(age, cues)| (now - age.into(), Reader(cues)))?;
            let had = &mut self.had[tick.ring_index(HISTORY_TICKS)];
            if *had >= Some(tick) {
                continue;
            }
            *had = Some(tick);
            // No view is past the tick before without this snapshot or a later one.
            let earliest = ViewTime(ViewTime::from(tick - 1).0 + 1);
            while !cues.is_empty() {
                let cue: Cue = cues.take()?;
                let time = match cue {
                    Cue::Course { course, .. } if !course.is_sound() => return Err(Malformed),
                    Cue::Course { start, course, .. } => start.saturating_add((i64::from(course.steps) - 1) * SUBTICKS),
                    Cue::Landing { time, .. } => time,
                    _ => 0,
                };
                if self.waiting.len() < MAX_WAITING {
                    self.waiting.push((ViewTime(time).clamp(earliest, ViewTime::from(tick + 2)), cue));
                }
            }
        }
        Ok(())
    }

    /// Shows the local player's own shot, which it has fired into the view of `time` at its own `moment`.
    pub(crate) fn fire(&mut self, rules: &Rules, fired: &Fired, time: ViewTime, moment: ViewTime) {
        let (shooter, weapon, settings) = (self.me, fired.weapon, rules.weapon(fired.weapon));
        self.fresh.push(Effect::Shot { shooter, weapon });
        for (pellet, Pellet { ray, hits }) in (0..).zip(&fired.pellets) {
            if let Some(course) = Course::new(settings, ray) {
                let id = ProjectileId { shooter, shot: fired.shot, pellet };
                self.keep(Flight::new(id, weapon, time, course).own(moment));
                continue;
            }
            let met = hits.iter().map(|&hit| ShotEnd::new(hit.point, Some(hit)));
            for end in met.clone().chain(hits.is_empty().then(|| ShotEnd::new(ray.at(settings.range), None))) {
                show_end(rules, (Some(shooter), weapon), Some(ray.origin), end, &mut self.fresh);
            }
        }
    }

    /// Takes away an own projectile that the room has not fired.
    pub(crate) fn refused(&mut self, shot: u64, pellet: u8) {
        self.flights.remove(&ProjectileId { shooter: self.me, shot, pellet });
    }

    /// Gives `scene`, which has its view and its players, its effects and projectiles.
    pub(crate) fn show(&mut self, rules: &Rules, frames: &Interpolation, scene: &mut Scene) {
        let (time, mut waiting) = (scene.view.time(), std::mem::take(&mut self.waiting));
        scene.effects.clear();
        scene.effects.append(&mut self.fresh);
        waiting.sort_by_key(|&(due, _)| due);
        for (due, cue) in waiting.extract_if(.., |(due, _)| *due <= time) {
            let before = scene.effects.len();
            if let Cue::Course { id, course: Course { steps: 1.., .. }, .. } = cue
                && let Some(flight) = self.flights.get_mut(&id)
            {
                fly(flight, rules, frames, due, &mut scene.effects);
            }
            self.follow(rules, cue, scene);
            if time.since(due) > STALE {
                scene.effects.truncate(before);
            }
        }
        self.waiting = waiting;
        scene.projectiles.clear();
        self.flights
            .retain(|_, it| it.age(time) < OLDEST && it.landed.is_none_or(|(_, then)| time.since(then) < STALE));
        for flight in self.flights.values_mut() {
            let step = fly(flight, rules, frames, time, &mut scene.effects);
            scene.projectiles.extend(step.map(|step| flight.draw(step, time)));
        }
    }

    fn follow(&mut self, rules: &Rules, cue: Cue, scene: &mut Scene) {
        let known = |weapon: u8| rules.weapon_number(weapon);
        match cue {
            Cue::Ray { shooter, weapon, is_first, end } => {
                scene.effects.extend(is_first.then_some(Effect::Shot { shooter, weapon: known(weapon) }));
                let eye = scene.players.iter().find(|body| body.id == shooter).map(|body| {
                    let (class, crouched) = rules.class_and_crouch(body.stance);
                    (Vec3::from(body.position) + Vec3::Y * rules.class(class).movement.eye_height_in(crouched)).into()
                });
                show_end(rules, (Some(shooter), known(weapon)), eye, end, &mut scene.effects);
            }
            Cue::Course { id, weapon, start, course } => {
                if (id.pellet, course.steps) == (0, 0) && id.shooter != self.me {
                    scene.effects.push(Effect::Shot { shooter: id.shooter, weapon: known(weapon) });
                }
                match self.flights.get_mut(&id) {
                    Some(flight) => flight.steer(ViewTime(start), course),
                    None => self.keep(Flight::new(id, known(weapon), ViewTime(start), course)),
                }
            }
            Cue::Landing { id, weapon, end, .. } => {
                let shown = self.flights.remove(&id).filter(Flight::is_own).and_then(|flight| flight.landed);
                if shown.is_none_or(|(point, _)| point.distance(end.point().into()) > SAME_LANDING_M) {
                    show_end(rules, (Some(id.shooter), known(weapon)), None, end, &mut scene.effects);
                }
            }
            Cue::Void { id } => drop(self.flights.remove(&id)),
            Cue::Tracer { weapon, from_mm: from, end } => {
                show_end(rules, (None, known(weapon)), Some(from_mm(from).into()), end, &mut scene.effects);
            }
            Cue::Blast { weapon, centre_mm } => {
                scene.effects.push(Effect::Blast {
                    shooter: None,
                    weapon: known(weapon),
                    centre: from_mm(centre_mm).into(),
                });
            }
        }
    }

    fn keep(&mut self, flight: Flight) {
        if self.flights.len() < MAX_FLIGHTS {
            self.flights.insert(flight.id, flight);
        }
    }
}

/// As [`Flight::fly`], and adds what it passes to `effects`.
fn fly(
    flight: &mut Flight,
    rules: &Rules,
    frames: &Interpolation,
    time: ViewTime,
    effects: &mut Vec<Effect>,
) -> Option<(Vec3, f32)> {
    let (shooter, weapon) = (Some(flight.id.shooter), flight.weapon);
    flight.fly(rules, frames, time, |passed| match passed {
        Passed::Bounce(point) => effects.push(Effect::Bounce { weapon, point }),
        Passed::Landing(end) => show_end(rules, (shooter, weapon), None, end, effects),
    })
}

/// Adds what there is to see of a shot that has come to `end`, in a straight line if it is `from` anywhere.
fn show_end(
    rules: &Rules,
    (shooter, weapon): (Option<PlayerId>, u8),
    from: Option<[f32; 3]>,
    end: ShotEnd,
    effects: &mut Vec<Effect>,
) {
    let (settings, point) = (rules.weapon(weapon), end.point());
    effects.extend(from.filter(|_| settings.melee.is_none()).map(|from| Effect::Tracer {
        shooter,
        weapon,
        from,
        to: point,
    }));
    effects.extend(end.met().map(|(target, normal)| Effect::Impact { shooter, weapon, target, point, normal }));
    effects.extend(settings.splash.map(|_| Effect::Blast { shooter, weapon, centre: point }));
}
