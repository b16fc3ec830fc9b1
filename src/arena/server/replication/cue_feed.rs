//! Delivers cues, the visual effects of shots, to one client. `Downlink` queues each tick's cues here as a batch, and
//! asks for the batches that are due when it builds the client's datagram.
//!
//! Cues travel in the same datagrams as snapshots, since a reliable stream would hold them up behind any loss. Each
//! batch is sent with as many consecutive snapshots as the client asks for, and is sent again if the client misses all
//! of those.

use std::collections::VecDeque;
use std::ops::Range;

use glam::Vec3;

use crate::arena::hitreg::cues::Cue;
use crate::arena::wire::MAX_BASELINE_AGE;
use crate::arena::wire::SnapshotReceipt;
use crate::protocol::{PlayerId, put};
use crate::time::Tick;

/// The most consecutive snapshots that a client can ask to carry each batch.
const MAX_COPIES: u8 = 6;
/// The bounds on the size limit of one batch. Within them, the limit is the space that the client's last datagram had
/// for cues.
const BATCH_BYTES: Range<usize> = 64..400;
/// The most bytes that a batch's header takes. The header holds the batch's age and length.
const HEADER_BYTES: usize = 3;
/// The space, with the header, that a datagram must offer for a batch of the lowest size limit to fit.
pub(super) const SMALLEST_BATCH_BYTES: usize = HEADER_BYTES + BATCH_BYTES.start;

/// A list of cues that is encoded once and can then be shared by every client.
#[derive(Debug, Default)]
pub(crate) struct EncodedCues {
    bytes: Vec<u8>,
    /// Each cue, with the range of `bytes` that holds its encoding.
    entries: Vec<(Cue, Range<usize>)>,
}

/// One tick's encoded cues for one client, which are kept until the client has them or they are too old.
#[derive(Debug)]
struct Batch {
    tick: Tick,
    bytes: Vec<u8>,
    /// The number of cues in `bytes`.
    count: u64,
    last_sent: Tick,
    /// Bit n is set if the snapshot n ticks before `last_sent` carried the batch.
    carried: u64,
    /// How many more snapshots will carry the batch before the feed waits for an acknowledgement.
    copies: u8,
}

/// The cues that one client has yet to acknowledge.
#[derive(Debug, Default)]
pub(crate) struct CueFeed {
    /// How many snapshots the client wants each batch in. With 0, the client wants no cues.
    copies: u8,
    /// Whether the client has been told of the projectiles that were in flight when it first asked for cues.
    has_flights: bool,
    /// The unacknowledged batches, oldest first.
    waiting: VecDeque<Batch>,
    /// The space that the last datagram had for a batch, if that is known.
    batch_space_bytes: Option<usize>,
    /// The buffers of finished batches, which are reused so that a steady tick allocates nothing.
    spare: Vec<Vec<u8>>,
    /// A reused buffer for the indices of the cues that go in a new batch.
    chosen: Vec<usize>,
}

impl EncodedCues {
    /// Replaces the list with `cues`, and encodes them.
    pub(crate) fn set(&mut self, cues: impl Iterator<Item = Cue>) {
        self.bytes.clear();
        self.entries.clear();
        for cue in cues {
            let start = self.bytes.len();
            put(&mut self.bytes, &cue);
            self.entries.push((cue, start..self.bytes.len()));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Cue> {
        self.entries.iter().map(|&(cue, _)| cue)
    }
}

impl CueFeed {
    /// Returns whether the client has asked for cues.
    pub(crate) fn is_wanted(&self) -> bool {
        self.copies > 0
    }

    /// Returns whether the client has only just asked for cues, and so must be told of the projectiles already in
    /// flight. Later calls return false for as long as the client keeps asking.
    pub(crate) fn take_needs_flights(&mut self) -> bool {
        let had_flights = self.has_flights;
        self.has_flights = self.is_wanted();
        self.has_flights && !had_flights
    }

    /// Handles the client's acknowledgements. Drops each batch that has arrived, and schedules a batch again if all its
    /// copies were lost. The `receipt` also says how many copies of each batch the client wants.
    pub(crate) fn take_receipt(&mut self, receipt: SnapshotReceipt) {
        let Some(acknowledged) = receipt.newest else { return };
        self.copies = receipt.cue_copies.min(MAX_COPIES);
        let copies = self.copies;
        self.waiting.retain_mut(|batch| {
            // The shift aligns `carried` with the receipt, whose bit n stands for the snapshot n ticks before
            // `acknowledged`.
            let since = acknowledged.since(batch.last_sent);
            let ticks = since.unsigned_abs().min(64) as u32;
            let carried =
                if since < 0 { batch.carried.unbounded_shr(ticks) } else { batch.carried.unbounded_shl(ticks) };
            let is_done = carried & receipt.received_bits() != 0 || copies == 0;
            if is_done {
                self.spare.push(std::mem::take(&mut batch.bytes));
            } else if batch.copies == 0 && since >= 0 {
                batch.copies = copies;
            }
            !is_done
        });
    }

    /// Queues this tick's cues as a batch for the client `id`, without the hitscan rays that the client has predicted
    /// itself. Returns how many cues were dropped, because they were too old or did not fit.
    ///
    /// If the batch is too large, rays are dropped before other cues, and those farthest from the position `viewer`
    /// first. The viewer is the client's own player.
    pub(crate) fn enqueue(&mut self, cues: &EncodedCues, id: PlayerId, viewer: Vec3, now: Tick) -> u64 {
        let mut dropped = 0;
        while let Some(batch) = self.waiting.pop_front_if(|batch| now.since(batch.tick) > MAX_BASELINE_AGE) {
            dropped += batch.count;
        }
        self.chosen.clear();
        self.chosen.extend((0..cues.entries.len()).filter(|&index| cues.entries[index].0.is_needed_by(id)));
        let wanted = self.chosen.len();
        let limit = self.batch_space_bytes.unwrap_or(usize::MAX).clamp(BATCH_BYTES.start, BATCH_BYTES.end);
        if cues.bytes.len() > limit {
            self.chosen.sort_unstable_by_key(|&index| {
                let cue = &cues.entries[index].0;
                let metres = cue.position().map_or(0.0, |position| position.distance(viewer));
                (matches!(cue, Cue::Ray { .. } | Cue::Tracer { .. }), metres.to_bits(), index)
            });
            let mut bytes = 0;
            self.chosen.retain(|&index| {
                bytes += cues.entries[index].1.len();
                bytes <= limit
            });
            self.chosen.sort_unstable();
        }
        if !self.chosen.is_empty() {
            let count = self.chosen.len() as u64;
            let mut bytes = self.spare.pop().unwrap_or_default();
            bytes.clear();
            for &index in &self.chosen {
                bytes.extend_from_slice(&cues.bytes[cues.entries[index].1.clone()]);
            }
            self.waiting.push_back(Batch { tick: now, bytes, count, last_sent: now, carried: 0, copies: self.copies });
        }
        dropped + (wanted - self.chosen.len()) as u64
    }

    /// Returns how many bytes the batches that are due take, or `None` if none is due.
    pub(crate) fn due_bytes(&self) -> Option<usize> {
        self.waiting
            .iter()
            .filter(|batch| batch.copies > 0)
            .map(|batch| HEADER_BYTES + batch.bytes.len())
            .reduce(|a, b| a + b)
    }

    /// Notes how many bytes a datagram can spare for cues, which limits the size of later batches.
    pub(crate) fn expect_space(&mut self, bytes: usize) {
        self.batch_space_bytes = Some(bytes.saturating_sub(HEADER_BYTES));
    }

    /// Fills `buffer` with the batches that are due and fit in `max_bytes`. Batches that have never been sent come
    /// before repeats, and within each group the newest comes first.
    pub(crate) fn write(&mut self, now: Tick, max_bytes: usize, buffer: &mut Vec<u8>) {
        buffer.clear();
        for is_repeat in [false, true] {
            let is_due = |batch: &&mut Batch| {
                batch.copies > 0 && (batch.carried != 0) == is_repeat && !(is_repeat && batch.last_sent == now)
            };
            for batch in self.waiting.iter_mut().rev().filter(is_due) {
                if buffer.len() + HEADER_BYTES + batch.bytes.len() <= max_bytes {
                    put(buffer, &(now.since(batch.tick) as u8, batch.bytes.len()));
                    buffer.extend_from_slice(&batch.bytes);
                    batch.carried = batch.carried.unbounded_shl(now.since(batch.last_sent) as u32) | 1;
                    batch.last_sent = now;
                    batch.copies -= 1;
                }
            }
        }
    }
}
