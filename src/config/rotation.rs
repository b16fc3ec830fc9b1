//! A room's `rotation`: for each of its maps, the keys that are laid over the room's own.

use serde_json::{Map, Value};

use crate::mode::{Blueprint, SettingError, SettingErrorKind};

pub(super) const ROTATION: &str = "rotation";
const MAX_MAPS: usize = 32;
/// These belong to the room, which outlasts its maps.
const OF_THE_ROOM: [&str; 13] = [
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

pub(super) struct Entry {
    number: usize,
    keys: Map<String, Value>,
}

impl Entry {
    pub(super) fn all(entries: &[Value]) -> Result<Vec<Entry>, SettingError> {
        if entries.len() > MAX_MAPS {
            return Err(SettingError::new(ROTATION, format!("can have {MAX_MAPS} maps, not {}", entries.len())));
        }
        let entry = |(number, given): (usize, &Value)| {
            let refuse = |key: &str, problem: &str| SettingError::new(&format!("{ROTATION}.{number}{key}"), problem);
            let keys = match given {
                Value::String(_) => Map::from_iter([("map".to_owned(), given.clone())]),
                Value::Object(keys) => keys.clone(),
                _ => return Err(refuse("", "expected a map's path in quotes, or a table of keys")),
            };
            match OF_THE_ROOM.into_iter().find(|&key| keys.contains_key(key)) {
                Some(key) => Err(refuse(&format!(".{key}"), "is the same on every map; put it in the room's table")),
                None => Ok(Entry { number, keys }),
            }
        };
        entries.iter().enumerate().map(entry).collect()
    }

    pub(super) fn has_a_map(&self) -> bool {
        self.keys.contains_key("map")
    }

    /// Calls `read` with the room's table as it is on this map. A key of the room's that has no effect on this map may
    /// have one on another, so it is left out, and its error is added to `ineffective`.
    pub(super) fn read_over<T>(
        &self,
        room: &Value,
        ineffective: &mut Vec<SettingError>,
        mut read: impl FnMut(Value) -> Result<T, SettingError>,
    ) -> Result<T, SettingError> {
        let mut keys = room.as_object().cloned().unwrap_or_default();
        merge(&mut keys, &self.keys);
        // Each round removes a key, so this ends.
        loop {
            let error = match read(Value::Object(keys.clone())) {
                Ok(outcome) => return Ok(outcome),
                Err(error) => error,
            };
            let can_leave_out = error.kind == SettingErrorKind::Ineffective && !self.sets(&error.path);
            let is_left_out = can_leave_out && remove(&mut keys, &error.path);
            if !is_left_out {
                return Err(self.blame(error));
            }
            ineffective.push(error);
        }
    }

    /// Refuses a key of the room's that no map uses: on each map, it is one of `ineffective` or the entry replaces it.
    pub(super) fn refuse_keys_of_no_map(entries: &[Entry], ineffective: &[SettingError]) -> Result<(), SettingError> {
        let is_unused = |error: &&SettingError| {
            let ineffective_on = ineffective.iter().filter(|other| other.path == error.path).count();
            let replaced_on = entries.iter().filter(|entry| entry.sets(&error.path)).count();
            ineffective_on + replaced_on == entries.len()
        };
        ineffective.iter().find(is_unused).map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Points an error at this entry if the key is its own, and otherwise says on which map it came.
    fn blame(&self, mut error: SettingError) -> SettingError {
        if self.sets(&error.path) {
            return error.under(&[self.number]).under(&[ROTATION]);
        }
        if let Some(map) = self.keys.get("map").filter(|_| self.number > 0) {
            error.problem += &format!(" (on the map {map})");
        }
        error
    }

    /// Whether the value at `path` comes from this entry, and not from the room's table.
    fn sets(&self, path: &[String]) -> bool {
        let mut table = &self.keys;
        for key in path {
            match table.get(key) {
                Some(Value::Object(inner)) => table = inner,
                value => return value.is_some(),
            }
        }
        !path.is_empty()
    }

    /// Refuses a blueprint that has no place for every member of a room of `first`.
    pub(super) fn fitting(&self, blueprint: Blueprint, first: &Blueprint) -> Result<Blueprint, SettingError> {
        if (blueprint.max_players, blueprint.teams) == (first.max_players, first.teams) {
            return Ok(blueprint);
        }
        Err(SettingError::new(
            &format!("{ROTATION}.{}", self.number),
            "must have the first map's max_players and teams",
        ))
    }
}

/// Lays an entry's keys over the room's. Tables merge key by key, and any other value replaces the room's. TOML has no
/// null, so `false` removes a value of another type, such as a limit or a whole table.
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
