//! Simulates one projectile on the client, so that the projectile can be drawn.
//!
//! The server sends only a projectile's launch, its landing, and any turn that the level alone does not explain. The
//! client works out the rest with the server's own stepping code, one step a tick, in the interpolated time of its
//! view. `Effects` owns every flight, and advances and draws each flight once a frame. A *view* is the past moment that
//! a client has on screen.
//!
//! A weapon's *number* is its index in the room's list of weapons.

use glam::Vec3;

use super::api::Projectile;
use super::interpolation::Interpolation;
use crate::arena::hitreg::cues::{ProjectileId, ShotEnd};
use crate::arena::hitreg::rewound_world::RewoundWorld;
use crate::arena::hitreg::trace::Trace;
use crate::arena::level::Solids;
use crate::arena::rules::Rules;
use crate::arena::weapons::{FlightOutcome, ProjectileState};
use crate::time::{TICK_RATE, ViewTime};

/// The time constant with which a correction's offset fades. The offset falls to about a third in this many ticks.
const FADE_TICKS: f32 = 6.0;
/// An update from the server counts as a bounce if it changes the velocity by more than this many metres a second.
const MIN_BOUNCE_VELOCITY_CHANGE: f32 = 2.0;

/// The client's simulation of one projectile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProjectileFlight {
    pub(crate) id: ProjectileId,
    /// The number of the weapon that fired the projectile.
    pub(crate) weapon: u8,
    /// The time at which the first step begins.
    start: ViewTime,
    /// The projectile's position, velocity and count of steps at the start of the current step.
    state: ProjectileState,
    /// How the current step ends, or `None` if the step has not been simulated yet.
    step_result: Option<StepResult>,
    /// The predicted launch, if the local player fired the projectile. Such a projectile collides with everything that
    /// is drawn, whereas another player's projectile collides only with the level.
    own_launch: Option<OwnLaunch>,
    /// Where and when the simulation landed the projectile, while the server has yet to report the landing.
    pub(crate) predicted_landing: Option<(Vec3, ViewTime)>,
    /// Where and when the projectile was last drawn.
    last_drawn: Option<(Vec3, ViewTime)>,
    /// An offset in metres that is added to the drawn position. It cancels the jump of a correction, and then fades.
    offset: Vec3,
    /// Whether the server has corrected the local player's projectile since the projectile was last drawn.
    is_corrected: bool,
}

/// The launch that the client predicted for the local player's projectile.
#[derive(Clone, Copy, Debug)]
struct OwnLaunch {
    state: ProjectileState,
    /// The time at which lifts and doors were drawn when the player fired.
    mover_time: ViewTime,
}

/// The way in which one step of a flight ends.
#[derive(Clone, Copy, Debug)]
enum StepResult {
    /// The projectile flies on, and begins its next step with `state`.
    Continues { state: ProjectileState, has_bounced: bool },
    /// The projectile lands at `end`, after `fraction` of the step.
    Lands { end: ShotEnd, fraction: f32 },
}

/// How far a projectile has come in its current step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StepProgress {
    /// The position at which the step ends, in metres.
    destination: Vec3,
    /// The fraction of the step's tick that has passed, from 0 to 1.
    fraction: f32,
}

/// Something that happens to a projectile between two frames, and that needs an effect.
pub(crate) enum FlightEvent {
    /// The projectile bounced audibly at this position.
    Bounce([f32; 3]),
    /// The local player's projectile is predicted to have landed.
    Landing(ShotEnd),
}

impl ProjectileFlight {
    /// Returns the flight of a projectile that was launched at `start` and has reached `state`.
    pub(crate) fn new(id: ProjectileId, weapon: u8, start: ViewTime, state: ProjectileState) -> ProjectileFlight {
        ProjectileFlight {
            id,
            weapon,
            start,
            state,
            step_result: None,
            own_launch: None,
            predicted_landing: None,
            last_drawn: None,
            offset: Vec3::ZERO,
            is_corrected: false,
        }
    }

    /// Marks a new flight as the local player's, fired while lifts and doors were drawn at `mover_time`.
    pub(crate) fn fired_locally(self, mover_time: ViewTime) -> ProjectileFlight {
        ProjectileFlight { own_launch: Some(OwnLaunch { state: self.state, mover_time }), ..self }
    }

    /// Returns whether the local player fired the projectile.
    pub(crate) fn is_own(&self) -> bool {
        self.own_launch.is_some()
    }

    /// Returns the number of ticks from the launch to `time`.
    pub(crate) fn age_ticks(&self, time: ViewTime) -> f64 {
        time.since(self.start)
    }

    /// Applies the launch time and the state that the server has reported. The caller must first advance the flight to
    /// the step that leads to `state`.
    ///
    /// A report that matches the predicted launch changes nothing. A report of the next step replaces the result of the
    /// current step. Any other report restarts the flight from `state`.
    pub(crate) fn apply_server_state(&mut self, start: ViewTime, state: ProjectileState) {
        let confirms_launch = start == self.start && self.own_launch.is_some_and(|launch| launch.state == state);
        if confirms_launch {
            return;
        }
        let ends_current_step = start == self.start && state.steps == self.state.steps.wrapping_add(1);
        if ends_current_step {
            let velocity_change = Vec3::from(state.velocity).distance(self.state.velocity.into());
            let has_bounced = velocity_change > MIN_BOUNCE_VELOCITY_CHANGE;
            self.step_result = Some(StepResult::Continues { state, has_bounced });
        } else {
            self.start = start;
            self.state = state;
            self.step_result = None;
            self.is_corrected = self.is_own();
        }
        self.predicted_landing = None;
    }

    /// Simulates the flight up to `time`, and calls `on_event` for each bounce or landing that needs an effect. Returns
    /// the progress through the current step, or `None` if the projectile has landed or `time` is before that step.
    pub(crate) fn advance_to(
        &mut self,
        rules: &Rules,
        interpolation: &Interpolation,
        time: ViewTime,
        mut on_event: impl FnMut(FlightEvent),
    ) -> Option<StepProgress> {
        loop {
            let fraction = (self.age_ticks(time) - f64::from(self.state.steps)) as f32;
            if fraction < 0.0 || self.predicted_landing.is_some() {
                return None;
            }
            let result = self.step_result.unwrap_or_else(|| self.simulate_step(rules, interpolation));
            self.step_result = Some(result);
            match result {
                StepResult::Continues { state, has_bounced } if fraction >= 1.0 => {
                    self.state = state;
                    self.step_result = None;
                    if has_bounced && self.last_drawn.is_some() && !self.is_corrected {
                        on_event(FlightEvent::Bounce(state.position));
                    }
                }
                StepResult::Lands { end, fraction: landing_fraction } if fraction >= landing_fraction => {
                    self.predicted_landing = Some((end.point().into(), time));
                    if self.is_own() {
                        on_event(FlightEvent::Landing(end));
                    }
                }
                StepResult::Continues { state, .. } => {
                    return Some(StepProgress { destination: state.position.into(), fraction });
                }
                StepResult::Lands { end, .. } => {
                    return Some(StepProgress { destination: end.point().into(), fraction });
                }
            }
        }
    }

    /// Returns how the current step ends. The local player's projectile is tested against the world as the client draws
    /// it at that step, if the stored snapshots cover that time. Otherwise the step is tested against the level alone.
    fn simulate_step(&self, rules: &Rules, interpolation: &Interpolation) -> StepResult {
        let weapon = rules.weapon(self.weapon);
        let steps_taken = f32::from(self.state.steps);
        let drawn_world = self.own_launch.and_then(|launch| {
            let view = interpolation.view_at(self.start.shifted(steps_taken))?;
            RewoundWorld::new(rules, interpolation.history(), view, launch.mover_time.shifted(steps_taken))
        });
        let mut state = self.state;
        let (outcome, struck) = match drawn_world {
            Some(world) => {
                let segment = state.next_segment(rules, weapon, &world.solids);
                let can_hit = |id| id != self.id.shooter;
                let struck = Trace::cast(rules, &world, &segment, can_hit).struck(rules, &segment.ray);
                (state.advance(weapon, &segment, struck.map(|struck| struck.contact()), &world.solids), struck)
            }
            None => {
                let level = Solids { movers: &[], ..rules.solids(&[], self.start) };
                (state.step(rules, weapon, &level), None)
            }
        };
        match outcome {
            FlightOutcome::Landed(landing) => {
                StepResult::Lands { end: ShotEnd::new(landing.point, struck), fraction: landing.step_fraction }
            }
            _ => StepResult::Continues {
                state,
                has_bounced: matches!(outcome, FlightOutcome::Bounced { is_audible: true, .. }),
            },
        }
    }

    /// Returns the projectile to draw at `time`, with any correction smoothed. `progress` must be the result of
    /// advancing the flight to `time`.
    pub(crate) fn draw(&mut self, progress: StepProgress, time: ViewTime) -> Projectile {
        let step_start = Vec3::from(self.state.position);
        let metres_per_tick = Vec3::from(self.state.velocity) / TICK_RATE as f32;
        let step_length = metres_per_tick.length().max(step_start.distance(progress.destination));
        let position = step_start.move_towards(progress.destination, progress.fraction * step_length);
        if let Some((last_position, last_time)) = self.last_drawn {
            let elapsed_ticks = time.since(last_time) as f32;
            if self.is_corrected {
                self.offset = last_position + metres_per_tick * elapsed_ticks - position;
            }
            self.offset *= libm::expf(-elapsed_ticks / FADE_TICKS);
        }
        let drawn_position = position + self.offset;
        self.last_drawn = Some((drawn_position, time));
        self.is_corrected = false;
        Projectile {
            id: self.id,
            weapon: self.weapon,
            position: drawn_position.into(),
            velocity: self.state.velocity,
            age: self.age_ticks(time) as f32 / TICK_RATE as f32,
        }
    }
}
