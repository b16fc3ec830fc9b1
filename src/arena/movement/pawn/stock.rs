//! The built-in player movement, which a room uses unless the game supplies a *pawn* (movement code) of its own. Each
//! tick, the pawn picks a velocity by dashing, climbing or walking, runs the character controller, and then applies
//! jump pads and teleporters. Speeds are in metres a second.
//!
//! This file may use only the public API, because a test compiles it outside the crate.
//!
//! A *mover* is a lift or a door. A player is *flung* after a push, as from a blast or a jump pad, and then regains
//! control only gradually. `early_jump` is the jump buffer, and `late_jump` is the coyote time.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::arena::{Buttons, Command, Movement, Pawn, PawnState, Step, VolumeKind};
use crate::geometry::Aim;
use crate::time::ticks_in_ms;

/// The highest falling speed.
const TERMINAL_M_PER_S: f32 = 60.0;
/// The acceleration with which a flung player regains control on the ground, if the config sets no acceleration.
/// Otherwise the player would change speed instantly, and a push would last for only one tick.
const GROUND_RECOVERY_M_PER_S2: f32 = 40.0;
/// The acceleration with which a flung player regains control in the air, if the config sets no air acceleration.
const AIR_RECOVERY_M_PER_S2: f32 = 10.0;
/// How long a player who jumps off a ladder cannot take hold again, which is long enough to get clear of the ladder.
const LADDER_COOLDOWN_TICKS: u8 = 20;
/// The pitch of 45 degrees down. A climber who looks lower than this descends. A recording rounds a pitch to a multiple
/// of 256, so this value must be such a multiple.
const DESCEND_PITCH: i16 = i16::MIN / 2;

/// The built-in [`Pawn`], which implements walking, jumping, sprinting, dashing, ladders, jump pads and teleporters as
/// the config's `[movement]` table sets them.
#[derive(Clone, Copy, Debug, Default)]
pub struct StockPawn;

impl Pawn for StockPawn {
    /// Returns the version of this movement's behaviour, which the server and a predicting client must share.
    fn revision(&self) -> u32 {
        1
    }

    /// Advances `state` by one tick with the controls in `command`. `world` gives the level and the character
    /// controller.
    fn step(&self, state: &mut PawnState, command: &Command, world: &mut Step<'_>) {
        let movement = world.movement();
        let before = *state;
        world.set_crouched(state, command.held.has(Buttons::CROUCH));
        update_abilities(state, movement);
        let velocity = dash(state, command, movement)
            .or_else(|| climb(state, command, world))
            .unwrap_or_else(|| walk(state, command, movement));
        state.set_velocity(velocity.into());
        world.move_and_slide(state);
        leave_or_land_on_mover(&before, state, world);
        if state.abilities.dash > 0 {
            let [x, _, z] = state.velocity_mm_per_s;
            state.abilities.dash_mm_per_s = [x, z];
        }
        apply_pads_and_teleporters(state, command, world);
    }
}

/// Converts milliseconds to ticks, clamped to the range of an ability's timer.
fn timer_ticks(ms: u32) -> u16 {
    ticks_in_ms(ms).min(u16::MAX.into()) as u16
}

/// Counts the abilities' timers down by one tick. Also restores the air jumps of a player on the ground or a ladder,
/// and the coyote time of a player on the ground.
fn update_abilities(state: &mut PawnState, movement: &Movement) {
    let abilities = &mut state.abilities;
    for timer in [&mut abilities.dash_cooldown, &mut abilities.early_jump, &mut abilities.late_jump] {
        *timer = timer.saturating_sub(1);
    }
    abilities.ladder_cooldown = abilities.ladder_cooldown.saturating_sub(1);
    if state.grounded || abilities.climbing {
        abilities.air_jumps_used = 0;
    }
    if state.grounded && movement.late_jump_ms > 0 {
        abilities.late_jump = timer_ticks(movement.late_jump_ms).saturating_add(1);
    }
}

/// Starts, continues or ends a dash, and returns the velocity if the player is dashing in this tick. A dash is
/// horizontal and cannot be steered. A push ends the dash.
fn dash(state: &mut PawnState, command: &Command, movement: &Movement) -> Option<Vec3> {
    let dash = movement.dash?;
    if state.abilities.dash == 1 || state.flung {
        end_dash(state, command, movement);
    }
    state.abilities.dash = state.abilities.dash.saturating_sub(1);
    let mut velocity = Vec3::from(state.velocity()).with_y(0.0);
    if command.pressed.has(Buttons::DASH) && state.abilities.dash_cooldown == 0 {
        let ahead = Vec3::from(Aim { pitch: 0, ..command.aim }.direction());
        velocity = horizontal(command.walk.into()).normalize_or(ahead) * dash.speed;
        state.abilities.dash = timer_ticks(dash.duration_ms).max(1);
        state.abilities.dash_cooldown = timer_ticks(dash.cooldown_ms).max(state.abilities.dash);
        state.flung = false;
        state.abilities.climbing = false;
    }
    (state.abilities.dash > 0).then_some(velocity)
}

/// Ends any dash, and takes away the speed that the dash has added to a walk. The player keeps any push.
fn end_dash(state: &mut PawnState, command: &Command, movement: &Movement) {
    if state.abilities.dash == 0 {
        return;
    }
    let velocity = Vec3::from(state.velocity());
    let last_dash = Vec2::from(state.abilities.dash_mm_per_s.map(|mm| mm as f32 / 1000.0));
    let dashing = if state.flung { last_dash } else { velocity.xz() };
    let surplus = dashing - dashing.clamp_length_max(top_speed(state, command, movement));
    state.set_velocity((velocity - horizontal(surplus)).into());
    state.abilities.dash = 0;
    state.abilities.dash_mm_per_s = [0; 2];
}

/// Takes hold of a ladder, stays on it or jumps off it, and returns the velocity. Returns `None` if the player is not
/// using a ladder. Walking towards the ladder climbs, or descends if the player looks steeply down, and walking away
/// from it descends.
fn climb(state: &mut PawnState, command: &Command, world: &Step<'_>) -> Option<Vec3> {
    let was_climbing = std::mem::take(&mut state.abilities.climbing);
    let movement = world.movement();
    let (to_wall, speed) = world.touched(state).find_map(|touch| match touch.volume.kind {
        VolumeKind::Ladder { towards, speed, .. } => Some((Vec3::from(towards), speed)),
        _ => None,
    })?;
    let wish = horizontal(command.walk.into());
    let inward = wish.dot(to_wall);
    let rise = if inward > 0.0 && command.aim.pitch < DESCEND_PITCH { -inward } else { inward };
    let is_rising_past = !was_climbing && inward <= 0.0 && state.velocity_mm_per_s[1] > 0;
    if state.abilities.ladder_cooldown > 0
        || movement.gravity == 0.0
        || is_rising_past
        || (state.grounded && rise <= 0.0)
    {
        return None;
    }
    if was_climbing && command.pressed.has(Buttons::JUMP) {
        state.abilities.ladder_cooldown = LADDER_COOLDOWN_TICKS;
        state.flung = true;
        return Some((to_wall * -speed).with_y(movement.jump_speed / 2.0));
    }
    state.abilities.climbing = true;
    state.flung = false;
    Some((wish - to_wall * inward.min(0.0)).with_y(rise) * speed)
}

/// Returns the velocity of a player who is on foot or in the air, after steering, any jump and gravity. Clears `flung`
/// once the player is back at the wanted velocity on the ground.
fn walk(state: &mut PawnState, command: &Command, movement: &Movement) -> Vec3 {
    let velocity = Vec3::from(state.velocity());
    let wish = Vec2::from(command.walk);
    let mut wanted = wish * top_speed(state, command, movement);
    let is_braking = wish == Vec2::ZERO;
    let has_footing = (state.grounded && velocity.y <= 0.0) || movement.gravity == 0.0;
    // An acceleration of `None` means that the player reaches the wanted velocity instantly.
    let acceleration = if has_footing {
        let acceleration = if is_braking { movement.friction.or(movement.acceleration) } else { movement.acceleration };
        acceleration.or(state.flung.then_some(GROUND_RECOVERY_M_PER_S2))
    } else {
        let acceleration = movement.air_acceleration.or(state.flung.then_some(AIR_RECOVERY_M_PER_S2));
        // Nothing slows a player in the air but its own steering.
        if acceleration.is_some() {
            let heading = wish.normalize_or_zero();
            wanted = if is_braking { velocity.xz() } else { heading * velocity.xz().dot(heading).max(wanted.length()) };
        }
        acceleration
    };
    let steered =
        acceleration.map_or(wanted, |acceleration| velocity.xz().move_towards(wanted, acceleration * Step::SECONDS));
    if has_footing && steered == wanted {
        state.flung = false;
    }
    horizontal(steered).with_y(jump_and_fall(state, command, movement))
}

/// Returns the player's full speed on foot: the crouching, sprinting or ordinary speed.
fn top_speed(state: &PawnState, command: &Command, movement: &Movement) -> f32 {
    match movement.sprint_speed {
        _ if state.crouched => movement.crouch_speed,
        Some(speed) if command.held.has(Buttons::SPRINT) => speed,
        _ => movement.speed,
    }
}

/// Starts or buffers a jump if the player asks for one, applies gravity, and returns the new upward speed.
fn jump_and_fall(state: &mut PawnState, command: &Command, movement: &Movement) -> f32 {
    if movement.gravity == 0.0 {
        return 0.0;
    }
    let mut rise = state.velocity()[1];
    let abilities = &mut state.abilities;
    let is_pressed = command.pressed.has(Buttons::JUMP);
    let jumps_from_ground = if state.grounded {
        command.held.has(Buttons::JUMP) || abilities.early_jump > 0
    } else {
        is_pressed && abilities.late_jump > 0
    };
    if jumps_from_ground {
        rise = rise.max(movement.jump_speed);
        abilities.early_jump = 0;
    } else if is_pressed && abilities.air_jumps_used < movement.air_jumps {
        rise = rise.max(movement.jump_speed);
        abilities.air_jumps_used += 1;
    } else if is_pressed && movement.early_jump_ms > 0 {
        abilities.early_jump = timer_ticks(movement.early_jump_ms).saturating_add(1);
    }
    if rise > 0.0 {
        abilities.late_jump = 0;
    }
    if state.grounded && rise <= 0.0 { 0.0 } else { (rise - movement.gravity * Step::SECONDS).max(-TERMINAL_M_PER_S) }
}

/// Keeps the player's velocity relative to whatever carries the player. A player who leaves a mover inherits its
/// velocity, and so moves over its deck as over still ground. `before` is the state at the start of the step.
fn leave_or_land_on_mover(before: &PawnState, state: &mut PawnState, world: &Step<'_>) {
    let velocity_of = |mover: Option<u8>| Vec3::from(mover.map_or([0.0; 3], |mover| world.mover_velocity(mover)));
    let inherited = Vec3::from(before.total_velocity()) - Vec3::from(before.velocity());
    let carrier_velocity = velocity_of(before.riding) + inherited;
    if state.grounded && !before.grounded {
        let slip = (carrier_velocity - velocity_of(state.riding)).with_y(0.0);
        state.set_velocity((Vec3::from(state.velocity()) + slip).into());
    } else if state.abilities.climbing {
        state.inherited_mm_per_s = [0; 3];
    } else if !state.grounded && before.riding.is_some() {
        state.inherited_mm_per_s = (carrier_velocity * 1000.0).round().as_ivec3().into();
    }
}

/// Launches the player from each jump pad that it touched in this step, and teleports it if it entered a teleporter. A
/// pad that points straight up keeps the player's horizontal velocity. An aimed pad throws the player on an arc whose
/// highest point is `peak`. Any pad ends a dash.
fn apply_pads_and_teleporters(state: &mut PawnState, command: &Command, world: &Step<'_>) {
    let gravity = world.movement().gravity;
    for touch in world.touched(state) {
        if matches!(touch.volume.kind, VolumeKind::Pad { .. } | VolumeKind::AimedPad { .. }) {
            end_dash(state, command, world.movement());
            state.absorb_inherited_velocity();
        }
        let launch = match touch.volume.kind {
            VolumeKind::Teleporter { to, .. } if touch.is_new => return state.teleport(to),
            VolumeKind::Pad { velocity: [0.0, rise, 0.0], .. } => Vec3::from(state.velocity()).with_y(rise),
            VolumeKind::Pad { velocity, .. } => velocity.into(),
            VolumeKind::AimedPad { peak, .. } => {
                let to_peak = Vec3::from(peak) - Vec3::from(state.position());
                let seconds = (2.0 * to_peak.y.max(0.1) / gravity.max(1.0)).sqrt();
                // A step applies gravity before it moves, so the launch needs an extra half tick of gravity.
                (to_peak / seconds).with_y(gravity * (seconds + Step::SECONDS / 2.0))
            }
            _ => continue,
        };
        state.set_velocity(launch.into());
        state.flung = true;
        state.abilities.air_jumps_used = 0;
        state.abilities.late_jump = 0;
    }
}

/// Returns the horizontal 3D vector with these X and Z components.
fn horizontal(xz: Vec2) -> Vec3 {
    Vec3::new(xz.x, 0.0, xz.y)
}
