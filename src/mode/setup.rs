//! What a mode is given to configure a kind of room.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Map, SettingError, Table};

/// One `[room.NAME]` table of the config.
#[derive(Debug)]
pub struct Setup {
    pub(crate) table: Table,
    pub(crate) map: Option<Map>,
}

impl Setup {
    /// Reads the keys that `T` has. Give `T` `#[serde(default)]`, and skip no field when it is serialised: that is how
    /// the known keys are found. It can be called for several types. A field may not have the name of a key that
    /// every room has, such as `map` or `chat`.
    pub fn settings<T: DeserializeOwned + Serialize>(&mut self) -> Result<T, SettingError> {
        self.table.read()
    }

    /// The table's `max_players`, or `default`.
    pub fn max_players(&mut self, default: usize, allowed: RangeInclusive<usize>) -> Result<usize, SettingError> {
        #[derive(Deserialize, Serialize)]
        struct Size {
            max_players: Option<usize>,
        }
        let max_players = self.settings::<Size>()?.max_players.unwrap_or(default);
        SettingError::within("max_players", max_players, allowed)?;
        Ok(max_players)
    }

    /// Returns the table itself, for a mode that needs more than [`settings`](Self::settings) does.
    pub fn table(&mut self) -> &mut Table {
        &mut self.table
    }

    /// The loaded `map` file, if the table names one.
    pub fn map(&self) -> Option<&Map> {
        self.map.as_ref()
    }
}
