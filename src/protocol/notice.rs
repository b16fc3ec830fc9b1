//! What every room tells its clients, whatever its mode.

use serde::Serialize;

use super::{Chat, ChatRefusal, CloseCode, Malformed, Message, Player, PlayerId, put_message, tag, text};

/// Why a match ended. It is a number, so that a client can be told a reason newer than itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EndReason(pub u8);

impl EndReason {
    /// It was played to its score, time or round limit.
    pub const LIMIT: EndReason = EndReason(0);
    /// Too few players came in time.
    pub const CANCELLED: EndReason = EndReason(1);
    /// A moderator ended it.
    pub const ADMIN: EndReason = EndReason(2);
    /// The server shut down.
    pub const SHUTDOWN: EndReason = EndReason(3);
    /// The room's mode panicked.
    pub const FAILED: EndReason = EndReason(4);
    /// Too few players stayed, and nobody won by forfeit.
    pub const ABANDONED: EndReason = EndReason(5);
    /// A player of a relayed match reported a result, and the others did not all report the same.
    pub const DISPUTED: EndReason = EndReason(6);
    /// The winner's opponents left. If a mode ends a match with this, the winner is the one side that still has
    /// players, or else the one that its summary names. Unless that winner is connected, the server makes it
    /// [`ABANDONED`](Self::ABANDONED), as it also does during a shutdown.
    pub const FORFEIT: EndReason = EndReason(7);
    /// A relayed match ran out of time, and no player had reported a result.
    pub const UNREPORTED: EndReason = EndReason(8);

    /// The reason as a match's result gives it.
    pub fn name(self) -> &'static str {
        ["limit", "cancelled", "admin", "shutdown", "failed", "abandoned", "disputed", "forfeit", "unreported"]
            .get(usize::from(self.0))
            .unwrap_or(&"unknown")
    }
}

/// Who has won a match. A result names a player by its account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Winner<P = PlayerId> {
    /// The team with this number.
    Team(u8),
    /// One player.
    Player(P),
}

/// A change in the room's members or its match, or a line of chat. Notices arrive once, in order with the mode's own
/// events.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// A player is in the room. A client that joins or rejoins gets one for each player, itself included.
    Joined(Player),
    /// A player has gone for good, for this reason.
    Left(PlayerId, CloseCode),
    /// A player lost its connection, and keeps its slot for the grace period.
    Dropped(PlayerId),
    /// A player who dropped is back.
    Returned(PlayerId),
    /// The match with this id is being played.
    MatchStarted(String),
    /// The match is over, with these scores.
    MatchEnded(EndReason, Vec<(PlayerId, i32)>),
    /// The match that is about to end has this winner. A draw has no such notice, and nor has a winner who has left.
    Won(Winner),
    /// A player is now on another team.
    TeamChanged(Player),
    /// Someone has spoken.
    Chat(Chat),
    /// What this client last said has not been passed on.
    ChatRefused(ChatRefusal),
}

impl Notice {
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        match self {
            // A change of team is the same message again, so that every client's roster follows it.
            Notice::Joined(player) | Notice::TeamChanged(player) => match player.is_bot {
                true => put_message(buffer, tag::JOINED, &(player.fields(), true)),
                false => put_message(buffer, tag::JOINED, &player.fields()),
            },
            Notice::Left(id, code) => put_message(buffer, tag::LEFT, &(id, code.0)),
            Notice::Dropped(id) => put_message(buffer, tag::CONNECTED, &(id, false)),
            Notice::Returned(id) => put_message(buffer, tag::CONNECTED, &(id, true)),
            Notice::MatchStarted(id) => put_message(buffer, tag::MATCH_STARTED, id),
            Notice::MatchEnded(reason, scores) => put_message(buffer, tag::MATCH_ENDED, &(reason.0, scores)),
            Notice::Won(Winner::Team(team)) => put_message(buffer, tag::WON, &(false, team)),
            Notice::Won(Winner::Player(id)) => put_message(buffer, tag::WON, &(true, id)),
            Notice::Chat(chat) => chat.put(buffer),
            Notice::ChatRefused(refusal) => refusal.put(buffer),
        }
    }

    /// `None` if the message is not a notice.
    pub(crate) fn decode(message: Message<'_>) -> Result<Option<Notice>, Malformed> {
        let mut body = message.reader();
        Ok(Some(match message.tag {
            tag::JOINED => {
                let player = Player::from_fields(body.take()?);
                Notice::Joined(Player { is_bot: body.take().unwrap_or(false), ..player })
            }
            tag::LEFT => Notice::Left(body.take()?, CloseCode(body.take()?)),
            tag::CONNECTED => match body.take()? {
                (id, true) => Notice::Returned(id),
                (id, false) => Notice::Dropped(id),
            },
            tag::MATCH_STARTED => Notice::MatchStarted(text::name(body.take()?)),
            tag::MATCH_ENDED => Notice::MatchEnded(EndReason(body.take()?), body.take()?),
            tag::WON if body.take()? => Notice::Won(Winner::Player(body.take()?)),
            tag::WON => Notice::Won(Winner::Team(body.take()?)),
            tag::CHAT => Chat::take(body)?,
            _ => return Ok(None),
        }))
    }
}
