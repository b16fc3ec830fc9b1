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
pub(super) fn read(recorded: &Recorded) -> Result<RulesData, Malformed> {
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

#[cfg(all(test, feature = "server"))]
mod tests {
    use std::fs::File;
    use std::path::Path;

    use super::*;

    /// Returns the path of each value in `read` that is not null, and that `stored` does not have.
    fn defaulted_keys(stored: &Value, read: &Value, path: &str) -> Vec<String> {
        let children: Vec<(String, &Value)> = match read {
            Value::Object(keys) => keys.iter().map(|(key, value)| (key.clone(), value)).collect(),
            Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
            _ => Vec::new(),
        };
        let mut found = Vec::new();
        for (key, value) in children {
            match stored.pointer(&format!("/{key}")) {
                Some(stored) => found.extend(defaulted_keys(stored, value, &format!("{path}.{key}"))),
                None if value.is_null() => {}
                None => found.push(format!("{path}.{key}")),
            }
        }
        found
    }

    #[test]
    fn no_stored_header_depends_on_a_default_of_today() {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        let files = [fixtures.clone(), fixtures.join("c5fa5b2")].map(|folder| folder.read_dir().unwrap());
        let mut arenas = 0;
        for path in files.into_iter().flatten().map(|entry| entry.unwrap().path()) {
            if path.extension().is_none_or(|extension| extension != "mcap") {
                continue;
            }
            let header = crate::recording::Reader::open(File::open(&path).unwrap()).unwrap().header;
            if header.level_bytes == 0 {
                continue;
            }
            let migrated = migrate(header.rules.clone());
            let read = serde_json::to_value(serde_json::from_value::<RulesData>(migrated.clone()).unwrap()).unwrap();
            assert_eq!(defaulted_keys(&migrated, &read, "rules"), [""; 0], "{path:?}");
            if header.version == 1 {
                assert!(defaulted_keys(&header.rules, &read, "rules").contains(&"rules.settings.armour_share".into()));
            }
            arenas += 1;
        }
        assert_eq!(arenas, 13);
    }
}
