//! Converts the rules in the header of an old recording, of format version 1 or 2, to the current rules.
//!
//! An old header lacks the keys that were added after the header was written. If serde filled in those keys with the
//! current defaults, then changing a default would change the results of hit registration in stored matches. This file
//! therefore adds each missing key first, with the value that matches how the old server behaved.
//!
//! Never change a value here. When the rules gain a key, add the key here with the value that turns the new behaviour
//! off.

use serde::Deserialize;
use serde_json::{Value, json};

use super::LegacyFormat;
use super::judging::LAST_REVISION;
use crate::arena::level::entity::EntityKind;
use crate::arena::rules::RulesData;
use crate::geometry::Shape;
use crate::json::fill_missing_keys;
use crate::mode::{Incompatible, Recorded};
use crate::protocol::Malformed;

/// The newest version of the recording format that counts as old.
const LAST_LEGACY_VERSION: u32 = 2;
// The old versions had these limits. Enforcing them keeps the converted number of every hitbox set within a byte.
const MAX_PROPS: usize = 32;
const MAX_KINDS: usize = 128;
const MAX_CLASSES: usize = 16;

/// The keys of the old rules that the current rules do not have.
#[derive(Deserialize)]
struct RemovedKeys {
    /// The shape of each prop. A prop is an object that stops shots, and is converted to an entity that does the same.
    props: Vec<Shape>,
    /// The revision of hit registration that the server had.
    judging: u32,
}

impl LegacyFormat {
    /// Returns the converted rules of an old recording, and the layout of its records. Returns `None` if the recording
    /// has the current version. Fails if the rules do not decode, exceed the old limits, or name an unknown revision of
    /// hit registration.
    pub(crate) fn read_header(recorded: &Recorded) -> Result<Option<(RulesData, LegacyFormat)>, Incompatible> {
        if recorded.version > LAST_LEGACY_VERSION {
            return Ok(None);
        }
        let stored = with_missing_keys(recorded.rules()?);
        let RemovedKeys { props, judging } = RemovedKeys::deserialize(&stored).map_err(|_| Malformed)?;
        let mut data = RulesData::deserialize(&stored).map_err(|_| Malformed)?;
        if judging > LAST_REVISION {
            return Err(Incompatible::new(format!("it was judged under revision {judging}, which does not exist")));
        }
        let class_count = data.settings.class.iter().len().max(1);
        if props.len() > MAX_PROPS || data.entity_kinds.len() > MAX_KINDS || class_count > MAX_CLASSES {
            return Err(Malformed.into());
        }

        let pickups = data.devices.pickups.len();
        let has_own_entities = data.entity_kinds.len() > usize::from(pickups > 0);
        let format = LegacyFormat {
            judging_revision: judging,
            player_slots: data.max_players,
            prop_count: props.len() as u8,
            entity_slots: pickups + if has_own_entities { data.settings.max_entities.into() } else { 0 },
            class_count: class_count as u8,
            kind_count: data.entity_kinds.len() as u8,
        };
        data.entity_slots = format.entity_slots + props.len();
        data.entity_kinds.extend(props.into_iter().map(|shape| EntityKind::cover("prop", shape)));
        Ok(Some((data, format)))
    }
}

/// Returns the stored `rules` with every missing key added, including those of each weapon and each kind of entity.
fn with_missing_keys(mut rules: Value) -> Value {
    fill_missing_keys(&mut rules, &keys_added_to_the_rules());
    for (list, added_keys) in
        [("/settings/weapon", keys_added_to_weapons()), ("/entity_kinds", json!({"is_cover": false}))]
    {
        for item in rules.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            fill_missing_keys(item, &added_keys);
            if let Some(projectile) = item.get_mut("projectile").filter(|projectile| projectile.is_object()) {
                fill_missing_keys(projectile, &json!({"bounce_off_players": false}));
            }
        }
    }
    rules
}

/// Returns the keys that an old header may lack, each with the value that matches the old behaviour.
fn keys_added_to_the_rules() -> Value {
    json!({
        "judging": 1,
        // `read_header` works out the true number.
        "entity_slots": 0,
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
            // An old header omits this table if visibility is off.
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

/// Returns the keys that a weapon in an old header may lack, each with the value that matches the old behaviour.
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

/// Returns two forms of the `stored` rules: with the missing keys added, and after a further round trip through serde.
/// A test compares the two, to find any key that was left to a default.
#[cfg(all(test, feature = "server"))]
pub(crate) fn migrate_and_read_rules(stored: Value) -> (Value, Value) {
    let migrated = with_missing_keys(stored);
    let read = RulesData::deserialize(&migrated).unwrap();
    (migrated, serde_json::to_value(read).unwrap())
}
