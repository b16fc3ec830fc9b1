//! Sends one client the cues of each tick. They ride with snapshots, since a stream would hold them up behind any loss.
//! Each tick's go in as many snapshots running as the client asks for, and again if it has missed all of those.

use std::collections::VecDeque;
use std::ops::Range;

use glam::Vec3;

use crate::arena::hitreg::cues::Cue;
use crate::arena::wire::MAX_BASELINE_AGE;
use crate::arena::wire::SnapshotReceipt;
use crate::protocol::{PlayerId, put};
use crate::time::Tick;

const MAX_COPIES: u8 = 6;
/// The bounds on one tick's cues for one client. Between them, it is what its last datagram had room for.
const BATCH_BYTES: Range<usize> = 64..400;
/// A batch's age and length.
const HEAD_BYTES: usize = 3;

/// Cues, encoded once for every client.
#[derive(Debug, Default)]
pub(crate) struct EncodedCues {
    bytes: Vec<u8>,
    each: Vec<(Cue, Range<usize>)>,
}

/// One tick's cues, until the client has them.
#[derive(Debug)]
struct Batch {
    tick: Tick,
    bytes: Vec<u8>,
    count: u64,
    last_sent: Tick,
    /// Bit n is set if the snapshot n ticks before that one carried it.
    carried: u64,
    /// How many more snapshots carry it before the client has answered.
    copies: u8,
}

#[derive(Debug, Default)]
pub(crate) struct CueFeed {
    copies: u8,
    /// Whether it has been told of the projectiles that were in the air when it first asked for cues.
    has_flights: bool,
    waiting: VecDeque<Batch>,
    room: Option<usize>,
    // The rest are kept only so that a steady tick allocates nothing.
    spare: Vec<Vec<u8>>,
    chosen: Vec<usize>,
}

impl EncodedCues {
    pub(crate) fn set(&mut self, cues: impl Iterator<Item = Cue>) {
        self.bytes.clear();
        self.each.clear();
        for cue in cues {
            let start = self.bytes.len();
            put(&mut self.bytes, &cue);
            self.each.push((cue, start..self.bytes.len()));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Cue> {
        self.each.iter().map(|&(cue, _)| cue)
    }
}

impl CueFeed {
    pub(crate) fn is_wanted(&self) -> bool {
        self.copies > 0
    }

    /// Whether this is the first tick in which the client wants cues.
    pub(crate) fn needs_flights(&mut self) -> bool {
        !std::mem::replace(&mut self.has_flights, self.copies > 0) && self.copies > 0
    }

    pub(crate) fn take_receipt(&mut self, receipt: SnapshotReceipt) {
        let Some(acknowledged) = receipt.newest else { return };
        self.copies = receipt.cue_copies.min(MAX_COPIES);
        let (spare, copies) = (&mut self.spare, self.copies);
        self.waiting.retain_mut(|batch| {
            let since = acknowledged.since(batch.last_sent);
            let ticks = since.unsigned_abs().min(64) as u32;
            let carried =
                if since < 0 { batch.carried.unbounded_shr(ticks) } else { batch.carried.unbounded_shl(ticks) };
            let is_done = carried & receipt.received_bits() != 0 || copies == 0;
            if is_done {
                spare.push(std::mem::take(&mut batch.bytes));
            } else if batch.copies == 0 && since >= 0 {
                batch.copies = copies;
            }
            !is_done
        });
    }

    /// Takes this tick's cues for the client `id`, which has predicted its own rays. Returns how many it has had to
    /// drop: rays before projectiles, and the farthest from `viewer` first.
    pub(crate) fn offer(&mut self, cues: &EncodedCues, id: PlayerId, viewer: Vec3, now: Tick) -> u64 {
        let mut dropped = 0;
        while let Some(batch) = self.waiting.pop_front_if(|batch| now.since(batch.tick) > MAX_BASELINE_AGE) {
            dropped += batch.count;
        }
        self.chosen.clear();
        self.chosen.extend((0..cues.each.len()).filter(|&index| cues.each[index].0.is_news_to(id)));
        let (wanted, limit) =
            (self.chosen.len(), self.room.unwrap_or(usize::MAX).clamp(BATCH_BYTES.start, BATCH_BYTES.end));
        if cues.bytes.len() > limit {
            self.chosen.sort_unstable_by_key(|&index| {
                let cue = &cues.each[index].0;
                let metres = cue.place().map_or(0.0, |place| place.distance(viewer));
                (matches!(cue, Cue::Ray { .. } | Cue::Tracer { .. }), metres.to_bits(), index)
            });
            let mut bytes = 0;
            self.chosen.retain(|&index| {
                bytes += cues.each[index].1.len();
                bytes <= limit
            });
            self.chosen.sort_unstable();
        }
        if !self.chosen.is_empty() {
            let (mut bytes, count) = (self.spare.pop().unwrap_or_default(), self.chosen.len() as u64);
            bytes.clear();
            self.chosen.iter().for_each(|&index| bytes.extend_from_slice(&cues.bytes[cues.each[index].1.clone()]));
            self.waiting.push_back(Batch { tick: now, bytes, count, last_sent: now, carried: 0, copies: self.copies });
        }
        dropped + (wanted - self.chosen.len()) as u64
    }

    /// Returns how many bytes the batches that are due take, or `None` if none is due.
    pub(crate) fn due_bytes(&self) -> Option<usize> {
        self.waiting
            .iter()
            .filter(|batch| batch.copies > 0)
            .map(|batch| HEAD_BYTES + batch.bytes.len())
            .reduce(|a, b| a + b)
    }

    /// Notes how many bytes a datagram can spare for cues, which limits the size of later batches.
    pub(crate) fn expect_space(&mut self, bytes: usize) {
        self.room = Some(bytes.saturating_sub(HEAD_BYTES));
    }

    /// Fills `buffer` with the batches that are due and fit in `max_bytes`. Batches that have never been sent come before
    /// repeats, and among each of those the newest comes first.
    pub(crate) fn write(&mut self, now: Tick, max_bytes: usize, buffer: &mut Vec<u8>) {
        buffer.clear();
        for is_repeat in [false, true] {
            let is_due = |it: &&mut Batch| {
                it.copies > 0 && (it.carried != 0) == is_repeat && !(is_repeat && it.last_sent == now)
            };
            for batch in self.waiting.iter_mut().rev().filter(is_due) {
                if buffer.len() + HEAD_BYTES + batch.bytes.len() <= max_bytes {
                    put(buffer, &(now.since(batch.tick) as u8, batch.bytes.len()));
                    buffer.extend_from_slice(&batch.bytes);
                    batch.carried = batch.carried.unbounded_shl(now.since(batch.last_sent) as u32) | 1;
                    (batch.last_sent, batch.copies) = (now, batch.copies - 1);
                }
            }
        }
    }
}
