//! The part of the wire protocol that every game mode shares: framing, the handshake, level downloads, clock sync,
//! notices of changes in a room, chat and close codes.
//!
//! The server, the client and each mode encode and decode their messages through this module. `docs/protocol.md`
//! specifies the bytes.

mod chat;
mod clock_sync;
mod close;
mod framing;
mod handshake;
mod ids;
mod level;
mod notice;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod text;

pub(crate) use chat::Say;
pub use chat::{Audience, Chat, ChatRefusal};
pub(crate) use clock_sync::{Ping, PingEcho, Pong, RESTING_TICKS};
pub use close::{CloseCode, Goodbye};
pub use framing::{FIRST_MODE_TAG, Malformed, Message, Messages, RawBody, Reader, put_message};
pub(crate) use framing::{Reassembler, put, put_bytes_with, put_event, put_message_with};
pub use handshake::Welcome;
pub(crate) use handshake::{Hello, RejoinKey, WelcomeMessage};
pub use ids::{Player, PlayerId, Role};
pub(crate) use level::{LevelHash, LevelPiece, NextMap, ReadyForMap};
pub use notice::{EndReason, Notice, Winner};

/// The only protocol version that this build speaks.
pub(crate) const VERSION: u16 = 2;

/// The application protocol that a client offers in its TLS handshake.
pub const ALPN: &[u8] = b"tickback";

/// The largest datagram that either side sends. With QUIC's headers, it fits QUIC's smallest packet of 1,200 bytes.
pub(crate) const MAX_DATAGRAM_BYTES: usize = 1150;

/// How many bytes of a datagram a mode may fill. The rest is kept for the [`Ping`] or [`Pong`] that opens the datagram.
pub(crate) const MODE_DATAGRAM_BYTES: usize = MAX_DATAGRAM_BYTES - 30;

/// The largest message body that a client accepts on the reliable stream.
pub(crate) const MAX_STREAM_MESSAGE_BYTES: usize = 256 * 1024;

/// The most players in one room.
pub(crate) const MAX_PLAYERS: usize = 128;

/// The most players that can share one connection, such as friends at one screen.
pub(crate) const MAX_LOCAL_PLAYERS: u8 = 8;

/// The tags of tickback's own messages. Any other tag below [`FIRST_MODE_TAG`] is malformed.
///
/// `HELLO` and `GOODBYE` are the same in every version, so that any client can be told that its version is wrong.
pub(crate) mod tag {
    pub(crate) const HELLO: u8 = 0;
    pub(crate) const WELCOME: u8 = 1;
    pub(crate) const LEVEL_PIECE: u8 = 2;
    pub(crate) const PING: u8 = 3;
    pub(crate) const PONG: u8 = 4;
    pub(crate) const NOTICE: u8 = 5;
    pub(crate) const SAY: u8 = 6;
    pub(crate) const NEXT_MAP: u8 = 7;
    pub(crate) const READY_FOR_MAP: u8 = 8;
    /// Opens a datagram that the room sends between two ticks, in place of a pong. Its body is the earlier tick.
    pub(crate) const BETWEEN_TICKS: u8 = 9;
    pub(crate) const GOODBYE: u8 = 10;
}
