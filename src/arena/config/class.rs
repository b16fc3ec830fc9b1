//! The settings of one player class, such as a scout or a heavy.
//!
//! A class overrides some of the room's settings. `Class::build_all` combines the class's settings with the room's,
//! into the `Class` that the simulation uses.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hitbox::HitboxSettings;
use super::movement::Movement;
use crate::json::fill_missing_keys;

/// The settings in a `[class.NAME]` table. A field that is unset takes the room's value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClassSettings {
    /// A player's health at spawn, in hit points. This is also the usual limit for healing.
    pub(crate) health: Option<u32>,
    /// A player's armour at spawn, in points.
    pub(crate) armour: Option<u32>,
    /// The names of the weapons that a player spawns with.
    pub(crate) weapons: Option<Vec<String>>,
    /// The class's movement. A key that the class leaves out takes the room's value, through `inherit_movement`.
    pub(crate) movement: Option<Movement>,
    /// The class's hitboxes, which replace the room's `hitbox` table as a whole.
    pub(crate) hitbox: Option<HitboxSettings>,
}

/// Copies the room's `movement` keys into each class's `movement` table, except the keys that the class sets itself.
/// Nested tables are filled in the same way.
///
/// `room` is the room's TOML table, converted to JSON. Call this function before deserialising the table, because
/// deserialising gives each missing key its built-in default.
pub(crate) fn inherit_movement(room: &mut Value) {
    let Some(room_movement) = room.get("movement").cloned() else { return };
    let Some(classes) = room.get_mut("class").and_then(Value::as_object_mut) else { return };
    for class in classes.values_mut() {
        if let Some(class_movement) = class.get_mut("movement") {
            fill_missing_keys(class_movement, &room_movement);
        }
    }
}
