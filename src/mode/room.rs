//! The server half of a mode.

use super::{Outbox, Summary};
use crate::protocol::{Chat, EndReason, Malformed, Message, Player, PlayerId};

/// What a room says of its match after a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// It goes on, or none is being played.
    Playing,
    /// It has ended. The server takes the scores, calls [`Room::stop`] and publishes the result.
    Over(EndReason),
}

/// One group of players and their world.
///
/// In each tick the server first reports what has happened since the last, and then calls [`tick`](Room::tick). A room
/// is ticked before, during and between matches. If a call panics, that room alone is closed.
#[doc(alias("match instance"))]
pub trait Room: Send {
    /// A player or a spectator has come. A player's id is below the blueprint's `max_players`.
    fn join(&mut self, player: &Player, out: &mut Outbox);

    /// A player or a spectator has gone for good, and its id may be given to another.
    fn leave(&mut self, id: PlayerId, out: &mut Outbox);

    /// A player lost its connection. It keeps its slot until it reconnects or leaves.
    fn disconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        let _ = (id, out);
    }

    /// A player is back after [`disconnect`](Room::disconnect). Assume that it remembers nothing.
    fn reconnect(&mut self, id: PlayerId, out: &mut Outbox) {
        let _ = (id, out);
    }

    /// A match begins.
    fn start(&mut self, out: &mut Outbox) {
        let _ = out;
    }

    /// The match has ended, whether by [`Phase::Over`], a moderator or a shutdown.
    fn stop(&mut self, out: &mut Outbox) {
        let _ = out;
    }

    /// A message from a client, by datagram or stream. Skip tags that you do not know. An error is counted, and a
    /// client that keeps causing them is closed.
    fn receive(&mut self, from: PlayerId, message: Message<'_>, out: &mut Outbox) -> Result<(), Malformed>;

    /// Advances the world to [`Outbox::now`]. After the server has stalled, that can be many ticks on.
    fn tick(&mut self, out: &mut Outbox) -> Phase;

    /// A player's score in this match.
    fn score(&self, id: PlayerId) -> i32 {
        let _ = id;
        0
    }

    /// Whether a player is playing this match. One who only waits for the next is left out of its scores and result.
    fn takes_part(&self, id: PlayerId) -> bool {
        let _ = id;
        true
    }

    /// The final score of the last player who took part under `id` and has left, for a mode that settles scores only
    /// at the end. With `None`, the result has its [`score`](Room::score) as it left.
    fn score_after_leaving(&self, id: PlayerId) -> Option<i32> {
        let _ = id;
        None
    }

    /// Figures such as kills, for a player's line in the result. Those of its several stays are added up.
    fn stats(&self, id: PlayerId) -> Vec<(&'static str, i32)> {
        let _ = id;
        Vec::new()
    }

    /// Adds to the result of the match that is ending, just before [`stop`](Room::stop).
    fn summarize(&self, summary: &mut Summary) {
        let _ = summary;
    }

    /// Whether a line that is within the room's limits is passed on. Use it to mute or to filter.
    fn allows_chat(&mut self, chat: &Chat) -> bool {
        let _ = chat;
        true
    }
}
