//! The settings of the duel, a 2D fighting game, which are keys of a `[room.NAME]` table in the server's config. The
//! server checks them at start-up and sends them to each client, so that every machine starts the same match.

use serde::{Deserialize, Serialize};

use crate::mode::SettingError;

/// The settings that decide how long a duel lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Settings {
    /// The health that each fighter starts a round with. The default is 100.
    pub health: u16,
    /// The number of rounds that a player must win to win the match. The default is 2.
    pub rounds_to_win: u8,
    /// A round's time limit in seconds, after which the fighter with the most health wins the round. The default is 60.
    pub round_s: u16,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { health: 100, rounds_to_win: 2, round_s: 60 }
    }
}

impl Settings {
    /// Returns an error that names the first setting that is out of range.
    pub(super) fn check(&self) -> Result<(), SettingError> {
        SettingError::within("health", self.health, 1..=10_000)?;
        SettingError::within("rounds_to_win", self.rounds_to_win, 1..=99)?;
        SettingError::within("round_s", self.round_s, 1..=3600)
    }
}
