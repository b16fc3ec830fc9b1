//! The records that a rollback room writes to its recording, and that `review.rs` and `playback.rs` read back. Their
//! encodings are a stored format, and must not change.
//!
//! Each segment (about a second) of a recording has a [`Key`] before any [`Step`], and then every confirmed frame in
//! order. So a segment can be replayed without the segments before it. A frame is confirmed once its inputs are final.
//! In a relay room only the clients simulate the game, so the server has no state and no hashes, and the replay starts
//! from the seed. A seat is one player's slot in a match.

use serde::{Deserialize, Serialize};

use super::Frame;
use super::wire::{Bytes, Desync, StatePiece};
use crate::mode::{Outbox, Segment};
use crate::protocol::Malformed;
use crate::time::Tick;

/// The most frames in a valid segment, which covers one second. A room confirms fewer even while it catches up after a
/// stall.
const MAX_FRAMES_PER_SEGMENT: usize = 8192;

/// The tag of a [`Key`] record.
pub(crate) const KEY: u8 = 16;
/// The tag of a [`Step`] record.
pub(crate) const STEP: u8 = 17;
/// The tag of a [`Desync`] record, which says that a client reported a wrong checksum. The frame that the record names
/// may be in an earlier segment.
pub(crate) const DESYNC: u8 = 18;
/// The tag of a [`StatePiece`] record, which holds one player's state in the first frame of a relayed match that
/// desynced.
pub(crate) const DESYNC_STATE: u8 = 19;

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
    /// Each seat's input and whether it was late or was replaced, encoded as [`Row::take`](super::wire::Row::take)
    /// reads it.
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

/// One decoded record of a rollback recording.
pub(super) enum Record<'a> {
    /// A key frame, from which a replay can start.
    Key(Key<'a>),
    /// Every seat's input for one frame.
    Step(Step<'a>),
    /// A report that a client's checksum of a frame differed from the server's or another player's.
    Desync(Desync),
    /// One player's state in a frame that desynced.
    DesyncState(StatePiece<'a>),
}

/// Calls `visit` with each rollback record in `segment` and the record's tick, and stops at the first error. Records
/// with other tags are skipped.
pub(super) fn for_each_record<'a>(
    segment: &'a Segment,
    mut visit: impl FnMut(Tick, Record<'a>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let mut frame_count = 0;
    for (tick, message) in segment.ticks().flat_map(|(tick, records)| records.map(move |record| (tick, record))) {
        let message = message?;
        frame_count += usize::from(matches!(message.tag, KEY | STEP));
        match message.tag {
            _ if frame_count > MAX_FRAMES_PER_SEGMENT => return Err(Malformed),
            KEY => visit(tick, Record::Key(message.decode()?))?,
            STEP => visit(tick, Record::Step(message.decode()?))?,
            DESYNC => visit(tick, Record::Desync(message.decode()?))?,
            DESYNC_STATE => visit(tick, Record::DesyncState(message.decode()?))?,
            _ => {}
        }
    }
    Ok(())
}
