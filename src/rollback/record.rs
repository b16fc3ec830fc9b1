//! The records that a rollback room writes to its recording, and that `review.rs` reads back. Their encodings are a
//! stored format, and must not change.
//!
//! Each segment (about a second) of a recording has a [`Key`] before any [`Step`], and then every confirmed frame in
//! order. So a segment can be replayed without the segments before it. A frame is confirmed once its inputs are final.
//! In a relay room only the clients simulate the game, so the server has no state and no hashes, and the replay starts
//! from the seed. A seat is one player's slot in a match.

use serde::{Deserialize, Serialize};

use super::Frame;
use super::wire::{Bytes, Desync};
use crate::mode::Outbox;
use crate::time::Tick;

/// The tag of a [`Key`] record.
pub(crate) const KEY: u8 = 16;
/// The tag of a [`Step`] record.
pub(crate) const STEP: u8 = 17;
/// The tag of a [`Desync`] record, which says that a client reported a wrong checksum. The frame that the record names
/// may be in an earlier segment.
pub(crate) const DESYNC: u8 = 18;

/// A key frame: the confirmed state that a segment starts from.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Key<'a> {
    /// The room's tick at the match's frame 0.
    pub(crate) origin: Tick,
    /// The match's random seed.
    pub(crate) seed: u64,
    pub(crate) players: u8,
    pub(crate) frame: Frame,
    /// The state of `frame` in postcard's encoding, or `None` in a relay room.
    #[serde(borrow)]
    pub(crate) state: Option<Bytes<'a>>,
}

/// One confirmed frame.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step<'a> {
    pub(crate) frame: Frame,
    /// Each seat's input and whether the server replaced it for being late, encoded as
    /// [`Row::take`](super::wire::Row::take) reads it.
    #[serde(borrow)]
    pub(crate) row: Bytes<'a>,
    /// The server's state hash after this frame, little-endian, or `None` in a relay room.
    pub(crate) hash: Option<[u8; 8]>,
}

/// Adds `key` to the recording. `out` collects everything that the room sends or records.
pub(super) fn write_key(out: &mut Outbox, key: &Key<'_>) {
    out.record(KEY, key);
}

/// Adds a `Step` with these fields to the recording.
pub(super) fn write_step(out: &mut Outbox, frame: Frame, row: &[u8], hash: Option<u64>) {
    out.record(STEP, &Step { frame, row: Bytes(row), hash: hash.map(u64::to_le_bytes) });
}

/// Adds `desync` to the recording.
pub(super) fn write_desync(out: &mut Outbox, desync: &Desync) {
    out.record(DESYNC, desync);
}
