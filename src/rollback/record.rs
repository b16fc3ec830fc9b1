//! The records that a rollback room writes to its recording, and that `review.rs` reads back. Their encodings are a
//! stored format, and must not change.
//!
//! Each segment of a recording has a [`Key`] before any [`Step`], and then every confirmed frame in order. So a segment
//! can be replayed without the segments before it. A relay room has no state and no hashes, so its replay starts from
//! the seed. A seat is one player's slot in a match.

use serde::{Deserialize, Serialize};

use super::Frame;
use super::wire::{Bytes, Desync};
use crate::mode::Outbox;
use crate::time::Tick;

/// The tag of a [`Key`] record.
pub(crate) const KEY: u8 = 16;
/// The tag of a [`Step`] record.
pub(crate) const STEP: u8 = 17;
/// The tag of a [`Desync`] record. The frame that the record names may be in an earlier segment.
pub(crate) const DESYNC: u8 = 18;

/// A key frame: the confirmed state that a segment starts from.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Key<'a> {
    /// The tick of frame 0.
    pub(crate) origin: Tick,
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
    /// Each seat's input and whether it was replaced, encoded as [`Row::take`](super::wire::Row::take) reads it.
    #[serde(borrow)]
    pub(crate) row: Bytes<'a>,
    /// The referee's state hash after this frame, little-endian, or `None` in a relay room.
    pub(crate) hash: Option<[u8; 8]>,
}

pub(super) fn write_key(out: &mut Outbox, key: &Key<'_>) {
    out.record(KEY, key);
}

pub(super) fn write_step(out: &mut Outbox, frame: Frame, row: &[u8], hash: Option<u64>) {
    out.record(STEP, &Step { frame, row: Bytes(row), hash: hash.map(u64::to_le_bytes) });
}

pub(super) fn write_desync(out: &mut Outbox, desync: &Desync) {
    out.record(DESYNC, desync);
}
