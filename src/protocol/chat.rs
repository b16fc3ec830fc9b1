//! Text chat between the members of a room, who are the players and spectators of one game session.
//!
//! A client sends a [`Say`]. The room passes the line on as a [`Chat`] notice (a message on the reliable stream), or
//! answers the speaker with a [`ChatRefusal`] notice. The order of fields and variants in this file is the wire format.

use serde::{Deserialize, Deserializer, Serialize};

use super::{PlayerId, put_message, tag, text};

/// The members who receive a line of chat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Audience {
    /// Every player and spectator.
    Everyone,
    /// The speaker's team. A player with no team is heard by nobody else.
    Team,
    /// The spectators. A spectator's lines always have this audience, so that a spectator cannot help a player.
    Spectators,
}

/// A line of chat that the room has passed on. The speaker receives the line too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Chat {
    /// The speaker's id.
    pub from: PlayerId,
    /// The speaker's name. It travels with the line because clients are not told the names of spectators.
    #[serde(deserialize_with = "text::deserialize_name")]
    pub name: String,
    /// The members who received the line.
    pub audience: Audience,
    /// The line, of at most [`MAX_BYTES`](Self::MAX_BYTES) and with no control characters.
    #[serde(deserialize_with = "deserialize_line")]
    pub text: String,
}

impl Chat {
    /// The length of the longest line, in bytes of UTF-8.
    pub const MAX_BYTES: usize = 256;
}

/// Decodes a line of chat, and makes the line safe to show.
fn deserialize_line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(text::clean(&String::deserialize(deserializer)?, Chat::MAX_BYTES))
}

/// The reason that a line of chat was not passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ChatRefusal {
    /// The room's config does not turn `chat` on.
    #[error("this room has no chat")]
    Off,
    /// The speaker is over the room's `chat_per_minute`.
    #[error("too many lines; wait a moment")]
    TooFast,
    /// The line is longer than [`Chat::MAX_BYTES`].
    #[error("a line can hold {} bytes", Chat::MAX_BYTES)]
    TooLong,
    /// The game's own rules refused the line.
    #[error("the game does not allow that line")]
    NotAllowed,
    /// The client is not in a room. The client's own code returns this reason, and a server never sends it.
    #[error("there is no connection")]
    NotConnected,
}

/// A client's request to say a line of chat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Say<'a> {
    pub(crate) audience: Audience,
    /// The line as the client wrote it. The room checks its length and cleans it.
    pub(crate) text: &'a str,
}

impl Say<'_> {
    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::SAY, self);
    }
}
