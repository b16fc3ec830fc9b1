//! What to press to get from one place to the next. The survey tries a manoeuvre, and a bot repeats it, by this code.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::arena::{Movement, PawnState, Step};
use crate::geometry::{Level, Ray};

/// This near to where it is going, a walker is there.
const ARRIVED_M: f32 = 0.12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gait {
    /// It goes over any edge, and into any teleporter, that is in its way.
    Walk,
    Crouch,
    /// It jumps at once.
    Jump,
    /// It runs, and jumps at the edge.
    Leap,
    /// Up a ladder.
    Climb,
    /// Onto a jump pad. In the air it steers for this, if anywhere.
    Pad(Option<Vec2>),
    /// It stands on a lift.
    Ride,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Manoeuvre {
    pub(crate) gait: Gait,
    /// What it steers for, as seen from above.
    pub(crate) via: Vec2,
}

/// The controls for one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Keys {
    pub(crate) walk: Vec2,
    pub(crate) jump: bool,
    pub(crate) crouch: bool,
}

/// A manoeuvre under way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attempt {
    manoeuvre: Manoeuvre,
    teleports: u8,
    pub(crate) has_left_the_ground: bool,
    pub(crate) is_thrown: bool,
    was_jumping: bool,
    /// The way in which it last walked.
    heading: Vec2,
}

impl Attempt {
    pub(crate) fn new(manoeuvre: Manoeuvre, state: &PawnState) -> Attempt {
        let (has_left_the_ground, is_thrown, was_jumping, heading) = Default::default();
        Attempt { manoeuvre, teleports: state.teleports, has_left_the_ground, is_thrown, was_jumping, heading }
    }

    /// Takes the state after a step, and returns whether the manoeuvre is over, wherever it has led.
    pub(crate) fn is_over(&mut self, state: &PawnState, movement: &Movement) -> bool {
        let has_footing = has_footing(state, movement);
        self.has_left_the_ground |= !has_footing || state.teleports != self.teleports;
        self.is_thrown |= state.flung && state.velocity_mm_per_s[1] > 0;
        let is_there = ground(state).distance(self.manoeuvre.via) < ARRIVED_M;
        has_footing && (self.has_left_the_ground || (is_there && !self.is_thrown))
    }

    pub(crate) fn keys(&mut self, state: &PawnState, movement: &Movement, level: &Level) -> Keys {
        let Manoeuvre { gait, via } = self.manoeuvre;
        let towards = |target| steer(state, movement, target, 0.0);
        let walk = match gait {
            _ if state.teleports != self.teleports => Vec2::ZERO,
            Gait::Pad(then) if self.is_thrown => then.map_or(Vec2::ZERO, towards),
            Gait::Climb if self.has_left_the_ground => self.heading,
            // It has caught a ladder on its way down.
            _ if state.abilities.climbing => (via - ground(state)).normalize_or(self.heading),
            Gait::Ride => Vec2::ZERO,
            _ => towards(via),
        };
        self.heading = walk.normalize_or(self.heading);
        let takes_off =
            !self.has_left_the_ground && (gait == Gait::Jump || is_at_an_edge(gait, state, movement, level));
        let is_at_the_top = !state.grounded && state.velocity_mm_per_s[1] <= 0 && !self.was_jumping;
        let jumps_again = is_at_the_top && state.abilities.air_jumps_used < movement.air_jumps;
        self.was_jumping = matches!(gait, Gait::Jump | Gait::Leap) && (takes_off || jumps_again);
        Keys { walk, jump: self.was_jumping, crouch: gait == Gait::Crouch }
    }
}

/// The walk that brings a player to `target` as soon as can be, to pass it at `speed` or less.
pub(crate) fn steer(state: &PawnState, movement: &Movement, target: Vec2, speed: f32) -> Vec2 {
    let (way, velocity) = (target - ground(state), Vec3::from(state.velocity()).xz());
    let in_the_air = !has_footing(state, movement);
    let rate =
        if in_the_air { movement.air_acceleration.or(state.flung.then_some(10.0)) } else { movement.acceleration };
    // Two ticks, since a bot's frames do not keep step with them.
    let at_once = way.length() / (2.0 * Step::SECONDS);
    let most = speed + rate.map_or(at_once, |rate| (1.5 * rate * way.length()).sqrt().min(at_once));
    let wanted = way.normalize_or_zero() * most;
    // In the air, a weaker wish does not slow a player. Only one that is against its motion does.
    if in_the_air && rate.is_some() && velocity.length() > most {
        return (wanted - velocity).normalize_or_zero();
    }
    (wanted / movement.speed.max(0.01)).clamp_length_max(1.0)
}

pub(crate) fn has_footing(state: &PawnState, movement: &Movement) -> bool {
    state.grounded || movement.gravity == 0.0
}

fn ground(state: &PawnState) -> Vec2 {
    Vec3::from(state.position()).xz()
}

/// Whether a leaper would be over a drop in two ticks.
fn is_at_an_edge(gait: Gait, state: &PawnState, movement: &Movement, level: &Level) -> bool {
    let ahead = Vec3::from(state.position()) + Vec3::from(state.velocity()).with_y(0.0) * 2.0 * Step::SECONDS;
    let down = Ray { origin: (ahead + Vec3::Y * movement.radius).into(), direction: [0.0, -1.0, 0.0] };
    gait == Gait::Leap && level.cast(&down, 2.0 * movement.radius + movement.step_height).is_none()
}
