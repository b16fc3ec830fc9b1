//! Reads the keys that a game adds to bot scripts, such as capture the flag's `role`. A bot script is a TOML file of
//! instructions for test bots.
//!
//! Each mode declares its keys in its `Vocabulary`. A script is read before its bots know which mode they will play, so
//! every mode's keys are allowed. The values that the script gives are passed to the bot in its `Orders`.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::mode::{SettingError, Vocabulary};

/// The games' keys in one `[[bot]]` or `[[bot.at]]` table.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct GameKeys {
    /// Every key that a game allows in the table. These keys are serialised, because the script's reader learns the
    /// valid keys by serialising the parsed script, and refuses all others.
    #[serde(flatten)]
    known: Map<String, Value>,
    /// The games' keys that the script sets, with their values.
    #[serde(skip)]
    pub(super) given: Map<String, Value>,
}

impl GameKeys {
    /// Reads the games' keys from `table`, using each mode's entry in `vocabularies`. Two games may have a key with the
    /// same name, so a value is refused only if no game can read it.
    pub(super) fn read(table: &Value, vocabularies: &[Vocabulary]) -> Result<GameKeys, SettingError> {
        let mut known = Map::new();
        let mut errors = Vec::new();
        for read in vocabularies.iter().filter_map(|vocabulary| vocabulary.read_game_keys) {
            match read(table.clone()) {
                Ok(keys) => known.extend(keys.as_object().cloned().unwrap_or_default()),
                Err(error) => errors.push(error),
            }
        }
        if let Some(error) =
            errors.into_iter().find(|error| error.path.first().is_none_or(|key| !known.contains_key(key)))
        {
            return Err(error);
        }
        let given = known.keys().filter_map(|key| Some((key.clone(), table.get(key)?.clone()))).collect();
        Ok(GameKeys { known, given })
    }
}
