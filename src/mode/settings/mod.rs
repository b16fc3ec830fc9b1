//! Reads typed settings from a table of JSON values, and says which key is wrong.
//!
//! The config's reader, each game mode and the reader of bot scripts all read their keys through a `Table`. Several
//! readers can share one table, and a key that none of them knows is an error. A `SettingError` holds the path of the
//! faulty key, which the config's reader turns into a file name and a line number.

mod explain;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use self::explain::explain;
use crate::json::given_value;

/// A setting that cannot be used. The server adds the file and the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}", .path.join("."))]
pub struct SettingError {
    /// The keys and list indices that lead to the setting, from the outermost table inwards.
    pub(crate) path: Vec<String>,
    /// What is wrong with the setting, and if possible what to do.
    pub(crate) problem: String,
    pub(crate) kind: SettingErrorKind,
}

/// The sorts of `SettingError` that the config's reader treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SettingErrorKind {
    /// The value is wrong, or conflicts with another.
    Invalid,
    /// The value is valid, but other keys leave it with no effect. It may have an effect on another map of a rotation,
    /// which is a room's list of maps.
    Ineffective,
    /// No reader has a key of this name. The problem's text names the key.
    UnknownKey,
}

impl SettingError {
    /// Returns an error about `key`, which is a dotted path such as `weapon.0.damage`.
    pub fn new(key: &str, problem: impl Into<String>) -> SettingError {
        SettingError::at(key.split('.').map(String::from).collect(), problem)
    }

    /// Returns an error about the value at `path`. An empty path means the table itself.
    pub fn at(path: Vec<String>, problem: impl Into<String>) -> SettingError {
        SettingError { path, problem: problem.into(), kind: SettingErrorKind::Invalid }
    }

    /// Returns an error for a `key` that other keys leave with no effect. `problem` says why. A map rotation may
    /// overlook such an error, since the key can have an effect on another map.
    pub fn ineffective(key: &str, problem: impl Into<String>) -> SettingError {
        SettingError { kind: SettingErrorKind::Ineffective, ..SettingError::new(key, problem) }
    }

    /// Returns an error about `key` unless its `value` is in the range `allowed`.
    pub fn within<T: PartialOrd + Display>(
        key: &str,
        value: T,
        allowed: RangeInclusive<T>,
    ) -> Result<(), SettingError> {
        if allowed.contains(&value) {
            return Ok(());
        }
        Err(SettingError::new(key, format!("must be from {} to {}, not {value}", allowed.start(), allowed.end())))
    }

    /// Returns an error if the user's table `given` has any of `keys`, which are dotted paths. `problem` says why those
    /// keys are not allowed.
    pub fn if_given(given: &Value, keys: &[&str], problem: &str) -> Result<(), SettingError> {
        match keys.iter().find(|key| given_value(given, key).is_some()) {
            Some(key) => Err(SettingError::new(key, problem)),
            None => Ok(()),
        }
    }

    /// Returns an [`ineffective`](Self::ineffective) error if the user's table `given` has any of `keys`, which are
    /// dotted paths. `problem` says why those keys would have no effect.
    pub fn ineffective_if_given(given: &Value, keys: &[&str], problem: &str) -> Result<(), SettingError> {
        SettingError::if_given(given, keys, problem)
            .map_err(|error| SettingError { kind: SettingErrorKind::Ineffective, ..error })
    }

    /// Returns what is wrong, without the key.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// Returns the steps of the path to the key.
    pub fn path(&self) -> &[String] {
        &self.path
    }

    /// Puts `path` in front of the error's path. A caller uses this when it has checked a nested table.
    pub fn under<S: ToString>(mut self, path: &[S]) -> SettingError {
        self.path.splice(..0, path.iter().map(S::to_string));
        self
    }
}

/// A table of settings that remembers which keys its readers know, so that it can report a key that no reader knows.
#[derive(Debug)]
pub struct Table {
    /// The table as the user wrote it.
    given: Value,
    /// The settings that have been read so far, serialised again. This value has every key that the readers accept.
    known: Value,
    /// The keys that later readers may not have, each with the name of its owner.
    reserved: BTreeMap<String, &'static str>,
}

impl Table {
    /// Wraps the keys and values that a user wrote.
    pub fn new(given: Value) -> Table {
        Table { given, known: Value::Object(Default::default()), reserved: BTreeMap::new() }
    }

    /// Deserialises the table as a `T`, and counts the fields of `T` as known keys. Fails if a value does not fit its
    /// field, or if a field has the name of a reserved key.
    pub fn read<T: DeserializeOwned + Serialize>(&mut self) -> Result<T, SettingError> {
        self.read_edited(|_| {})
    }

    /// Does the same as `read`, on a copy of the table that `edit` has changed.
    pub fn read_edited<T>(&mut self, edit: impl FnOnce(&mut Value)) -> Result<T, SettingError>
    where
        T: DeserializeOwned + Serialize,
    {
        let mut given = self.given.clone();
        edit(&mut given);
        let mut unreserved = given.clone();
        if let Some(keys) = unreserved.as_object_mut() {
            keys.retain(|key, _| !self.reserved.contains_key(key));
        }
        // A reader that requires a reserved key fails without it. Try again with that key, so that the clash is named.
        let settings: T = deserialize(&unreserved).or_else(|error| deserialize(&given).map_err(|_| error))?;
        self.learn_keys(&settings)?;
        Ok(settings)
    }

    /// Reserves every key that has been read so far for `owner`, which is a phrase for error messages, such as "every
    /// room". One key that set two unrelated things would surprise whoever writes the config, so it is an error for a
    /// later reader to have a field of the same name.
    pub fn reserve_keys_for(&mut self, owner: &'static str) {
        for key in self.known.as_object().into_iter().flat_map(|known| known.keys()) {
            self.reserved.entry(key.clone()).or_insert(owner);
        }
    }

    /// Returns the table as the user wrote it, with no defaults filled in.
    pub fn given(&self) -> &Value {
        &self.given
    }

    /// Counts the fields of `settings` as known keys. Returns an error if any field has the name of a reserved key.
    pub fn learn_keys(&mut self, settings: &impl Serialize) -> Result<(), SettingError> {
        let (Value::Object(known), Ok(Value::Object(read))) = (&mut self.known, serde_json::to_value(settings)) else {
            return Ok(());
        };
        if let Some((key, owner)) = read.keys().find_map(|key| self.reserved.get_key_value(key)) {
            let problem = format!(
                "the game's settings have a field `{key}`, which is already a key of {owner}; rename the field"
            );
            return Err(SettingError::new("mode", problem));
        }
        known.extend(read);
        Ok(())
    }

    /// Returns the path of the first key that no reader knows, and the keys that are allowed in the same table. Returns
    /// `None` if every key is known. Call this after the last reader.
    pub fn unknown_key(&self) -> Option<(Vec<String>, Vec<&str>)> {
        find_unknown_key(&self.given, &self.known)
    }
}

/// Deserialises `given` as a `T`. The error has the path of the key that does not fit.
fn deserialize<T: DeserializeOwned>(given: &Value) -> Result<T, SettingError> {
    // A browser reads no config, and the code that tracks paths would be a tenth of the WebAssembly module.
    if cfg!(target_family = "wasm") {
        return T::deserialize(given).map_err(|error| SettingError::at(Vec::new(), error.to_string()));
    }
    serde_path_to_error::deserialize(given).map_err(|error| {
        let path = error.path().iter().map(|segment| match segment {
            Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        });
        let problem = explain::<T>(given, error.path()).unwrap_or_else(|| error.inner().to_string());
        SettingError::at(path.collect(), problem)
    })
}

/// Finds the first key, at any depth, that `given` has and `known` lacks. Returns the key's path, and the keys that
/// `known` has in the same table.
fn find_unknown_key<'a>(given: &Value, known: &'a Value) -> Option<(Vec<String>, Vec<&'a str>)> {
    let search_under = |step: String, given: &Value, known: &'a Value| {
        find_unknown_key(given, known).map(|(path, keys)| ([vec![step], path].concat(), keys))
    };
    match (given, known) {
        (Value::Object(given), Value::Object(known)) => given.iter().find_map(|(key, value)| match known.get(key) {
            Some(known) => search_under(key.clone(), value, known),
            None => Some((vec![key.clone()], known.keys().map(String::as_str).collect())),
        }),
        (Value::Array(given), Value::Array(known)) => given
            .iter()
            .zip(known)
            .enumerate()
            .find_map(|(index, (given, known))| search_under(index.to_string(), given, known)),
        _ => None,
    }
}
