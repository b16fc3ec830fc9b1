//! The movement that the config describes. It uses only the public API: a test compiles this file outside the crate.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::arena::{Buttons, Command, Movement, Pawn, PawnState, Step, VolumeKind};
use crate::geometry::Aim;
use crate::time::ticks_in_ms;

const TERMINAL_SPEED: f32 = 60.0;
/// In m/s², how a player who has been flung gets back under control where the config has it change speed at once.
const GROUND_RECOVERY: f32 = 40.0;
const AIR_RECOVERY: f32 = 10.0;
/// After a leap from a ladder, long enough to get clear of it.
const LADDER_COOLDOWN_TICKS: u8 = 20;
/// A climber who looks more than 45 degrees down goes down. A recording keeps an aim to a multiple of 256,
/// so this must be one.
const LOOKING_DOWN: i16 = i16::MIN / 2;

/// Walking, jumping, sprinting, dashing, ladders, pads and teleporters, as `[movement]` sets them.
#[derive(Clone, Copy, Debug, Default)]
pub struct StockPawn;

impl Pawn for StockPawn {
    fn revision(&self) -> u32 {
        1
    }

    fn step(&self, state: &mut PawnState, command: &Command, world: &mut Step<'_>) {
        let (movement, ridden, was_grounded) = (world.movement(), state.riding, state.grounded);
        world.set_crouched(state, command.held.has(Buttons::CROUCH));
        count_down(state, movement);
        let velocity = dash(state, command, movement)
            .or_else(|| climb(state, command, world))
            .unwrap_or_else(|| walk(state, command, movement));
        state.set_velocity(velocity.into());
        world.move_and_slide(state);
        if let Some(mover) = ridden.filter(|_| !state.grounded) {
            keep_the_speed_of(mover, state, world);
        } else if let Some(mover) = state.riding.filter(|_| !was_grounded) {
            state.set_velocity(
                (Vec3::from(state.velocity()) - Vec3::from(world.mover_velocity(mover)).with_y(0.0)).into(),
            );
        }
        use_volumes(state, world);
    }
}

fn ticks(ms: u32) -> u16 {
    ticks_in_ms(ms).min(u16::MAX.into()) as u16
}

fn count_down(state: &mut PawnState, movement: &Movement) {
    let abilities = &mut state.abilities;
    for timer in [&mut abilities.dash_cooldown, &mut abilities.early_jump, &mut abilities.late_jump] {
        *timer = timer.saturating_sub(1);
    }
    abilities.ladder_cooldown = abilities.ladder_cooldown.saturating_sub(1);
    if state.grounded || abilities.climbing {
        abilities.air_jumps_used = 0;
    }
    if state.grounded && movement.late_jump_ms > 0 {
        abilities.late_jump = ticks(movement.late_jump_ms).saturating_add(1);
    }
}

/// The velocity in a dash, which is level, and cannot be steered. A push ends it.
fn dash(state: &mut PawnState, command: &Command, movement: &Movement) -> Option<Vec3> {
    let (dash, mut velocity) = (movement.dash?, Vec3::from(state.velocity()).with_y(0.0));
    let was_dashing = state.abilities.dash > 0 && !state.flung;
    state.abilities.dash = if was_dashing { state.abilities.dash - 1 } else { 0 };
    if command.pressed.has(Buttons::DASH) && state.abilities.dash_cooldown == 0 {
        let ahead = Vec3::from(Aim { pitch: 0, ..command.aim }.direction());
        velocity = level(command.walk.into()).normalize_or(ahead) * dash.speed;
        state.abilities.dash = ticks(dash.duration_ms).max(1);
        state.abilities.dash_cooldown = ticks(dash.cooldown_ms).max(state.abilities.dash);
        (state.flung, state.abilities.climbing) = (false, false);
    } else if was_dashing && state.abilities.dash == 0 {
        state.set_velocity(velocity.clamp_length_max(top_speed(state, command, movement)).into());
    }
    (state.abilities.dash > 0).then_some(velocity)
}

/// The velocity on a ladder. Walking towards it climbs, and walking away goes down.
fn climb(state: &mut PawnState, command: &Command, world: &Step<'_>) -> Option<Vec3> {
    let was_climbing = std::mem::take(&mut state.abilities.climbing);
    let movement = world.movement();
    let (wall, speed) = world.touched(state).find_map(|touch| match touch.volume.kind {
        VolumeKind::Ladder { towards, speed, .. } => Some((Vec3::from(towards), speed)),
        _ => None,
    })?;
    let wish = level(command.walk.into());
    let inward = wish.dot(wall);
    let rise = if inward > 0.0 && command.aim.pitch < LOOKING_DOWN { -inward } else { inward };
    let passes_by = !was_climbing && inward <= 0.0 && state.velocity_mm_per_s[1] > 0;
    if state.abilities.ladder_cooldown > 0 || movement.gravity == 0.0 || passes_by || (state.grounded && rise <= 0.0) {
        return None;
    }
    if was_climbing && command.pressed.has(Buttons::JUMP) {
        (state.abilities.ladder_cooldown, state.flung) = (LADDER_COOLDOWN_TICKS, true);
        return Some((wall * -speed).with_y(movement.jump_speed / 2.0));
    }
    (state.abilities.climbing, state.flung) = (true, false);
    Some((wish - wall * inward.min(0.0)).with_y(rise) * speed)
}

/// The velocity on foot or in the air.
fn walk(state: &mut PawnState, command: &Command, movement: &Movement) -> Vec3 {
    let (velocity, wish) = (Vec3::from(state.velocity()), Vec2::from(command.walk));
    let mut wanted = wish * top_speed(state, command, movement);
    let is_braking = wish == Vec2::ZERO;
    let has_footing = (state.grounded && velocity.y <= 0.0) || movement.gravity == 0.0;
    let rate = if has_footing {
        let rate = if is_braking { movement.friction.or(movement.acceleration) } else { movement.acceleration };
        rate.or(state.flung.then_some(GROUND_RECOVERY))
    } else {
        let rate = movement.air_acceleration.or(state.flung.then_some(AIR_RECOVERY));
        // Nothing slows a player in the air but its own steering.
        if rate.is_some() {
            let heading = wish.normalize_or_zero();
            wanted = if is_braking { velocity.xz() } else { heading * velocity.xz().dot(heading).max(wanted.length()) };
        }
        rate
    };
    let steered = rate.map_or(wanted, |rate| velocity.xz().move_towards(wanted, rate * Step::SECONDS));
    state.flung &= !(has_footing && steered == wanted);
    level(steered).with_y(rise(state, command, movement))
}

fn top_speed(state: &PawnState, command: &Command, movement: &Movement) -> f32 {
    match movement.sprint_speed {
        _ if state.crouched => movement.crouch_speed,
        Some(speed) if command.held.has(Buttons::SPRINT) => speed,
        _ => movement.speed,
    }
}

/// The upward speed, after any jump and gravity.
fn rise(state: &mut PawnState, command: &Command, movement: &Movement) -> f32 {
    if movement.gravity == 0.0 {
        return 0.0;
    }
    let (mut rise, abilities) = (state.velocity()[1], &mut state.abilities);
    let is_pressed = command.pressed.has(Buttons::JUMP);
    let from_the_ground = if state.grounded {
        command.held.has(Buttons::JUMP) || abilities.early_jump > 0
    } else {
        is_pressed && abilities.late_jump > 0
    };
    if from_the_ground {
        (rise, abilities.early_jump) = (rise.max(movement.jump_speed), 0);
    } else if is_pressed && abilities.air_jumps_used < movement.air_jumps {
        (rise, abilities.air_jumps_used) = (rise.max(movement.jump_speed), abilities.air_jumps_used + 1);
    } else if is_pressed && movement.early_jump_ms > 0 {
        abilities.early_jump = ticks(movement.early_jump_ms).saturating_add(1);
    }
    if rise > 0.0 {
        abilities.late_jump = 0;
    }
    if state.grounded && rise <= 0.0 { 0.0 } else { (rise - movement.gravity * Step::SECONDS).max(-TERMINAL_SPEED) }
}

/// A player who leaves a mover goes on as it was going, but is not dragged down.
fn keep_the_speed_of(mover: u8, state: &mut PawnState, world: &Step<'_>) {
    let (carried, was_flung) = (Vec3::from(world.mover_velocity(mover)), state.flung);
    state.push(carried.with_y(carried.y.max(0.0)).into());
    state.flung = was_flung || carried.xz() != Vec2::ZERO;
}

fn use_volumes(state: &mut PawnState, world: &Step<'_>) {
    let gravity = world.movement().gravity;
    for touch in world.touched(state) {
        let launch = match touch.volume.kind {
            VolumeKind::Teleporter { to, .. } if touch.is_new => return state.teleport(to),
            VolumeKind::Pad { velocity: [0.0, rise, 0.0], .. } => Vec3::from(state.velocity()).with_y(rise),
            VolumeKind::Pad { velocity, .. } => velocity.into(),
            VolumeKind::AimedPad { peak, .. } => {
                let to = Vec3::from(peak) - Vec3::from(state.position());
                let seconds = (2.0 * to.y.max(0.1) / gravity.max(1.0)).sqrt();
                // A step takes gravity off before it moves, which costs half a tick's worth.
                (to / seconds).with_y(gravity * (seconds + Step::SECONDS / 2.0))
            }
            _ => continue,
        };
        state.set_velocity(launch.into());
        (state.flung, state.abilities.air_jumps_used, state.abilities.late_jump) = (true, 0, 0);
    }
}

fn level(ground: Vec2) -> Vec3 {
    Vec3::new(ground.x, 0.0, ground.y)
}
