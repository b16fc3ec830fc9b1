//! The part of a game mode that runs on the server.
//!
//! A mode implements `Room` to hold the state of one group of players. The server handles connections, admission and
//! the stages of a match, and reports each change to the room through the trait's methods. The room's counterpart on a
//! player's machine is a `ClientHalf`. The room sends its messages through `out`, an `Outbox`.

use super::{Outbox, Summary};
use crate::protocol::{Chat, EndReason, Malformed, Message, Player, PlayerId};

/// The state of the match, which [`Room::tick`] returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The match continues, or no match is being played.
    Playing,
    /// The match has ended. The server reads the scores, calls [`Room::stop`] and publishes the result.
    Over(EndReason),
}

/// The authoritative game state for one group of players.
///
/// In each tick, the server first reports everything that has happened since the previous tick, and then calls
/// [`tick`](Room::tick). The server ticks a room before, during and between matches. If a method panics, the server
/// closes only that room.
#[doc(alias("match instance"))]
pub trait Room: Send {
    /// Adds a player or a spectator who has joined. A player's id is below the room's `max_players`.
    fn join(&mut self, player: &Player, out: &mut Outbox);

    /// Adds `guest`, a further player on the connection of the player `owner`, who has just joined. The server calls
    /// this method only if the blueprint allows [several local players](super::Blueprint::max_local_players).
    ///
    /// A guest has no connection of its own. Its messages come from `owner`, and it drops, returns and leaves with
    /// `owner`. Of those changes, the room is told only that the guest [leaves](Room::leave).
    fn join_guest(&mut self, guest: &Player, owner: PlayerId, out: &mut Outbox) {
        let _ = owner;
        self.join(guest, out);
    }

    /// Removes a player or a spectator who has left for good. The server may then give `id` to another client.
    fn leave(&mut self, id: PlayerId, out: &mut Outbox);

    /// Handles the loss of a player's connection. The player keeps the slot until reconnecting or leaving.
    fn disconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        let _ = (id, out);
    }

    /// Handles a player's return after [`disconnect`](Room::disconnect). Assume that the player's client remembers
    /// nothing.
    fn reconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        let _ = (id, out);
    }

    /// Begins a match.
    fn start(&mut self, out: &mut Outbox) {
        let _ = out;
    }

    /// Handles the end of a match, whether [`Phase::Over`], a moderator or a shutdown ended the match.
    fn stop(&mut self, out: &mut Outbox) {
        let _ = out;
    }

    /// Handles a `message` from the client `from`, which came by datagram or by the reliable stream. Ignore any tag
    /// (message type) that you do not know, and return an error if a known message cannot be decoded. The server counts
    /// each error, and closes a client that keeps causing errors.
    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed>;

    /// Advances the game to the tick [`Outbox::now`], and returns whether the match has ended. After the server has
    /// stalled, `now` can be many ticks later than in the previous call.
    fn tick(&mut self, out: &mut Outbox) -> Phase;

    /// Acts on the messages that have just been [received](Room::receive), without waiting for the next tick. The
    /// server calls this method only during a match, and only if the blueprint [receives between
    /// ticks](super::Blueprint::receives_between_ticks).
    ///
    /// Each [datagram](Outbox::datagram) that the room writes here is sent at once. Events wait for the next tick, and
    /// records belong to the previous tick. The room must do the same work in its tick too, since a harness and a busy
    /// server deliver messages only then.
    fn between_ticks(&mut self, out: &mut Outbox) {
        let _ = out;
    }

    /// Returns whether the room's ticks would do nothing, until a client joins, leaves or sends an event. The server
    /// asks only while the room waits for players. After a second of that, it runs just one tick in 24 and skips the
    /// rest, which saves nearly all of the room's cost. Datagrams wait for those ticks, and do not end the rest.
    fn is_idle(&self) -> bool {
        false
    }

    /// Returns the score of the player `id` in this match.
    fn score(&self, id: PlayerId) -> i32 {
        let _ = id;
        0
    }

    /// Returns whether the player `id` is playing in this match. A player who is only waiting for the next match is
    /// left out of this match's scores and result.
    fn takes_part(&self, id: PlayerId) -> bool {
        let _ = id;
        true
    }

    /// Returns the final score of the last player who took part under `id` and has left. Implement this method if the
    /// mode settles its scores only at the end of a match. If the method returns `None`, the result has the player's
    /// [`score`](Room::score) at the time of leaving.
    fn score_after_leaving(&self, id: PlayerId) -> Option<i32> {
        let _ = id;
        None
    }

    /// Returns named statistics for the player `id`'s entry in the match's result. If a player left and joined again,
    /// the server adds up the statistics of each stay.
    fn stats(&self, id: PlayerId) -> Vec<(&'static str, i32)> {
        let _ = id;
        Vec::new()
    }

    /// Adds team scores, a winner or the game's own fields to the result of the match that is ending. The server calls
    /// this method just before [`stop`](Room::stop).
    fn summarize(&self, summary: &mut Summary) {
        let _ = summary;
    }

    /// Returns whether the server should deliver `chat`, which has already passed the room's chat limits. Use this
    /// method to mute players or to filter text.
    fn allows_chat(&mut self, chat: &Chat) -> bool {
        let _ = chat;
        true
    }
}
