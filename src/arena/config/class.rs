//! The settings of one player class, such as a scout or a heavy.
//!
//! A class overrides some of the room's settings. `Class::build_all` combines the two into the classes that the rules
//! use.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hitbox::HitboxSettings;
use super::movement::Movement;
use crate::json::fill_missing_keys;

/// The settings in a `[class.NAME]` table. A field that is unset takes the room's value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClassSettings {
    /// A player's health at spawn.
    pub(crate) health: Option<u32>,
    /// A player's armour at spawn.
    pub(crate) armour: Option<u32>,
    /// The names of the weapons that a player spawns with.
    pub(crate) weapons: Option<Vec<String>>,
    pub(crate) movement: Option<Movement>,
    pub(crate) hitbox: Option<HitboxSettings>,
}

/// Copies the room's `movement` keys into each class's `movement` table, except the keys that the class sets itself.
///
/// `room` is the room's raw table. This must run before the table is deserialised, which would give each missing key
/// its built-in default.
pub(crate) fn inherit_movement(room: &mut Value) {
    let Some(room_movement) = room.get("movement").cloned() else { return };
    let Some(classes) = room.get_mut("class").and_then(Value::as_object_mut) else { return };
    for class in classes.values_mut() {
        if let Some(class_movement) = class.get_mut("movement") {
            fill_missing_keys(class_movement, &room_movement);
        }
    }
}
