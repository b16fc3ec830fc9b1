//! A bot's simple movement patterns, which need no navigation graph.
//!
//! `ArenaBot` calls this module in each frame if the bot's test script gives a `move` of `strafe`, `zigzag`, `wander`,
//! `acrobat` or `peek`, and to chase an enemy with a short-range weapon. A `Vec2` here holds world X and Z. `me` is the
//! bot's own predicted player.

use std::f32::consts::TAU;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Rng;
use crate::arena::{Controls, Me};
use crate::time::{TICK_RATE, Tick};

/// A bot that moves less than `STUCK_DISTANCE_M` in one `STUCK_CHECK_INTERVAL` is stuck, and tries another direction.
const STUCK_CHECK_INTERVAL: Duration = Duration::from_millis(250);
const STUCK_DISTANCE_M: f32 = 0.5;
/// The `peek` pattern repeats every two seconds. The bot steps east for seven ticks, stands for the 13 ticks that three
/// rifle shots take, and steps back for seven ticks. The ranges below are ticks within one cycle.
const PEEK_CYCLE_TICKS: u64 = 120;
const PEEK_OUT_TICKS: Range<u64> = 60..67;
const PEEK_BACK_TICKS: Range<u64> = 80..87;
/// Frames do not keep step with ticks, so a peek can end one step from its start. The bot corrects that in these ticks.
const PEEK_CORRECTION_TICKS: Range<u64> = 90..99;

/// The state of one bot's movement pattern.
#[derive(Debug, Default)]
pub(crate) struct Steering {
    /// The direction in which the bot is walking, or zero if the bot stands still.
    heading: Vec2,
    /// The time at which the pattern picks its next heading.
    next_turn_at: Duration,
    /// The time of the last check for being stuck.
    last_check_at: Duration,
    /// The bot's position at that check.
    last_check_position: Vec3,
    peek_start: Option<PeekStart>,
    /// Whether `pursue` has been called since the last check for being stuck.
    is_pursuing: bool,
    /// The side, 1 or -1, on which a pursuing bot goes round an obstacle.
    detour_side: f32,
    /// The number of checks for being stuck that remain until the detour ends.
    detour_checks_left: u8,
}

/// The time and the X coordinate at which the `peek` pattern began.
#[derive(Clone, Copy, Debug)]
struct PeekStart {
    time: Duration,
    x: f32,
}

impl Steering {
    /// Sets `walk` and `jump` in `controls` for one frame of `pattern`, which is the script's `move`. `strafe` reverses
    /// along X about once a second. `zigzag` turns at random every few ticks. `wander` and `acrobat` turn at random
    /// every few seconds, or when stuck. `peek` steps out and back. With any other pattern, the bot stands still.
    pub(crate) fn steer(&mut self, pattern: &str, me: &Me, now: Duration, rng: &mut Rng, controls: &mut Controls) {
        let is_stuck = self.check_if_stuck(me, now, rng);
        let is_turn_due = now >= self.next_turn_at;
        let reversed = if self.heading.x > 0.0 { Vec2::NEG_X } else { Vec2::X };
        match pattern {
            "strafe" if is_turn_due => self.hold_heading(reversed, 54..=66, now, rng),
            "zigzag" if is_turn_due => self.hold_heading(random_direction(rng), 3..=12, now, rng),
            "wander" | "acrobat" if is_turn_due || is_stuck => {
                self.hold_heading(random_direction(rng), 45..=180, now, rng);
            }
            "strafe" | "zigzag" | "wander" | "acrobat" => {}
            "peek" => {
                let start = *self.peek_start.get_or_insert(PeekStart { time: now, x: me.position[0] });
                self.heading = peek_heading(start, me, now);
            }
            _ => self.hold_heading(Vec2::ZERO, 0..=0, now, rng),
        }
        controls.walk = self.heading.into();
        controls.jump = pattern == "wander" && is_stuck && rng.below(3) == 0;
    }

    /// Returns the direction in which to walk towards an enemy who is at the offset `to_enemy`. After the bot has been
    /// stuck, the direction is sideways for a while, to get round the obstacle.
    pub(crate) fn pursue(&mut self, to_enemy: Vec2) -> Vec2 {
        self.is_pursuing = true;
        let direction = to_enemy.normalize_or_zero();
        if self.detour_checks_left > 0 { direction.perp() * self.detour_side } else { direction }
    }

    /// Turns to `heading`, and schedules the next turn after a random number of ticks in the range `ticks`.
    fn hold_heading(&mut self, heading: Vec2, ticks: RangeInclusive<u32>, now: Duration, rng: &mut Rng) {
        let hold_ticks = ticks.start() + rng.below(ticks.end() - ticks.start() + 1);
        self.heading = heading;
        self.next_turn_at = now + Tick(hold_ticks.into()).elapsed();
    }

    /// Returns true if a check is due and the bot has hardly moved since the last check. If the bot is stuck while
    /// pursuing, this also begins a detour to a random side.
    fn check_if_stuck(&mut self, me: &Me, now: Duration, rng: &mut Rng) -> bool {
        if now < self.last_check_at + STUCK_CHECK_INTERVAL {
            return false;
        }
        let position = Vec3::from(me.position);
        let is_stuck = self.last_check_position.xz().distance(position.xz()) < STUCK_DISTANCE_M;
        self.last_check_at = now;
        self.last_check_position = position;
        self.detour_checks_left = self.detour_checks_left.saturating_sub(1);
        if self.is_pursuing && is_stuck {
            self.detour_side = if rng.below(2) == 0 { 1.0 } else { -1.0 };
            self.detour_checks_left = 1 + rng.below(3) as u8;
        }
        self.is_pursuing = false;
        is_stuck
    }
}

fn random_direction(rng: &mut Rng) -> Vec2 {
    Vec2::from(libm::sincosf(rng.unit() * TAU))
}

/// Returns the direction in which the `peek` pattern walks at `now`, or zero while the bot should stand still.
fn peek_heading(start: PeekStart, me: &Me, now: Duration) -> Vec2 {
    let tick = (now.saturating_sub(start.time).as_secs_f64() * f64::from(TICK_RATE) + 0.5) as u64 % PEEK_CYCLE_TICKS;
    let is_off_start = (me.position[0] - start.x).abs() > 0.05;
    if PEEK_OUT_TICKS.contains(&tick) {
        Vec2::X
    } else if PEEK_BACK_TICKS.contains(&tick) {
        Vec2::NEG_X
    } else if PEEK_CORRECTION_TICKS.contains(&tick) && tick.is_multiple_of(3) && is_off_start {
        Vec2::X * (start.x - me.position[0]).signum()
    } else {
        Vec2::ZERO
    }
}
