//! The messages that carry a level, and those that change a room's.

use serde::{Deserialize, Serialize};

use super::{put_message, tag};
use crate::geometry::Level;
use crate::time::Tick;

/// The room has left its map. Nothing of its mode follows until the next welcome.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NextMap {
    /// The tick of the change.
    pub(crate) since: Tick,
    pub(crate) level_hash: Option<[u8; 32]>,
}

/// A client's answer to a [`NextMap`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReadyForMap {
    pub(crate) since: Tick,
    pub(crate) needs_level: bool,
    /// The `sent` of its last ping. A datagram that opens with no later one is of the old map.
    pub(crate) last_ping: u64,
}

/// How a client takes a level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum LevelForm {
    #[default]
    Plain,
    Packed,
}

impl LevelForm {
    pub(crate) const PIECE_BYTES: usize = 32 * 1024;

    pub(crate) fn of(self, level: &Level) -> &[u8] {
        match self {
            LevelForm::Plain => level.bytes(),
            LevelForm::Packed => level.packed(),
        }
    }

    /// The messages for a level's `bytes` in this form, one at a time, each with how many of the bytes it holds.
    pub(crate) fn pieces(self, bytes: &[u8]) -> impl Iterator<Item = (Vec<u8>, usize)> {
        bytes.chunks(LevelForm::PIECE_BYTES).map(move |piece| {
            let mut message = Vec::new();
            self.put_piece(piece, bytes.len(), &mut message);
            (message, piece.len())
        })
    }

    /// Appends the message for a `piece` of `total` bytes.
    pub(crate) fn put_piece(self, piece: &[u8], total: usize, buffer: &mut Vec<u8>) {
        match self {
            LevelForm::Plain => put_message(buffer, tag::LEVEL, piece),
            LevelForm::Packed => put_message(buffer, tag::PACKED_LEVEL, &(total, piece)),
        }
    }
}
