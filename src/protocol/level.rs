//! The messages that download a level to a client, and the messages that move a room's clients to its next map. A room
//! is one game session on the server, and its *mode* is the kind of game that it runs. A *level* is a map's geometry,
//! and a *packed* level is compressed for download. A *welcome* is the message that lets a client into a room or a new
//! map.
//!
//! The order of the fields in this file is the wire format.

use serde::{Deserialize, Serialize};

use super::{put_message, tag};
use crate::time::Tick;

/// The SHA-256 of a level's uncompressed bytes, which identifies the level.
pub(crate) type LevelHash = [u8; 32];

/// One piece of a packed level. The pieces of a level arrive in order, before the welcome that names the level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LevelPiece<'a> {
    /// Where `bytes` belong in the packed level. An offset of 0 starts a new download, and discards any earlier pieces.
    pub(crate) offset: u32,
    /// The length of the whole packed level.
    pub(crate) total_bytes: u32,
    pub(crate) bytes: &'a [u8],
}

impl<'a> LevelPiece<'a> {
    /// The most bytes of a level in one piece.
    pub(crate) const MAX_BYTES: usize = 32 * 1024;

    /// Returns the piece of `packed_level` that starts at `offset` and holds up to `max_bytes`. Panics if `offset` is
    /// past the end.
    pub(crate) fn cut(packed_level: &'a [u8], offset: usize, max_bytes: usize) -> LevelPiece<'a> {
        let end = packed_level.len().min(offset + max_bytes);
        LevelPiece { offset: offset as u32, total_bytes: packed_level.len() as u32, bytes: &packed_level[offset..end] }
    }

    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::LEVEL_PIECE, self);
    }
}

/// The room's announcement that it has changed its map. None of the mode's messages follow until the next welcome.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NextMap {
    /// The tick of the change.
    pub(crate) map_start: Tick,
    /// The new map's level, if the mode has levels.
    pub(crate) level_hash: Option<LevelHash>,
}

impl NextMap {
    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::NEXT_MAP, self);
    }
}

/// A client's answer to a [`NextMap`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReadyForMap {
    /// The `map_start` of the [`NextMap`] that this message answers.
    pub(crate) map_start: Tick,
    /// Whether the client must download the level.
    pub(crate) needs_level: bool,
    /// The client's timestamp in its last ping, which is the message that opens each of its datagrams. A datagram whose
    /// ping is no later than this belongs to the old map.
    pub(crate) last_ping: u64,
}

impl ReadyForMap {
    /// Appends the whole message to `buffer`.
    pub(crate) fn put(&self, buffer: &mut Vec<u8>) {
        put_message(buffer, tag::READY_FOR_MAP, self);
    }
}
