//! Settings for one class of player.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::body::Stances;
use super::movement::Movement;
use crate::json::fill_missing_keys;

/// A `[class.NAME]` table. What it leaves out is the room's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClassSettings {
    pub(crate) health: Option<u32>,
    pub(crate) armour: Option<u32>,
    /// By name.
    pub(crate) weapons: Option<Vec<String>>,
    pub(crate) movement: Option<Movement>,
    pub(crate) hitbox: Option<Stances>,
}

/// Fills each class's `movement` with the keys that only the room's has, before the table is read.
pub(crate) fn inherit_movement(room: &mut Value) {
    let Some(shared) = room.get("movement").cloned() else { return };
    let classes = room.get_mut("class").and_then(Value::as_object_mut).into_iter().flatten();
    classes.filter_map(|(_, class)| class.get_mut("movement")).for_each(|own| fill_missing_keys(own, &shared));
}
