//! A fixed walk through all that clients predict. Its hash must be the same on every platform.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::avatar::{Avatar, Surroundings};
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

/// The hash, or `None` if the walk no longer meets all that it is meant to.
pub(crate) fn hash() -> Result<Option<String>, SettingError> {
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
    let rules = Rules::plain(yard::map(0)?.level, json!({"weapon": weapons, "class": classes, "node": nodes}))?;
    let (around, mut rng, mut trail) = (Surroundings { rules: &rules, runs: &[] }, Rng::new(2026), Vec::new());
    let (mut seen, mut shots) = ([false; 6], 0);
    // In the open, beside a pillar and a low wall, and at the feet of the ramp and of the stairs.
    let starts = [[0, 0, 0], [5000, 0, 3000], [5000, 0, -4000], [11_500, 0, 18_500], [18_500, 0, 12_500]];
    for (start, class) in starts.into_iter().flat_map(|start| [(start, 0), (start, 1)]) {
        let (mut avatar, mut input) = (Avatar::at(start), Input::default());
        avatar.take_class(&rules, class);
        for tick in 1..3000 {
            if rng.below(12) == 0 {
                let walk = [0; 2].map(|_| rng.next_u64() as i8);
                let buttons = Buttons::from_bits_truncate((rng.next_u64() & rng.next_u64()) as u32 & 0xff);
                let aim = Aim { yaw: rng.next_u64() as u16, pitch: rng.next_u64() as i16 };
                input.intent = Intent { walk, aim, buttons, weapon: rng.below(3) as u8, class: None };
            }
            let shot = Shot { view: input.view, aim: input.intent.aim, fraction: rng.next_u64() as u8 };
            (input.tick, input.shot) = (Tick(tick), (rng.below(4) == 0).then_some(shot));
            let (eye, scatter) = (avatar.eye(&rules, shot.fraction), avatar.scatter(&rules, &input.intent));
            if rng.below(50) == 0 {
                avatar.idle(around, input.tick);
            } else if avatar.play(around, &input).fired.is_ok() && input.shot.is_some() {
                let rays: Vec<_> =
                    scatter.pellets(rules.weapon(avatar.arms.weapon), shot.aim, PlayerId(1), tick).collect();
                put(&mut trail, &(eye, rays));
                shots += 1;
            }
            put(&mut trail, &avatar);
            let state = avatar.state;
            let on_the_platform = state.grounded && state.position_mm[1] == 1500;
            let now = [
                on_the_platform,
                state.flung,
                state.teleports > 0,
                state.abilities.climbing,
                state.riding.is_some(),
                avatar.blasts[0].wait == 1,
            ];
            seen = std::array::from_fn(|index| seen[index] || now[index]);
        }
    }
    Ok((seen == [true; 6] && shots > 500).then(|| hex(&Sha256::digest(&trail)[..8])))
}
