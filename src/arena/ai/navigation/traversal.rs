//! The controls that take a player along one link of the navigation graph, such as a walk, a jump or a climb.
//!
//! The survey that builds the graph simulates each move with this code, and a bot later repeats the move with the same
//! code. A move that worked in the survey should therefore work in a match. A `Vec2` here holds world X and Z. A
//! `PawnState` is a player's movement state, and `Movement` holds the settings of the player's class.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::arena::{Movement, PawnState, Step};
use crate::geometry::{Level, Ray};

/// A player within this horizontal distance of the target has arrived.
const ARRIVAL_RADIUS_M: f32 = 0.12;
/// The air acceleration, in m/s², that steering assumes for a launched player whose class sets none.
const FLUNG_AIR_ACCELERATION: f32 = 10.0;

/// The way in which a player moves along a link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TraversalKind {
    /// The player walks, and goes over any edge and into any teleporter on the way.
    Walk,
    /// The player walks while crouched.
    Crouch,
    /// The player jumps immediately.
    Jump,
    /// The player runs, and jumps on reaching an edge.
    Leap,
    /// The player climbs up a ladder.
    Climb,
    /// The player steps onto a jump pad. In the air, the player steers for `air_target`, or not at all if that is
    /// unset.
    JumpPad { air_target: Option<Vec2> },
    /// The player stands still on a lift.
    Ride,
}

/// A move from one node of the navigation graph towards another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Traversal {
    pub(crate) kind: TraversalKind,
    /// The point that the player steers for. The move may end elsewhere, as it does after a jump pad.
    pub(crate) target: Vec2,
}

/// The movement controls for one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MoveInput {
    /// The direction to walk in. A length of 1 means full speed.
    pub(crate) walk: Vec2,
    pub(crate) jump: bool,
    pub(crate) crouch: bool,
}

/// The state of a traversal that is in progress.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TraversalAttempt {
    traversal: Traversal,
    /// The player's teleport counter when the attempt began. A different value means that the player has teleported.
    teleports_at_start: u8,
    /// Whether the player has been off the ground, or has teleported, during the attempt.
    pub(crate) has_left_the_ground: bool,
    /// Whether something, such as a jump pad, has thrown the player upwards during the attempt.
    pub(crate) was_launched: bool,
    /// Whether the previous input held the jump button.
    was_jumping: bool,
    /// The direction in which the player last walked.
    heading: Vec2,
}

impl TraversalAttempt {
    /// Begins `traversal` for a player who is in `state`.
    pub(crate) fn new(traversal: Traversal, state: &PawnState) -> TraversalAttempt {
        TraversalAttempt {
            traversal,
            teleports_at_start: state.teleports,
            has_left_the_ground: false,
            was_launched: false,
            was_jumping: false,
            heading: Vec2::ZERO,
        }
    }

    /// Records the player's `state` after a tick, and returns whether the attempt is over. The attempt is over when the
    /// player has walked to the target, or has landed anywhere after leaving the ground.
    pub(crate) fn update(&mut self, state: &PawnState, movement: &Movement) -> bool {
        let has_footing = has_footing(state, movement);
        self.has_left_the_ground |= !has_footing || state.teleports != self.teleports_at_start;
        // `flung` means that the velocity came from a push, and not from the player's own controls.
        self.was_launched |= state.flung && state.velocity_mm_per_s[1] > 0;
        let is_at_target = horizontal_position(state).distance(self.traversal.target) < ARRIVAL_RADIUS_M;
        has_footing && (self.has_left_the_ground || (is_at_target && !self.was_launched))
    }

    /// Returns the controls for the next tick of a player who is in `state`.
    pub(crate) fn next_input(&mut self, state: &PawnState, movement: &Movement, level: &Level) -> MoveInput {
        let Traversal { kind, target } = self.traversal;
        let steer_to = |point| steer(state, movement, point, 0.0);
        let walk = match kind {
            _ if state.teleports != self.teleports_at_start => Vec2::ZERO,
            TraversalKind::JumpPad { air_target } if self.was_launched => air_target.map_or(Vec2::ZERO, steer_to),
            TraversalKind::Climb if self.has_left_the_ground => self.heading,
            // The player has caught a ladder on the way down.
            _ if state.abilities.climbing => (target - horizontal_position(state)).normalize_or(self.heading),
            TraversalKind::Ride => Vec2::ZERO,
            _ => steer_to(target),
        };
        self.heading = walk.normalize_or(self.heading);

        let takes_off = !self.has_left_the_ground
            && (kind == TraversalKind::Jump || (kind == TraversalKind::Leap && is_near_a_drop(state, movement, level)));
        // An air jump gains the most height at the apex, and needs the button to have been released first.
        let is_past_apex = !state.grounded && state.velocity_mm_per_s[1] <= 0;
        let air_jumps = is_past_apex && !self.was_jumping && state.abilities.air_jumps_used < movement.air_jumps;
        let jump = matches!(kind, TraversalKind::Jump | TraversalKind::Leap) && (takes_off || air_jumps);
        self.was_jumping = jump;
        MoveInput { walk, jump, crouch: kind == TraversalKind::Crouch }
    }
}

/// Returns the walk input that brings a player to `target` as soon as possible, while braking in time to pass `target`
/// at no more than `arrival_speed` metres a second.
pub(crate) fn steer(state: &PawnState, movement: &Movement, target: Vec2, arrival_speed: f32) -> Vec2 {
    let offset = target - horizontal_position(state);
    let velocity = Vec3::from(state.velocity()).xz();
    let is_airborne = !has_footing(state, movement);
    // `None` means that the player changes speed instantly.
    let acceleration = if is_airborne {
        movement.air_acceleration.or(state.flung.then_some(FLUNG_AIR_ACCELERATION))
    } else {
        movement.acceleration
    };
    // Take two ticks to arrive instead of one, since a bot's frames do not keep step with ticks.
    let two_tick_speed = offset.length() / (2.0 * Step::SECONDS);
    let stoppable_speed = match acceleration {
        // Full braking could stop from `sqrt(2 * acceleration * distance)`. The factor of 1.5 leaves a margin.
        Some(acceleration) => (1.5 * acceleration * offset.length()).sqrt().min(two_tick_speed),
        None => two_tick_speed,
    };
    let max_speed = arrival_speed + stoppable_speed;
    let wanted_velocity = offset.normalize_or_zero() * max_speed;
    // In the air, a weaker input does not slow a player down. Only an input against the player's motion does.
    if is_airborne && acceleration.is_some() && velocity.length() > max_speed {
        return (wanted_velocity - velocity).normalize_or_zero();
    }
    (wanted_velocity / movement.speed.max(0.01)).clamp_length_max(1.0)
}

/// Returns whether the player is on the ground. A player in a room without gravity always counts as being so.
pub(crate) fn has_footing(state: &PawnState, movement: &Movement) -> bool {
    state.grounded || movement.gravity == 0.0
}

/// Returns the X and Z of the player's feet, in metres.
fn horizontal_position(state: &PawnState) -> Vec2 {
    Vec3::from(state.position()).xz()
}

/// Returns whether the player will be over a drop in two ticks, at the present velocity. A drop is a place with no
/// ground within the step height plus the player's radius.
fn is_near_a_drop(state: &PawnState, movement: &Movement, level: &Level) -> bool {
    let ahead = Vec3::from(state.position()) + Vec3::from(state.velocity()).with_y(0.0) * 2.0 * Step::SECONDS;
    let down = Ray { origin: (ahead + Vec3::Y * movement.radius).into(), direction: [0.0, -1.0, 0.0] };
    level.cast(&down, 2.0 * movement.radius + movement.step_height).is_none()
}
