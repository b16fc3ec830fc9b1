//! A determinism check for client-side prediction. The check plays the *walk*, a fixed, seeded series of inputs that
//! uses every feature that clients predict, and hashes the player's state after each tick. The hash must be the same on
//! every platform, and the crate's root exposes it so that builds can be compared.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::avatar::{Avatar, StepContext};
use crate::Rng;
use crate::arena::level::yard;
use crate::arena::movement::input::{Input, Intent, Shot};
use crate::arena::movement::state::Buttons;
use crate::arena::rules::Rules;
use crate::geometry::Aim;
use crate::mode::SettingError;
use crate::protocol::text::hex;
use crate::protocol::{PlayerId, put};
use crate::time::Tick;

/// The number of features that `features_in_use` reports.
const FEATURE_COUNT: usize = 6;
/// The walk must fire more shots than this to count as covering the weapons.
const MIN_SHOTS: u32 = 500;
/// The starting positions: in the open, beside a pillar, beside a low wall, and at the feet of the ramp and the stairs.
const STARTS_MM: [[i32; 3]; 5] =
    [[0, 0, 0], [5000, 0, 3000], [5000, 0, -4000], [11_500, 0, 18_500], [18_500, 0, 12_500]];

/// Plays the walk from each start with each class, and returns the first 8 bytes of its SHA-256 hash in hexadecimal.
/// Returns `None` if the walk fails to use every feature that it is meant to cover. Fails if the walk's built-in
/// settings are invalid.
pub(crate) fn hash() -> Result<Option<String>, SettingError> {
    let rules = walk_rules()?;
    let step_context = StepContext { rules: &rules, runs: &[] };
    let mut rng = Rng::new(2026);
    let mut transcript = Vec::new();
    let mut features_used = [false; FEATURE_COUNT];
    let mut shots_fired = 0;
    for (start, class) in STARTS_MM.into_iter().flat_map(|start| [(start, 0), (start, 1)]) {
        let mut avatar = Avatar::at(start);
        avatar.set_class(&rules, class);
        let mut input = Input::default();
        for tick in 1..3000 {
            if rng.below(12) == 0 {
                input.intent = random_intent(&mut rng);
            }
            let shot = Shot { view: input.view, aim: input.intent.aim, fraction: rng.next_u64() as u8 };
            input.tick = Tick(tick);
            input.shot = (rng.below(4) == 0).then_some(shot);
            let eye = avatar.eye(&rules, shot.fraction);
            let scatter = avatar.scatter(&rules, &input.intent);
            if rng.below(50) == 0 {
                avatar.idle(step_context, input.tick);
            } else if avatar.play(step_context, &input).fired.is_ok() && input.shot.is_some() {
                let rays: Vec<_> = scatter
                    .pellet_directions(rules.weapon(avatar.weapons.weapon), shot.aim, PlayerId(1), tick)
                    .collect();
                put(&mut transcript, &(eye, rays));
                shots_fired += 1;
            }
            put(&mut transcript, &avatar);
            for (was_used, is_in_use) in features_used.iter_mut().zip(features_in_use(&avatar)) {
                *was_used |= is_in_use;
            }
        }
    }
    let covers_everything = features_used == [true; FEATURE_COUNT] && shots_fired > MIN_SHOTS;
    Ok(covers_everything.then(|| hex(&Sha256::digest(&transcript)[..8])))
}

/// Returns the walk's rules: the built-in level with a jump pad, a teleporter, a ladder and a lift, and with three
/// weapons and two classes.
fn walk_rules() -> Result<Rules, SettingError> {
    let weapons = json!([
        {
            "magazine": 5, "reload_ms": 400, "reserve": 300, "shots_per_minute": 700, "sights": {},
            "bloom": {"shot_degrees": 1, "moving_degrees": 2}, "recoil": {"pattern": [[0, 1], [0.5, 1]]},
        },
        {"cooldown_ms": 250, "spread_degrees": 4, "own_cooldown": true, "switch_ms": 100},
        {
            "cooldown_ms": 900, "splash": {"radius": 4, "knockback": 6},
            "projectile": {"speed": 12, "gravity": 14, "bounce": 0.4, "fuse_ms": 500},
        },
    ]);
    let nimble = json!({
        "acceleration": 40, "friction": 25, "air_acceleration": 10, "sprint_speed": 9, "air_jumps": 1,
        "early_jump_ms": 100, "late_jump_ms": 100, "dash": {}, "radius": 0.3,
    });
    let nodes = json!({
        "pad": {"kind": "pad", "min": [1, 0, 1], "max": [3, 0.1, 3], "to": [-3, 4, 0]},
        "gate": {"kind": "teleporter", "min": [-20, 0, -20], "max": [-12, 3, -12], "to": [0, 0, 0]},
        "ladder": {"kind": "ladder", "min": [19.8, 0, -15], "max": [20, 3, 10]},
        "lift": {"kind": "lift", "min": [6, 0, -12], "max": [14, 0.2, -6], "travel": [2, 1.5, 0], "wait_ms": 500},
    });
    let classes = json!({"plain": {}, "nimble": {"movement": nimble}});
    Rules::without_objective(yard::map(0)?.level, json!({"weapon": weapons, "class": classes, "node": nodes}))
}

/// Returns random controls, in which each built-in button is held one time in four.
fn random_intent(rng: &mut Rng) -> Intent {
    let walk = [0; 2].map(|_| rng.next_u64() as i8);
    let buttons = Buttons::from_bits_truncate((rng.next_u64() & rng.next_u64()) as u32 & 0xff);
    let aim = Aim { yaw: rng.next_u64() as u16, pitch: rng.next_u64() as i16 };
    Intent { walk, aim, buttons, weapon: rng.below(3) as u8, class: None }
}

/// Returns, for each feature that the walk must cover, whether `avatar` shows that feature in use.
fn features_in_use(avatar: &Avatar) -> [bool; FEATURE_COUNT] {
    let state = &avatar.state;
    // The ramp and the stairs lead to a platform that is 1.5 m high. `flung` means pushed, as by a jump pad, and
    // `riding` means standing on the lift.
    let is_on_the_platform = state.grounded && state.position_mm[1] == 1500;
    let is_own_blast_due = avatar.own_blasts[0].steps_left == 1;
    [
        is_on_the_platform,
        state.flung,
        state.teleports > 0,
        state.abilities.climbing,
        state.riding.is_some(),
        is_own_blast_due,
    ]
}
