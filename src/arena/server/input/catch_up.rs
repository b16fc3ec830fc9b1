//! When a player who owes the room ticks may take a second step in one tick.
//!
//! History and snapshots keep one pose for each tick, so nobody sees the place between the two steps. No shot may start
//! there, and each such tick is a small jump on other players' screens. A step that fires has a tick to itself, so a
//! peek that was held back shows for at least half as many ticks as an honest one.

use super::queue::Step;
use crate::arena::player::avatar::{Avatar, Surroundings};
use crate::arena::rules::Rules;
use crate::arena::weapons::WeaponState;
use crate::geometry::{Ray, Shape, from_mm};
use crate::time::TICK_RATE;

/// A debt this small is the player's jitter buffer: while it stands, inputs that late cost no stop.
const SMALL_DEBT: i64 = 2;
/// A tick of small debt is worked off this often, so a link that keeps losing inputs keeps its buffer.
const TICKS_PER_REPAYMENT: u32 = 10 * TICK_RATE;
/// A link that has been calm repays this many at once, so one hiccup leaves no lag behind.
const SAVED_REPAYMENTS: u32 = 3;
/// A place this near a line is on it, but for the rounding of positions to millimetres.
const ON_THE_LINE_M: f32 = 0.0015;

#[derive(Debug)]
pub(crate) struct CatchUp {
    saved_ticks: u32,
}

impl Default for CatchUp {
    fn default() -> CatchUp {
        CatchUp { saved_ticks: SAVED_REPAYMENTS * TICKS_PER_REPAYMENT }
    }
}

impl CatchUp {
    pub(crate) fn tick(&mut self) {
        self.saved_ticks = (self.saved_ticks + 1).min(SAVED_REPAYMENTS * TICKS_PER_REPAYMENT);
    }

    /// Whether `avatar`, which has taken one step in this tick and still owes `debt`, takes `second` too. `third` is
    /// the step after that, if it is known.
    pub(crate) fn allows(
        &mut self,
        around: Surroundings<'_>,
        avatar: &Avatar,
        debt: i64,
        [second, third]: Steps,
    ) -> bool {
        let rules = around.rules;
        let cost = if debt > SMALL_DEBT { 0 } else { TICKS_PER_REPAYMENT };
        let Some(second) = second.filter(|&second| cost <= self.saved_ticks && !fires(rules, avatar, second)) else {
            return false;
        };
        // A shot in the third would start within the second step. Unless it is known that there is none, the two steps
        // must follow the very line that others draw between their ends.
        let after = stepped(around, avatar, second);
        let allowed = third.is_some_and(|third| !fires(rules, &after, third)) || is_straight(avatar, &after);
        self.saved_ticks -= if allowed { cost } else { 0 };
        allowed
    }
}

type Steps = [Option<Step>; 2];

/// Whether `step` fires, and so takes no second. A weapon that fires in every other tick is let off, since its holder
/// could never catch up, unless it has a blast: the room must be able to take back its knockback before the next step.
pub(crate) fn needs_the_whole_tick(rules: &Rules, avatar: &Avatar, step: Step) -> bool {
    let is_slow = |arms: WeaponState| arms.own_cooldown(rules) > 2 || rules.weapon(arms.weapon).splash.is_some();
    is_aimed(step) || arms_after_shot(rules, avatar, step).is_some_and(is_slow)
}

/// Whether `step` would leave no sign: no shot, and no move.
pub(crate) fn changes_nothing(around: Surroundings<'_>, avatar: &Avatar, step: Step) -> bool {
    let signs = |avatar: &Avatar| (avatar.state.position_mm, avatar.state.crouched);
    !fires(around.rules, avatar, step) && signs(&stepped(around, avatar, step)) == signs(avatar)
}

fn stepped(around: Surroundings<'_>, avatar: &Avatar, step: Step) -> Avatar {
    let mut avatar = *avatar;
    match step {
        Step::Idle(tick) => avatar.idle(around, tick),
        Step::Play(arrival) => avatar.play(around, &arrival.input),
    };
    avatar
}

fn fires(rules: &Rules, avatar: &Avatar, step: Step) -> bool {
    is_aimed(step) || arms_after_shot(rules, avatar, step).is_some()
}

/// An aimed message may be an attack, so it counts as one.
fn is_aimed(step: Step) -> bool {
    matches!(step, Step::Play(arrival) if arrival.is_aimed)
}

fn arms_after_shot(rules: &Rules, avatar: &Avatar, step: Step) -> Option<WeaponState> {
    match step {
        Step::Play(arrival) if arrival.input.shot.is_some() => avatar.after_firing(rules, &arrival.input.intent).ok(),
        _ => None,
    }
}

fn is_straight(first: &Avatar, second: &Avatar) -> bool {
    let from_start = |mm: [i32; 3]| from_mm(std::array::from_fn(|axis| mm[axis] - first.previous_mm[axis])).into();
    let line = Shape::Capsule { a: [0.0; 3], b: from_start(second.state.position_mm), radius: ON_THE_LINE_M };
    line.gap(&Ray { origin: from_start(first.state.position_mm), direction: [0.0, 1.0, 0.0] }, 0.0) == 0.0
}
