//! The settings with which a host opens a room: its maps, its schedule of matches, its bots and its limits.
//!
//! The server makes a [`RoomConfig`] from a `[room.NAME]` table, and the test harness makes one from a test's settings.
//! The *host* is the code that drives a room and does its I/O, such as the server's room task, and is never a player. A
//! *blueprint* holds a room's checked rules and level for one map, and can open the game mode's room on that map.

use std::sync::Arc;

use super::bots::BotFill;
use super::download::DownloadLimits;
use super::stages::Schedule;
use super::welcome::WelcomeTemplate;
use crate::mode::{Blueprint, Mode, Room};

/// The maps that a room plays in turn. Every map has the same numbers of players and teams.
pub(crate) trait MapRotation: Send + Sync {
    /// Returns the blueprint of a room that has changed its map `map_changes` times.
    fn blueprint(&self, map_changes: usize) -> &Blueprint;

    /// Returns whether the room changes its map between matches.
    fn has_several_maps(&self) -> bool;

    /// Makes the mode's room for the map that follows `map_changes` changes, from a random `seed`.
    fn open(&self, map_changes: usize, seed: u64) -> Box<dyn Room> {
        (self.blueprint(map_changes).open_room)(seed)
    }
}

/// A single blueprint is a rotation of one map.
impl MapRotation for Blueprint {
    fn blueprint(&self, _: usize) -> &Blueprint {
        self
    }

    fn has_several_maps(&self) -> bool {
        false
    }
}

/// Everything that is fixed when a room opens.
pub(crate) struct RoomConfig {
    /// The shared part of the message that lets a client in, on the room's first map.
    pub(crate) welcome: WelcomeTemplate,
    pub(crate) maps: Arc<dyn MapRotation>,
    /// When matches start and end. If unset, the host starts each match itself, the room never closes itself, and a
    /// player who leaves neither forfeits nor stays in the result.
    pub(crate) schedule: Option<Schedule>,
    /// How the room fills its empty slots with bots, and the mode that makes the bots. If unset, it has no bots.
    pub(crate) bots: Option<(BotFill, Arc<dyn Mode>)>,
    /// How many lines of chat each member may say in a minute. If unset, the room has no chat.
    pub(crate) chat_per_minute: Option<u32>,
    pub(crate) downloads: DownloadLimits,
    /// Whether the room records its matches.
    pub(crate) is_recorded: bool,
}
