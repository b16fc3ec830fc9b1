//! Reads the rules in a recording's header.
//!
//! An older header lacks the keys that were added after it was written. If serde filled those in with today's defaults,
//! then changing a default would change how stored matches are judged. So this module writes each missing key in
//! first, with the value that matches how the older server behaved. Never change a value here. When the rules gain a
//! key, add it here with the value that turns the new behaviour off.

use serde_json::{Value, json};

use crate::arena::rules::RulesData;
use crate::mode::{Recorded, fill_missing_keys};
use crate::protocol::Malformed;

/// Returns the rules under which the recorded match was played.
pub(crate) fn read(recorded: &Recorded) -> Result<RulesData, Malformed> {
    serde_json::from_value(migrate(recorded.rules()?)).map_err(|_| Malformed)
}

fn migrate(mut rules: Value) -> Value {
    fill_missing_keys(&mut rules, &keys_added_to_the_rules());
    let weapons = rules.pointer_mut("/settings/weapon").and_then(Value::as_array_mut);
    for weapon in weapons.into_iter().flatten() {
        fill_missing_keys(weapon, &keys_added_to_weapons());
    }
    rules
}

fn keys_added_to_the_rules() -> Value {
    json!({
        "judging": 1,
        "devices": {"volumes": [], "movers": [], "pickups": []},
        "entity_kinds": [],
        "starts": [],
        "pawn": null,
        "settings": {
            "rewind_stray_ms": null,
            "max_knockback_delay_ms": 300,
            "armour": 0,
            "armour_share": 0.66,
            "change_teams": false,
            "balance_teams": false,
            "killcam_ms": 0,
            "class": {},
            "node": {},
            "max_entities": 512,
            "movement": {
                "acceleration": null,
                "friction": null,
                "air_acceleration": null,
                "sprint_speed": null,
                "air_jumps": 0,
                "early_jump_ms": 0,
                "late_jump_ms": 0,
                "dash": null,
            },
            // A header leaves this table out whenever visibility is off.
            "visibility": {
                "enabled": false,
                "earshot": 3.0,
                "linger_ms": 250,
                "rays_per_tick": 2500,
                "spectator_team": null,
                "spectator_delay_ms": null,
            },
        },
    })
}

fn keys_added_to_weapons() -> Value {
    json!({
        "shots_per_minute": null,
        "own_cooldown": false,
        "switch_ms": 0,
        "reserve": null,
        "max_reserve": null,
        "carried": true,
        "bloom": null,
        "recoil": null,
        "sights": null,
        "splash": null,
        "melee": null,
    })
}

/// Returns stored rules after their migration, and then as they are after serde has read them.
#[cfg(all(test, feature = "server"))]
pub(crate) fn migrate_and_read_rules(stored: Value) -> (Value, Value) {
    let migrated = migrate(stored);
    let read = serde_json::from_value::<RulesData>(migrated.clone()).unwrap();
    (migrated, serde_json::to_value(read).unwrap())
}
