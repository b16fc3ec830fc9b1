//! A game's own keys in a bot script.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::mode::{SettingError, Vocabulary};

/// The keys of one table that belong to a game.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct OwnKeys {
    /// Every one that the table could have.
    #[serde(flatten)]
    known: Map<String, Value>,
    #[serde(skip)]
    pub(super) given: Map<String, Value>,
}

impl OwnKeys {
    /// Two games may have a key of one name, so a value is refused only if no game can read it.
    pub(super) fn read(table: &Value, vocabularies: &[Vocabulary]) -> Result<OwnKeys, SettingError> {
        let (mut known, mut errors) = (Map::new(), Vec::new());
        for read in vocabularies.iter().filter_map(|vocabulary| vocabulary.keys) {
            match read(table.clone()) {
                Ok(keys) => known.extend(keys.as_object().cloned().unwrap_or_default()),
                Err(error) => errors.push(error),
            }
        }
        if let Some(error) = errors.into_iter().find(|it| it.path.first().is_none_or(|key| !known.contains_key(key))) {
            return Err(error);
        }
        let given = known.keys().filter_map(|key| Some((key.clone(), table.get(key)?.clone()))).collect();
        Ok(OwnKeys { known, given })
    }
}
