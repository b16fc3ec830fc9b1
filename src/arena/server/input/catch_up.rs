//! Decides when a player who is behind the room may take a second movement step in one tick. A player falls behind when
//! its inputs come late, and the number of unplayed ticks is its *debt*. `ClientState` consults this module in each
//! tick.
//!
//! History and snapshots keep one position for each tick, so nobody sees the position between the two steps. No shot
//! may start there, and each double step is a small jump on other players' screens. A step that fires has a tick to
//! itself, so a player who holds inputs back to peek round a corner is visible for at least half as many ticks as an
//! honest player.
//!
//! An `Avatar` is a player's simulated movement and weapons. An *aimed message* is a message for the game's own rules
//! that gets lag compensation, as a shot does.

use super::queue::InputStep;
use crate::arena::player::avatar::{Avatar, StepContext};
use crate::arena::rules::Rules;
use crate::arena::weapons::WeaponState;
use crate::geometry::{Ray, Shape, from_mm};
use crate::time::TICK_RATE;

/// A debt of up to this many ticks acts as the player's jitter buffer: an input that is this late does not stop the
/// player.
const SMALL_DEBT_TICKS: i64 = 2;
/// One tick of a small debt is repaid this often, so a connection that keeps losing inputs keeps its jitter buffer.
const TICKS_PER_REPAYMENT: u32 = 10 * TICK_RATE;
/// A connection that has been steady can make this many repayments at once, so a single hiccup leaves no lasting lag.
const SAVED_REPAYMENTS: u32 = 3;
/// A position this near a line counts as on the line, since positions are rounded to millimetres.
const ON_THE_LINE_M: f32 = 0.0015;

/// A token bucket that limits how often one player repays a small debt. Repaying a larger debt is free.
#[derive(Debug)]
pub(crate) struct CatchUp {
    /// The tokens in the bucket. Each tick adds one, and a repayment costs `TICKS_PER_REPAYMENT`.
    saved_ticks: u32,
}

impl Default for CatchUp {
    fn default() -> CatchUp {
        CatchUp { saved_ticks: SAVED_REPAYMENTS * TICKS_PER_REPAYMENT }
    }
}

impl CatchUp {
    /// Refills the bucket. Call this once in each tick.
    pub(crate) fn tick(&mut self) {
        self.saved_ticks = (self.saved_ticks + 1).min(SAVED_REPAYMENTS * TICKS_PER_REPAYMENT);
    }

    /// Returns whether `avatar`, which has taken one step in this tick and is still `debt` ticks behind, may take
    /// `second` too. If so, charges the bucket. `third` is the step after `second`, if that step is known.
    pub(crate) fn try_second_step(
        &mut self,
        step_context: StepContext<'_>,
        avatar: &Avatar,
        debt: i64,
        second: InputStep,
        third: Option<InputStep>,
    ) -> bool {
        let rules = step_context.rules;
        let cost = if debt > SMALL_DEBT_TICKS { 0 } else { TICKS_PER_REPAYMENT };
        if cost > self.saved_ticks || fires(rules, avatar, second) {
            return false;
        }
        // A shot in the third step would start from within the second step. Unless the third step is known not to fire,
        // the two steps must follow the straight line along which other clients interpolate the player.
        let after = simulate_step(step_context, avatar, second);
        let is_allowed = third.is_some_and(|third| !fires(rules, &after, third)) || is_straight(avatar, &after);
        if is_allowed {
            self.saved_ticks -= cost;
        }
        is_allowed
    }
}

/// Returns whether `step` fires, and so must not be followed by a second step in the same tick.
///
/// A weapon whose cooldown is at most 2 ticks is exempt, since its holder could otherwise never catch up. A weapon with
/// splash damage is never exempt, because the room must be able to cancel its knockback before the next step.
pub(crate) fn needs_the_whole_tick(rules: &Rules, avatar: &Avatar, step: InputStep) -> bool {
    let is_slow = |weapon_state: WeaponState| {
        weapon_state.active_cooldown_ticks(rules) > 2 || rules.weapon(weapon_state.weapon).splash.is_some()
    };
    is_aimed(step) || weapons_after_shot(rules, avatar, step).is_some_and(is_slow)
}

/// Returns whether `step` would be invisible to other players: it does not fire, move the player or change its crouch.
pub(crate) fn changes_nothing(step_context: StepContext<'_>, avatar: &Avatar, step: InputStep) -> bool {
    let visible_state = |avatar: &Avatar| (avatar.state.position_mm, avatar.state.crouched);
    !fires(step_context.rules, avatar, step)
        && visible_state(&simulate_step(step_context, avatar, step)) == visible_state(avatar)
}

/// Returns a copy of `avatar` that has taken `step`.
fn simulate_step(step_context: StepContext<'_>, avatar: &Avatar, step: InputStep) -> Avatar {
    let mut avatar = *avatar;
    match step {
        InputStep::Idle(tick) => avatar.idle(step_context, tick),
        InputStep::Play(arrival) => avatar.play(step_context, &arrival.input),
    };
    avatar
}

/// Returns whether `step` fires a shot or carries an aimed message.
fn fires(rules: &Rules, avatar: &Avatar, step: InputStep) -> bool {
    is_aimed(step) || weapons_after_shot(rules, avatar, step).is_some()
}

/// Returns whether `step` carries an aimed message. Such a message may be an attack, so it is treated as a shot.
fn is_aimed(step: InputStep) -> bool {
    matches!(step, InputStep::Play(arrival) if arrival.is_aimed)
}

/// Returns the state of the avatar's weapons after the shot in `step`, or `None` if the step fires no shot.
fn weapons_after_shot(rules: &Rules, avatar: &Avatar, step: InputStep) -> Option<WeaponState> {
    match step {
        InputStep::Play(arrival) if arrival.input.shot.is_some() => {
            avatar.after_firing(rules, &arrival.input.intent).ok()
        }
        _ => None,
    }
}

/// Returns whether two consecutive steps lie on one straight line. `first` and `second` are the avatar after each step.
fn is_straight(first: &Avatar, second: &Avatar) -> bool {
    let from_start =
        |mm: [i32; 3]| from_mm(std::array::from_fn(|axis| mm[axis] - first.previous_position_mm[axis])).into();
    let line = Shape::Capsule { a: [0.0; 3], b: from_start(second.state.position_mm), radius: ON_THE_LINE_M };
    // A ray of length 0 is a point, so this tests whether the position between the two steps is inside the thin
    // capsule.
    line.distance_to_ray(&Ray { origin: from_start(first.state.position_mm), direction: [0.0, 1.0, 0.0] }, 0.0) == 0.0
}
