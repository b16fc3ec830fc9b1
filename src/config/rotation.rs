//! Reads a room's `rotation`, which is the list of maps that the room plays in turn.
//!
//! Each entry of the list can override keys of the room's table for its own map. `KindReader`, which reads one
//! `[room.NAME]` table, uses a `RotationEntry` to merge those keys with the room's keys, and to point each error at the
//! table that holds the faulty key. A blueprint holds a room's checked rules and level for one map.

use serde_json::{Map, Value};

use crate::mode::{Blueprint, SettingError, SettingErrorKind};

/// The name of the config key.
pub(super) const ROTATION: &str = "rotation";
const MAX_MAPS: usize = 32;
/// The keys that an entry cannot override, because they apply to the room for its whole life and not to one map.
const ROOM_WIDE_KEYS: [&str; 13] = [
    "mode",
    "min_players",
    "max_spectators",
    "wait_s",
    "grace_s",
    "rematch",
    "intermission_s",
    ROTATION,
    "fill_with_bots",
    "bot_reaction_ms",
    "bot_aim_error_degrees",
    "chat",
    "chat_per_minute",
];

/// One map of a rotation.
pub(super) struct RotationEntry {
    /// The entry's position in the `rotation` list, counted from 0.
    index: usize,
    /// The keys that override the room's keys on this map.
    keys: Map<String, Value>,
}

impl RotationEntry {
    /// Parses the `entries` of a `rotation` list. An entry that is a string is short for `{ map = "..." }`.
    pub(super) fn parse_all(entries: &[Value]) -> Result<Vec<RotationEntry>, SettingError> {
        if entries.len() > MAX_MAPS {
            return Err(SettingError::new(ROTATION, format!("can have {MAX_MAPS} maps, not {}", entries.len())));
        }
        let entry = |(index, given): (usize, &Value)| {
            let refuse = |key: &str, problem: &str| SettingError::new(&format!("{ROTATION}.{index}{key}"), problem);
            let keys = match given {
                Value::String(_) => Map::from_iter([("map".to_owned(), given.clone())]),
                Value::Object(keys) => keys.clone(),
                _ => return Err(refuse("", "expected a map's path in quotes, or a table of keys")),
            };
            match ROOM_WIDE_KEYS.into_iter().find(|&key| keys.contains_key(key)) {
                Some(key) => Err(refuse(&format!(".{key}"), "is the same on every map; put it in the room's table")),
                None => Ok(RotationEntry { index, keys }),
            }
        };
        entries.iter().enumerate().map(entry).collect()
    }

    pub(super) fn has_a_map(&self) -> bool {
        self.keys.contains_key("map")
    }

    /// Merges this entry's keys into the `room` table, and returns the result of calling `read` on the merged table.
    ///
    /// A key of the room that has no effect on this map may have an effect on another map. So such a key is left out,
    /// its error is added to `ineffective`, and `read` is called again.
    pub(super) fn read_merged<T>(
        &self,
        room: &Value,
        ineffective: &mut Vec<SettingError>,
        mut read: impl FnMut(Value) -> Result<T, SettingError>,
    ) -> Result<T, SettingError> {
        let mut keys = room.as_object().cloned().unwrap_or_default();
        merge(&mut keys, &self.keys);
        // Each iteration removes a key, so the loop ends.
        loop {
            let error = match read(Value::Object(keys.clone())) {
                Ok(outcome) => return Ok(outcome),
                Err(error) => error,
            };
            let can_leave_out = error.kind == SettingErrorKind::Ineffective && !self.overrides(&error.path);
            let is_left_out = can_leave_out && remove(&mut keys, &error.path);
            if !is_left_out {
                return Err(self.locate_error(error));
            }
            ineffective.push(error);
        }
    }

    /// Refuses a key of the room that no map uses, because the key is ineffective on some map, and is ineffective or
    /// overridden on every other map. `ineffective` holds the errors that `read_merged` collected from all the
    /// `entries`.
    pub(super) fn refuse_unused_room_keys(
        entries: &[RotationEntry],
        ineffective: &[SettingError],
    ) -> Result<(), SettingError> {
        let is_unused = |error: &&SettingError| {
            let ineffective_on = ineffective.iter().filter(|other| other.path == error.path).count();
            let overridden_on = entries.iter().filter(|entry| entry.overrides(&error.path)).count();
            ineffective_on + overridden_on == entries.len()
        };
        ineffective.iter().find(is_unused).map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Returns `error` with `rotation.INDEX` put in front of its path, if the faulty key comes from this entry.
    /// Otherwise the error stays at the room's table and, for any map but the first, says which map was being read.
    fn locate_error(&self, mut error: SettingError) -> SettingError {
        if self.overrides(&error.path) {
            return error.under(&[self.index]).under(&[ROTATION]);
        }
        if let Some(map) = self.keys.get("map").filter(|_| self.index > 0) {
            error.problem += &format!(" (on the map {map})");
        }
        error
    }

    /// Returns whether the value at `path` comes from this entry, and not from the room's table.
    fn overrides(&self, path: &[String]) -> bool {
        let mut table = &self.keys;
        for key in path {
            match table.get(key) {
                Some(Value::Object(inner)) => table = inner,
                value => return value.is_some(),
            }
        }
        !path.is_empty()
    }

    /// Returns this entry's `blueprint` if it has the same numbers of players and teams as the `first` map's blueprint.
    /// A room's members keep their slots when the map changes, so any other size is an error.
    pub(super) fn check_same_size(&self, blueprint: Blueprint, first: &Blueprint) -> Result<Blueprint, SettingError> {
        if (blueprint.max_players, blueprint.teams) == (first.max_players, first.teams) {
            return Ok(blueprint);
        }
        Err(SettingError::new(&format!("{ROTATION}.{}", self.index), "must have the first map's max_players and teams"))
    }
}

/// Merges the keys of an `entry` into the `room` table. Tables merge key by key, and any other value replaces the
/// room's value. TOML has no null, so `false` removes a value that is not a boolean, such as a limit or a whole table.
fn merge(room: &mut Map<String, Value>, entry: &Map<String, Value>) {
    for (key, value) in entry {
        match (room.get_mut(key), value) {
            (Some(Value::Object(inherited)), Value::Object(own)) => merge(inherited, own),
            (Some(inherited), Value::Bool(false)) if !inherited.is_boolean() => _ = room.shift_remove(key),
            _ => _ = room.insert(key.clone(), value.clone()),
        }
    }
}

/// Removes the value at `path`. Returns false if there is none, or if the path goes through a list.
fn remove(table: &mut Map<String, Value>, path: &[String]) -> bool {
    match path {
        [] => false,
        [key] => table.shift_remove(key).is_some(),
        [key, rest @ ..] => table.get_mut(key).and_then(Value::as_object_mut).is_some_and(|inner| remove(inner, rest)),
    }
}
