//! Who is in a room.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A client's number in its room. Players count from 0, and spectators follow from 128. A number is reused after its
/// holder has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId(pub u16);

impl PlayerId {
    /// The id as an index into a table of slots.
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
    /// Holds a slot.
    #[default]
    Player,
    /// Takes no slot, and sends no input that counts.
    Spectator,
}

impl Role {
    pub(super) fn code(self) -> u8 {
        u8::from(self != Role::Player)
    }

    /// A role that this build does not know can only watch.
    pub(super) fn from_code(code: u8) -> Role {
        if code == 0 { Role::Player } else { Role::Spectator }
    }
}

/// A member of a room, as every client in it is told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// Its number in the room.
    pub id: PlayerId,
    /// Its display name: at most 64 bytes, with no control characters.
    pub name: String,
    /// Its team, counted from 0.
    pub team: Option<u8>,
    /// Whether it plays or watches.
    pub role: Role,
    /// Whether it is one of the server's own bots.
    pub is_bot: bool,
}

/// Id, role, team and name.
pub(super) type PlayerFields = (PlayerId, u8, Option<u8>, String);

impl Player {
    pub(super) fn fields(&self) -> PlayerFields {
        (self.id, self.role.code(), self.team, self.name.clone())
    }

    pub(super) fn from_fields((id, role, team, name): PlayerFields) -> Player {
        Player { id, name: super::text::name(&name), team, role: Role::from_code(role), is_bot: false }
    }
}
