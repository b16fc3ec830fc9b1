//! The input from which a game mode configures one kind of room. A room hosts one group of players for a series of
//! matches.
//!
//! The config's reader makes a `Setup` for each `[room.NAME]` table, and passes it to `Mode::configure`. Afterwards,
//! the reader reports any key of the table that nothing has read.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Map, SettingError, Table};

/// One `[room.NAME]` table of the config, and the map that the table names.
#[derive(Debug)]
pub struct Setup {
    pub(crate) table: Table,
    pub(crate) map: Option<Map>,
}

impl Setup {
    /// Reads the table's keys into the fields of a `T`. A mode can call this method with several types.
    ///
    /// Give `T` `#[serde(default)]`, and do not skip any field when `T` is serialised, because the server serialises
    /// the value to learn which keys are known. A field may not have the name of a key that every room has, such as
    /// `map` or `chat`.
    pub fn settings<T: DeserializeOwned + Serialize>(&mut self) -> Result<T, SettingError> {
        self.table.read()
    }

    /// Returns the table's `max_players`, or `default` if the table lacks that key. Returns an error if the number is
    /// outside `allowed`.
    pub fn max_players(&mut self, default: usize, allowed: RangeInclusive<usize>) -> Result<usize, SettingError> {
        #[derive(Deserialize, Serialize)]
        struct Size {
            max_players: Option<usize>,
        }
        let max_players = self.settings::<Size>()?.max_players.unwrap_or(default);
        SettingError::within("max_players", max_players, allowed)?;
        Ok(max_players)
    }

    /// Returns the underlying table, for a mode that needs more control than [`settings`](Self::settings) gives.
    pub fn table(&mut self) -> &mut Table {
        &mut self.table
    }

    /// Returns the loaded map, if the table has a `map` key.
    pub fn map(&self) -> Option<&Map> {
        self.map.as_ref()
    }
}
