//! What every mode's wire has in common: ids, framing, the handshake and close codes.
//!
//! `docs/protocol.md` specifies the bytes.

mod chat;
mod close;
mod framing;
mod handshake;
mod ids;
mod level;
mod notice;
mod sync;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod text;

pub(crate) use chat::Said;
pub use chat::{Audience, Chat, ChatRefusal};
pub use close::{CloseCode, Goodbye};
pub use framing::{FIRST_MODE_TAG, Malformed, Message, Messages, RawBody, Reader, put_message};
pub(crate) use framing::{Reassembler, put, put_bytes_with, put_event, put_message_with};
pub use handshake::Welcome;
pub(crate) use handshake::{Hello, RejoinKey, Takes, WelcomeMessage};
pub use ids::{Player, PlayerId, Role};
pub(crate) use level::{LevelForm, NextMap, ReadyForMap};
pub use notice::{EndReason, Notice, Winner};
pub(crate) use sync::{Ping, Pong};

/// The one protocol version that this build speaks.
pub(crate) const VERSION: u16 = 1;

/// The application protocol that a client offers in its TLS handshake.
pub const ALPN: &[u8] = b"tickback";

/// The largest datagram that either side sends. With QUIC's headers it fits the smallest packet of 1,200 bytes.
pub(crate) const MAX_DATAGRAM_BYTES: usize = 1150;

/// What a mode may fill of a datagram, after the clock message.
pub(crate) const MODE_DATAGRAM_BYTES: usize = MAX_DATAGRAM_BYTES - 30;

/// The largest message that a client accepts on the stream.
pub(crate) const MAX_STREAM_MESSAGE_BYTES: usize = 256 * 1024;

/// The most players in one room.
pub(crate) const MAX_PLAYERS: usize = 128;

/// The tags below [`FIRST_MODE_TAG`].
pub(crate) mod tag {
    pub(crate) const HELLO: u8 = 0;
    pub(crate) const WELCOME: u8 = 1;
    pub(crate) const LEVEL: u8 = 2;
    pub(crate) const PING: u8 = 3;
    pub(crate) const PONG: u8 = 4;
    pub(crate) const JOINED: u8 = 5;
    pub(crate) const LEFT: u8 = 6;
    pub(crate) const CONNECTED: u8 = 7;
    pub(crate) const MATCH_STARTED: u8 = 8;
    pub(crate) const MATCH_ENDED: u8 = 9;
    pub(crate) const GOODBYE: u8 = 10;
    pub(crate) const PACKED_LEVEL: u8 = 11;
    pub(crate) const NEXT_MAP: u8 = 12;
    pub(crate) const CHAT: u8 = 13;
    pub(crate) const WON: u8 = 14;
}
