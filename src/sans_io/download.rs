//! The client's side of a level download. The dialer, which runs the client's handshake, collects the level's pieces
//! here, and reports its progress to the game as a [`Download`].

use crate::geometry::Level;
use crate::protocol::{LevelPiece, Malformed};

/// The progress of the download of a room's level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("progress", "loading screen"))]
pub struct Download {
    /// How many bytes have arrived.
    pub received: usize,
    /// How many bytes the whole download has.
    pub total: usize,
}

impl Download {
    /// Returns the share of the level that has arrived, from 0 to 1. It is `None` only if `total` is 0.
    pub fn share(&self) -> Option<f32> {
        (self.total > 0).then(|| (self.received as f32 / self.total as f32).min(1.0))
    }
}

/// The bytes of a compressed level that have arrived so far.
#[derive(Default)]
pub(super) struct LevelBuffer {
    packed: Vec<u8>,
}

impl LevelBuffer {
    /// Adds the next piece, and returns the progress. A piece at offset 0 starts the download again. A piece that is
    /// out of order, or that passes the level's size, is malformed.
    pub(super) fn add(&mut self, piece: LevelPiece<'_>) -> Result<Download, Malformed> {
        if piece.offset == 0 {
            self.packed.clear();
        }
        let progress = Download { received: self.packed.len() + piece.bytes.len(), total: piece.total_bytes as usize };
        let is_in_order = piece.offset as usize == self.packed.len();
        if !is_in_order || progress.received > progress.total || progress.total > Level::MAX_BYTES {
            return Err(Malformed);
        }
        self.packed.extend_from_slice(piece.bytes);
        Ok(progress)
    }

    /// Returns the bytes that have arrived, and leaves the buffer empty.
    pub(super) fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.packed)
    }
}
