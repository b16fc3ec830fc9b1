//! The notices that every room sends its clients, whatever its mode: who has joined or left, when a match starts and
//! ends, and chat.
//!
//! The room writes a [`Notice`] on each client's reliable stream, and the client hands the notice to the game mode's
//! client-side code. In a *relayed* match, only the clients simulate the game, so the server relies on their reports of
//! the result. The order of the variants of [`Notice`] is the wire format.

use serde::{Deserialize, Serialize};

use super::{Chat, ChatRefusal, CloseCode, Player, PlayerId, put_message, tag, text};

/// The reason that a match ended. It is a number, so that a client can be told a reason that it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EndReason(pub u8);

impl EndReason {
    /// The match was played to its score, time or round limit.
    pub const LIMIT: EndReason = EndReason(0);
    /// Too few players came in time.
    pub const CANCELLED: EndReason = EndReason(1);
    /// A moderator ended the match.
    pub const ADMIN: EndReason = EndReason(2);
    /// The server shut down.
    pub const SHUTDOWN: EndReason = EndReason(3);
    /// The room's mode panicked.
    pub const FAILED: EndReason = EndReason(4);
    /// Too few players stayed, and nobody won by forfeit.
    pub const ABANDONED: EndReason = EndReason(5);
    /// A player of a relayed match reported a result, and the others did not all report the same.
    pub const DISPUTED: EndReason = EndReason(6);
    /// The winner's opponents left. If a mode ends a match with this reason, the winner is the only side that still has
    /// players, or else the side that the mode declares the winner. The server changes the reason to
    /// [`ABANDONED`](Self::ABANDONED) if that winner is not connected, or if the server is shutting down.
    pub const FORFEIT: EndReason = EndReason(7);
    /// A relayed match ran out of time, and no player had reported a result.
    pub const UNREPORTED: EndReason = EndReason(8);

    /// Returns the reason's name in a match's result, or "unknown" for a reason that this build lacks.
    pub fn name(self) -> &'static str {
        ["limit", "cancelled", "admin", "shutdown", "failed", "abandoned", "disputed", "forfeit", "unreported"]
            .get(usize::from(self.0))
            .unwrap_or(&"unknown")
    }
}

/// The winner of a match. `P` identifies a player: by id for clients, and by account in a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Winner<P = PlayerId> {
    /// The team with this number.
    Team(u8),
    /// One player.
    Player(P),
}

/// The wire form of a [`Winner`]. The JSON form in a result has no tag, which postcard could not decode.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Winner")]
enum TaggedWinner {
    Team(u8),
    Player(PlayerId),
}

/// A change in the room's members or its match, or a line of chat. Notices arrive once, in order with the mode's own
/// reliable messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Notice {
    /// A player is in the room. A client that joins or rejoins gets this notice for each player, itself included.
    Joined(Player),
    /// A player has gone for good, for this reason.
    Left(PlayerId, CloseCode),
    /// A player lost its connection, and keeps its slot for a grace period, in which the player can rejoin.
    Dropped(PlayerId),
    /// A player who dropped is back.
    Returned(PlayerId),
    /// The match with this id is being played.
    MatchStarted(#[serde(deserialize_with = "text::deserialize_name")] String),
    /// The match is over, for this reason and with these scores.
    MatchEnded(EndReason, Vec<(PlayerId, i32)>),
    /// The match that is about to end has this winner. No such notice is sent for a draw, or if the winner has left.
    Won(#[serde(with = "TaggedWinner")] Winner),
    /// A player has moved to another team.
    TeamChanged(Player),
    /// A member has said a line of chat.
    Chat(Chat),
    /// The room did not pass on this client's last line of chat.
    ChatRefused(ChatRefusal),
}

impl Notice {
    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::NOTICE, self);
    }
}
