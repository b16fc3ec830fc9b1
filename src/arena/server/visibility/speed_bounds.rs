//! Upper bounds on how fast and how far a player can move in a short time, ignoring walls.
//!
//! The bounds cover everything that the player can do, such as sprinting, jumping and dashing, and everything that can
//! move the player, such as jump pads, movers (lifts and doors) and knockback. `ViewerBounds` uses them to estimate
//! where a player can soon be, so that the server can withhold the enemies that the player cannot come to see.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::arena::config::Movement;
use crate::arena::level::VolumeKind;
use crate::arena::movement::state::PawnState;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::geometry::from_mm;
use crate::time::TICK_RATE;

/// Stairs and slopes lift a walking player by at most this share of the distance walked.
const MAX_CLIMB_RATIO: f32 = 0.7;
/// A dash and its cooldown each last at least one tick, which is about this long.
const TICK_MS: u32 = 17;

/// The farthest that a player can get from its position in each direction, in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TravelBounds {
    pub(crate) horizontal: f32,
    pub(crate) up: f32,
    pub(crate) down: f32,
}

/// The highest speeds that a player can soon have, in metres a second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpeedBounds<'a> {
    movement: &'a Movement,
    /// The fastest of walking, crouching and sprinting.
    walk: f32,
    /// The horizontal speed, including any speed at which the player may be thrown.
    horizontal: f32,
    /// The upward speed from a jump or a throw, which gravity wears off.
    up: f32,
    /// The downward speed before gravity adds to it.
    down: f32,
    /// The horizontal (`x`) and vertical (`y`) speeds that gravity does not affect, which come from a mover, a ladder
    /// or the game's own movement code.
    steady: Vec2,
    /// The time left of the current dash, in seconds.
    dash_left_s: f32,
    /// The time until the next dash is allowed, in seconds.
    dash_wait_s: f32,
}

impl<'a> SpeedBounds<'a> {
    /// Returns the bounds on the speeds of the player whose state is `avatar`, for the next `seconds`.
    pub(crate) fn of(rules: &'a Rules, avatar: &Avatar, seconds: f32) -> SpeedBounds<'a> {
        let state = &avatar.state;
        let movement = &rules.class(state.class).movement;
        let walk = movement.speed.max(movement.crouch_speed).max(movement.sprint_speed.unwrap_or(0.0));
        let velocity = Vec3::from(state.velocity());
        // A dash's speed is left out here, because `dash_distance` adds it. A `flung` player has been pushed, which
        // ends a dash.
        let mut speeds = SpeedBounds {
            movement,
            walk,
            horizontal: if state.abilities.dash > 0 && !state.flung { walk } else { walk.max(velocity.xz().length()) },
            up: velocity.y.max(if movement.gravity > 0.0 { movement.jump_speed } else { 0.0 }),
            down: (-velocity.y).max(0.0),
            steady: Vec2::splat(0f32.max(rules.pawn().extra_speed(state)).min(PawnState::MAX_SPEED)),
            dash_left_s: f32::from(state.abilities.dash) / TICK_RATE as f32,
            dash_wait_s: f32::from(state.abilities.dash_cooldown) / TICK_RATE as f32,
        };
        speeds.allow_for_pads_ladders_and_movers(rules, state.position().into(), seconds);
        let inherited = from_mm(state.inherited_mm_per_s);
        speeds.steady += Vec2::new(inherited.xz().length(), inherited.y.abs());
        let is_due = |wait: u8| wait > 0 && f32::from(wait) <= seconds * TICK_RATE as f32;
        let pending_knockbacks = avatar
            .pending_knockbacks
            .iter()
            .filter(|knockback| is_due(knockback.wait_steps))
            .map(|knockback| from_mm(knockback.velocity_mm_per_s).length());
        let blasts = avatar
            .own_blasts
            .iter()
            .filter(|blast| is_due(blast.steps_left))
            .map(|blast| knockback(rules, blast.weapon));
        speeds.pushed(pending_knockbacks.chain(blasts).sum())
    }

    /// Returns these bounds plus the knockback of a shot at the player's own feet, if the weapon is ready within
    /// `seconds`. The client may already have fired that shot.
    pub(crate) fn with_a_rocket_jump(self, rules: &Rules, avatar: &Avatar, seconds: f32) -> SpeedBounds<'a> {
        let is_ready = f32::from(avatar.weapons.active_cooldown_ticks(rules)) <= seconds * TICK_RATE as f32;
        self.pushed(if is_ready { knockback(rules, avatar.weapons.weapon) } else { 0.0 })
    }

    /// Returns how far the player can get in `seconds`.
    pub(crate) fn travel(&self, seconds: f32) -> TravelBounds {
        let gravity = self.movement.gravity;
        let steady = self.steady * seconds;
        let rising_s = if gravity > 0.0 { seconds.min(self.up / gravity) } else { seconds };
        let jump_height = self.up * rising_s - gravity * rising_s * rising_s / 2.0;
        let all_jumps_height = (jump_height * (1.0 + f32::from(self.movement.air_jumps))).min(self.up * seconds);
        TravelBounds {
            horizontal: self.horizontal * seconds + self.dash_distance(seconds) + steady.x,
            up: all_jumps_height.max(if gravity > 0.0 { MAX_CLIMB_RATIO * self.walk * seconds } else { 0.0 })
                + steady.y,
            down: self.down * seconds + gravity * seconds * seconds / 2.0 + steady.y,
        }
    }

    /// Returns the lowest and highest corners of the box that the player can touch within `seconds`, starting from
    /// `feet`.
    pub(crate) fn reachable_box(&self, feet: Vec3, seconds: f32) -> [Vec3; 2] {
        let TravelBounds { horizontal, up, down } = self.travel(seconds);
        let side = horizontal + self.movement.radius;
        [feet - Vec3::new(side, down, side), feet + Vec3::new(side, up + self.movement.height, side)]
    }

    /// Returns these bounds after a push of `speed` in any direction.
    fn pushed(self, speed: f32) -> SpeedBounds<'a> {
        SpeedBounds { horizontal: self.horizontal + speed, up: self.up + speed, down: self.down + speed, ..self }
    }

    /// Returns the extra distance that dashes can add within `seconds`, in metres.
    fn dash_distance(&self, seconds: f32) -> f32 {
        let Some(dash) = self.movement.dash else { return 0.0 };
        let [duration, cooldown] = [dash.duration_ms, dash.cooldown_ms].map(|ms| ms.max(TICK_MS) as f32 / 1000.0);
        let available = (seconds - self.dash_wait_s).max(0.0);
        let cycle = cooldown.max(duration);
        let dashing = self.dash_left_s + (available / cycle).floor() * duration + (available % cycle).min(duration);
        (dash.speed - self.horizontal).max(0.0) * dashing.min(seconds)
    }

    /// Raises the bounds for each jump pad, ladder and mover that the player can reach from `feet` within `seconds`.
    fn allow_for_pads_ladders_and_movers(&mut self, rules: &Rules, feet: Vec3, seconds: f32) {
        let devices = &rules.data.devices;
        let reach = self.reachable_box(feet, seconds);
        let mut carried = Vec2::ZERO;
        for volume in devices.volumes.iter().filter(|volume| boxes_overlap(reach, volume.bounds().map(Vec3::from))) {
            let launch = match volume.kind {
                VolumeKind::Pad { velocity } => velocity.into(),
                VolumeKind::AimedPad { peak } => {
                    let to_peak = Vec3::from(peak) - feet;
                    let gravity = self.movement.gravity.max(1.0);
                    let flight_s = (2.0 * to_peak.y.max(0.1) / gravity).sqrt();
                    (to_peak / flight_s).with_y(gravity * flight_s)
                }
                VolumeKind::Ladder { speed, .. } => {
                    carried.y = carried.y.max(speed);
                    continue;
                }
                _ => continue,
            };
            self.horizontal = self.horizontal.max(launch.xz().length());
            self.up = self.up.max(launch.y);
            self.down = self.down.max(-launch.y);
        }
        let movers = devices.movers.iter().filter(|mover| boxes_overlap(reach, mover.path_bounds()));
        let velocities = movers.map(|mover| Vec3::from(mover.travel()).normalize_or_zero() * mover.speed());
        self.steady +=
            velocities.map(|velocity| Vec2::new(velocity.xz().length(), velocity.y.abs())).fold(carried, Vec2::max);
    }
}

/// Returns whether two axis-aligned boxes overlap. Each box is given by its lowest and highest corners.
pub(crate) fn boxes_overlap([min, max]: [Vec3; 2], [low, high]: [Vec3; 2]) -> bool {
    min.cmple(high).all() && max.cmpge(low).all()
}

/// Returns the highest speed that a blast of `weapon` can give a player, in metres a second.
fn knockback(rules: &Rules, weapon: u8) -> f32 {
    rules.weapon(weapon).splash.map_or(0.0, |splash| splash.knockback)
}
