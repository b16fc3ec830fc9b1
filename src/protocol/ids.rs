//! The types that say who is in a room (one game session on the server): a member's id, its role, and the [`Player`]
//! that every client is told about.
//!
//! The order of fields and variants in this file is the wire format.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::text;

/// A client's number in its room. Players count from 0, and spectators from 128. A number is reused after its holder
/// has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u16);

impl PlayerId {
    /// Returns the id as an index into a table that has an entry for each of the room's players.
    pub fn slot(self) -> usize {
        self.0.into()
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Whether a client plays or watches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The client plays, and holds one of the room's player slots.
    #[default]
    Player,
    /// The client watches. It holds no player slot, and its inputs do not count.
    Spectator,
}

/// The public facts about one member of a room.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Player {
    /// The member's number in the room.
    pub id: PlayerId,
    /// The member's display name, of at most 64 bytes and with no control characters.
    #[serde(deserialize_with = "text::deserialize_name")]
    pub name: String,
    /// The member's team, counted from 0, or `None` if the member has no team.
    pub team: Option<u8>,
    /// Whether the member plays or watches.
    pub role: Role,
    /// Whether the member is one of the server's own bots.
    pub is_bot: bool,
}
