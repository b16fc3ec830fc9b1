//! How far a player can get in a short time, by all that it can do and all that the level can do to it.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::arena::config::Movement;
use crate::arena::level::VolumeKind;
use crate::arena::movement::state::PawnState;
use crate::arena::player::avatar::Avatar;
use crate::arena::rules::Rules;
use crate::geometry::from_mm;
use crate::time::TICK_RATE;

/// Stairs and slopes lift a walker by this share of its way.
const CLIMB: f32 = 0.7;

/// Metres from where a player is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Travel {
    pub(crate) level: f32,
    pub(crate) up: f32,
    pub(crate) down: f32,
}

/// The most that a player's speeds can soon be, in metres a second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace<'a> {
    movement: &'a Movement,
    walk: f32,
    /// The rest are what it may be thrown at.
    level: f32,
    up: f32,
    down: f32,
    /// What gravity does not take away, over the ground and upright: that of a mover, a ladder or the game's own pawn.
    steady: Vec2,
    /// In seconds: what is left of a dash, and the wait for the next.
    dash: [f32; 2],
}

impl<'a> Pace<'a> {
    /// It holds for `seconds`.
    pub(crate) fn of(rules: &'a Rules, avatar: &Avatar, seconds: f32) -> Pace<'a> {
        let (state, movement) = (&avatar.state, &rules.class(avatar.state.class).movement);
        let walk = movement.speed.max(movement.crouch_speed).max(movement.sprint_speed.unwrap_or(0.0));
        let velocity = Vec3::from(state.velocity());
        let mut pace = Pace {
            movement,
            walk,
            level: if state.abilities.dash > 0 && !state.flung { walk } else { walk.max(velocity.xz().length()) },
            up: velocity.y.max(if movement.gravity > 0.0 { movement.jump_speed } else { 0.0 }),
            down: (-velocity.y).max(0.0),
            steady: Vec2::splat(0f32.max(rules.pawn().extra_speed(state)).min(PawnState::MAX_SPEED)),
            dash: [state.abilities.dash, state.abilities.dash_cooldown].map(|it| f32::from(it) / TICK_RATE as f32),
        };
        pace.allow_for_devices(rules, state.position().into(), seconds);
        let is_due = |wait: u8| wait > 0 && f32::from(wait) <= seconds * TICK_RATE as f32;
        let knocks = avatar.knocks.iter().filter(|it| is_due(it.wait)).map(|it| from_mm(it.mm_per_s).length());
        let blasts = avatar.blasts.iter().filter(|it| is_due(it.wait)).map(|it| knockback(rules, it.weapon));
        pace.pushed(knocks.chain(blasts).sum())
    }

    /// The same after a shot at its own feet, which its client may have fired already.
    pub(crate) fn with_a_rocket_jump(self, rules: &Rules, avatar: &Avatar, seconds: f32) -> Pace<'a> {
        let is_ready = f32::from(avatar.arms.own_cooldown(rules)) <= seconds * TICK_RATE as f32;
        self.pushed(if is_ready { knockback(rules, avatar.arms.weapon) } else { 0.0 })
    }

    pub(crate) fn travel(&self, seconds: f32) -> Travel {
        let (gravity, steady) = (self.movement.gravity, self.steady * seconds);
        let rising = if gravity > 0.0 { seconds.min(self.up / gravity) } else { seconds };
        let leap = self.up * rising - gravity * rising * rising / 2.0;
        let leaps = (leap * (1.0 + f32::from(self.movement.air_jumps))).min(self.up * seconds);
        Travel {
            level: self.level * seconds + self.dashed(seconds) + steady.x,
            up: leaps.max(if gravity > 0.0 { CLIMB * self.walk * seconds } else { 0.0 }) + steady.y,
            down: self.down * seconds + gravity * seconds * seconds / 2.0 + steady.y,
        }
    }

    /// The box that it can touch in that time, from `feet`.
    pub(crate) fn bounds(&self, feet: Vec3, seconds: f32) -> [Vec3; 2] {
        let Travel { level, up, down } = self.travel(seconds);
        let side = level + self.movement.radius;
        [feet - Vec3::new(side, down, side), feet + Vec3::new(side, up + self.movement.height, side)]
    }

    fn pushed(self, speed: f32) -> Pace<'a> {
        Pace { level: self.level + speed, up: self.up + speed, down: self.down + speed, ..self }
    }

    /// What dashes add to its way.
    fn dashed(&self, seconds: f32) -> f32 {
        let (Some(dash), [left, wait]) = (self.movement.dash, self.dash) else { return 0.0 };
        let [duration, cooldown] = [dash.duration_ms, dash.cooldown_ms].map(|ms| ms.max(17) as f32 / 1000.0);
        let (free, cooldown) = ((seconds - wait).max(0.0), cooldown.max(duration));
        let dashing = left + (free / cooldown).floor() * duration + (free % cooldown).min(duration);
        (dash.speed - self.level).max(0.0) * dashing.min(seconds)
    }

    fn allow_for_devices(&mut self, rules: &Rules, feet: Vec3, seconds: f32) {
        let (devices, within, mut carried) = (&rules.data.devices, self.bounds(feet, seconds), Vec2::ZERO);
        for volume in devices.volumes.iter().filter(|it| overlap(within, it.bounds().map(Vec3::from))) {
            let launch = match volume.kind {
                VolumeKind::Pad { velocity } => velocity.into(),
                VolumeKind::AimedPad { peak } => {
                    let (way, gravity) = (Vec3::from(peak) - feet, self.movement.gravity.max(1.0));
                    let flight = (2.0 * way.y.max(0.1) / gravity).sqrt();
                    (way / flight).with_y(gravity * flight)
                }
                VolumeKind::Ladder { speed, .. } => {
                    carried.y = carried.y.max(speed);
                    continue;
                }
                _ => continue,
            };
            (self.level, self.up) = (self.level.max(launch.xz().length()), self.up.max(launch.y));
            self.down = self.down.max(-launch.y);
        }
        let movers = devices.movers.iter().filter(|it| overlap(within, it.sweep()));
        let velocities = movers.map(|it| Vec3::from(it.travel()).normalize_or_zero() * it.speed());
        self.steady += velocities.map(|it| Vec2::new(it.xz().length(), it.y.abs())).fold(carried, Vec2::max);
    }
}

pub(crate) fn overlap([min, max]: [Vec3; 2], [low, high]: [Vec3; 2]) -> bool {
    min.cmple(high).all() && max.cmpge(low).all()
}

fn knockback(rules: &Rules, weapon: u8) -> f32 {
    rules.weapon(weapon).splash.map_or(0.0, |splash| splash.knockback)
}
