//! Reads and checks the keys that every `[room.NAME]` table has, whatever its game mode.
//!
//! Such a table describes one kind of room, and a room hosts one group of players for a series of matches. The config's
//! reader takes these keys before the room's mode takes its own. `docs/config.md` describes each key for users.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mode::{Orders, SettingError, Table};

/// The common keys of one room's table. Each field has the name of its key.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RoomKeys {
    /// The game mode. If unset, the room plays the mode that has the room's name, or else the first mode.
    pub(super) mode: Option<String>,
    /// The path of the level's glTF file. If unset, a mode that needs a level uses its built-in level.
    pub(super) map: Option<PathBuf>,
    /// Whether the map's collision shapes are required (`true`) or ignored (`false`). If unset, they are used if the
    /// map has any.
    pub(super) map_shapes: Option<bool>,
    /// The number of players that a match waits for. If unset, the mode decides.
    pub(super) min_players: Option<usize>,
    pub(super) max_spectators: usize,
    /// How long a room that was asked for by name, as a matchmaker does, waits for its minimum of players.
    pub(super) wait_s: f64,
    /// How long a disconnected player keeps its slot.
    pub(super) grace_s: f64,
    /// Whether the room starts another match after each match, instead of closing.
    pub(super) rematch: bool,
    /// The pause between matches. If unset, the mode decides.
    pub(super) intermission_s: Option<f64>,
    /// The maps to play in turn. Each entry is a map's path, or a table of keys that override the room's keys.
    pub(super) rotation: Option<Vec<Value>>,
    /// The number of players up to which the server adds bots. If unset, the server adds none.
    pub(super) fill_with_bots: Option<usize>,
    /// How long those bots see an enemy before they fire. If unset, the mode decides.
    pub(super) bot_reaction_ms: Option<u32>,
    /// The largest error in each shot of those bots. If unset, the mode decides.
    pub(super) bot_aim_error_degrees: Option<f32>,
    /// Whether players and spectators can send text chat. If unset, they cannot.
    pub(super) chat: Option<bool>,
    /// The number of chat messages that a player or a spectator may send in a minute. The default is 20.
    pub(super) chat_per_minute: Option<u32>,
}

impl Default for RoomKeys {
    fn default() -> RoomKeys {
        RoomKeys {
            mode: None,
            map: None,
            map_shapes: None,
            min_players: None,
            max_spectators: 16,
            wait_s: 60.0,
            grace_s: 30.0,
            rematch: true,
            intermission_s: None,
            rotation: None,
            fill_with_bots: None,
            bot_reaction_ms: None,
            bot_aim_error_degrees: None,
            chat: None,
            chat_per_minute: None,
        }
    }
}

impl RoomKeys {
    /// Reads and checks the common keys of `table`, and reserves their names so that the room's mode cannot use them
    /// too.
    pub(super) fn read(table: &mut Table) -> Result<RoomKeys, SettingError> {
        let keys: RoomKeys = table.read()?;
        table.reserve_keys_for("every room");
        keys.check_ranges()?;
        keys.refuse_ignored_keys(table.given())?;
        Ok(keys)
    }

    /// Returns an error for the first key whose value is out of range.
    fn check_ranges(&self) -> Result<(), SettingError> {
        SettingError::within("max_spectators", self.max_spectators, 0..=4096)?;
        let times =
            [("intermission_s", self.intermission_s), ("wait_s", Some(self.wait_s)), ("grace_s", Some(self.grace_s))];
        for (key, seconds) in times {
            SettingError::within(key, seconds.unwrap_or(0.0), 0.0..=86_400.0)?;
        }
        SettingError::within("chat_per_minute", self.chat_per_minute.unwrap_or(1), 1..=600)?;
        // This checks the ranges of the two keys whose names start with `bot_`.
        Orders::check_skill("bot_", self.bot_reaction_ms, self.bot_aim_error_degrees)
    }

    /// Refuses each key of the user's table `given` that the other keys leave with no effect. A feature that is
    /// explicitly switched off, as by `chat = false`, may keep its other keys.
    fn refuse_ignored_keys(&self, given: &Value) -> Result<(), SettingError> {
        if !self.rematch {
            let problem = "needs `rematch`, since a room changes its map between matches";
            SettingError::if_given(given, &["rotation"], problem)?;
            let problem = "has no effect with `rematch = false`, since the room closes after its match; remove it";
            SettingError::ineffective_if_given(given, &["intermission_s"], problem)?;
        }
        if self.chat.is_none() {
            SettingError::ineffective_if_given(given, &["chat_per_minute"], "has no effect without `chat = true`")?;
        }
        if self.fill_with_bots.is_none() {
            let skills = ["bot_reaction_ms", "bot_aim_error_degrees"];
            SettingError::ineffective_if_given(given, &skills, "has no effect without `fill_with_bots`")?;
        }
        Ok(())
    }
}
