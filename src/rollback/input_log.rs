//! The server's log of a match's confirmed inputs, with the checksum that each frame is expected to have.
//!
//! The room appends one row of inputs for each frame that it confirms, which makes those inputs final. A row holds
//! every player's input. Rows are stored end to end in their wire encoding, so a client's `FrameFeed` can send any run
//! of frames as one slice. The server usually simulates the game too, as its *referee*. In a *relay room*, only the
//! clients simulate the game.

use super::Frame;
use crate::protocol::PlayerId;

/// The checksum that every client must report for a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ExpectedChecksum {
    pub(super) checksum: u32,
    /// The player who first reported a checksum for the frame, or `None` if the referee computed the checksum.
    pub(super) reported_by: Option<PlayerId>,
}

/// The log's index entry for one frame.
#[derive(Debug)]
struct Entry {
    /// The byte offset of the frame's row in `InputLog::rows`.
    offset: u32,
    /// In a relay room, this is `None` until a player has reported a checksum for the frame.
    expected: Option<ExpectedChecksum>,
}

/// The confirmed inputs of consecutive frames, up to the newest confirmed frame.
#[derive(Debug, Default)]
pub(super) struct InputLog {
    /// The frame before the oldest frame in the log. It is frame 0 until the log is trimmed.
    base: Frame,
    /// The encoded rows, oldest first.
    rows: Vec<u8>,
    /// One entry for each frame after `base`.
    entries: Vec<Entry>,
}

impl InputLog {
    /// Returns the newest frame that the room has confirmed.
    pub(super) fn confirmed_frame(&self) -> Frame {
        self.base + self.entries.len() as u32
    }

    /// Returns the memory that the rows and their entries take.
    pub(super) fn size_bytes(&self) -> usize {
        self.rows.len() + size_of_val(&self.entries[..])
    }

    /// Appends the encoded `row` of the next frame, with the referee's `checksum` of that frame if there is a referee.
    pub(super) fn push(&mut self, row: &[u8], checksum: Option<u32>) {
        let expected = checksum.map(|checksum| ExpectedChecksum { checksum, reported_by: None });
        self.entries.push(Entry { offset: self.rows.len() as u32, expected });
        self.rows.extend_from_slice(row);
    }

    /// Drops all but the newest `kept_frames` frames, once the log holds twice that many. Trimming in batches avoids
    /// moving the whole log in every tick.
    pub(super) fn trim(&mut self, kept_frames: usize) {
        if self.entries.len() >= 2 * kept_frames {
            let dropped_frames = self.entries.len() - kept_frames;
            let dropped_bytes = self.entries[dropped_frames].offset;
            self.rows.drain(..dropped_bytes as usize);
            self.entries.drain(..dropped_frames);
            self.entries.iter_mut().for_each(|entry| entry.offset -= dropped_bytes);
            self.base = self.base + dropped_frames as u32;
        }
    }

    /// Returns as many whole rows as fit in `max_bytes`, starting after the frame `after` and going no further than the
    /// frame `last`, together with the frame of the final row. Returns `None` if there is no such row, if the first row
    /// does not fit, or if the first row has been trimmed.
    pub(super) fn rows(&self, after: Frame, last: Frame, max_bytes: usize) -> Option<(&[u8], Frame)> {
        let first_index = after.0.checked_sub(self.base.0)? as usize;
        let start = self.entries.get(first_index)?.offset as usize;
        let end_of =
            |count: usize| self.entries.get(first_index + count).map_or(self.rows.len(), |entry| entry.offset as usize);
        let max_count = last.min(self.confirmed_frame()).since(after) as usize;
        let count = (1..=max_count).rev().find(|&count| end_of(count) - start <= max_bytes)?;
        Some((&self.rows[start..end_of(count)], after + count as u32))
    }

    /// Returns the slot for the expected checksum of `frame`, or `None` if the log does not hold that frame. The slot
    /// itself is `None` while no checksum is known.
    pub(super) fn expected_checksum_mut(&mut self, frame: Frame) -> Option<&mut Option<ExpectedChecksum>> {
        let index = frame.since(self.base).checked_sub(1)?;
        Some(&mut self.entries.get_mut(index as usize)?.expected)
    }
}
