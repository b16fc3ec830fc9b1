//! What an arena writes to its recording, and how it is read back. `docs/recordings.md` specifies the bytes.
//!
//! A tick holds all that the judge reads (poses and the batch of shots) and all that it wrote, so verdicts replay
//! under any revision of movement. It holds the inputs too, which replay under their own.

mod compare;
mod moves;
mod review;
mod shots;

pub(super) use moves::{Move, Moves};
pub(super) use review::ArenaReview;

use super::evidence::Evidence;
use super::judge::ShotBatch;
use super::wire::{put_poses, take_poses};
use crate::mode::{Outbox, Segment};
use crate::protocol::{MAX_PLAYERS, Malformed, Message, Messages, PlayerId, put, put_message, put_message_with};
use crate::rewind::{HISTORY_TICKS, History, Pose, Verdict};
use crate::time::Tick;

const POSES: u8 = 16;
const PAST: u8 = 17;
const DEPARTED: u8 = 18;
const ORDER: u8 = 19;
const VERDICT: u8 = 20;
const MOVES: u8 = 21;
const EVIDENCE: u8 = 22;

/// All that the input queues of a full room can hold.
const MAX_ORDERS: usize = 256 * MAX_PLAYERS;

type Poses = Vec<Option<Pose>>;

/// Writes an arena's ticks.
#[derive(Debug, Default)]
pub(super) struct TickWriter {
    /// The poses that it wrote last; `None` until it has written in this match.
    previous: Option<Poses>,
}

impl TickWriter {
    pub(super) fn write(
        &mut self,
        history: &History,
        moves: &Moves,
        batch: &ShotBatch,
        verdicts: &[Verdict],
        out: &mut Outbox,
    ) {
        let (now, key_frame) = (out.now(), out.is_key_frame());
        let (Some(records), Some(poses)) = (&mut out.records, history.poses(now)) else { return };
        let previous = self.previous.get_or_insert_with(|| {
            // The first shots of a match rewind to before it.
            put_message_with(records, PAST, |body| put_past(body, history, now));
            Vec::new()
        });
        if key_frame {
            previous.clear();
        }
        put_message_with(records, POSES, |body| {
            put(body, &batch.playing);
            put_changes(body, poses, previous);
        });
        poses.clone_into(previous);
        batch.departed.iter().for_each(|id| put_message(records, DEPARTED, id));
        put_message(records, MOVES, moves);
        for order in &batch.orders {
            put_message_with(records, ORDER, |body| shots::put_order(body, order, now));
        }
        verdicts.iter().for_each(|verdict| put_message(records, VERDICT, &shots::VerdictRecord::of(verdict)));
    }
}

pub(super) fn put_evidence(player: PlayerId, evidence: Evidence, out: &mut Outbox) {
    out.record(EVIDENCE, &(player, evidence));
}

fn put_changes(body: &mut Vec<u8>, poses: &[Option<Pose>], previous: &[Option<Pose>]) {
    put_poses(body, poses.len(), |slot| poses[slot], |slot| previous.get(slot).copied().flatten());
}

fn put_past(body: &mut Vec<u8>, history: &History, now: Tick) {
    let mut previous: &[Option<Pose>] = &[];
    let ages = (1..HISTORY_TICKS as u8).rev().filter(|&age| u64::from(age) <= now.0);
    let kept: Vec<_> = ages.filter_map(|age| Some((age, history.poses(now - age.into())?))).collect();
    body.push(kept.len() as u8);
    for (age, poses) in kept {
        body.push(age);
        put_changes(body, poses, std::mem::replace(&mut previous, poses));
    }
}

fn take_past(message: Message<'_>, now: Tick, slots: usize) -> Result<Vec<(Tick, Poses)>, Malformed> {
    let (mut body, mut poses, mut past) = (message.reader(), vec![None; slots], Vec::new());
    let mut older = HISTORY_TICKS as u8;
    for _ in 0..body.take::<u8>()? {
        let age: u8 = body.take()?;
        let tick = now.offset(-i64::from(age)).filter(|_| (1..older).contains(&age)).ok_or(Malformed)?;
        take_poses(&mut body, &mut poses)?;
        past.push((tick, poses.clone()));
        older = age;
    }
    Ok(past)
}

/// One tick, read back.
#[derive(Debug, Default)]
struct RecordedTick {
    now: Tick,
    /// All that the history held before this tick, at the start of a match.
    past: Option<Vec<(Tick, Poses)>>,
    poses: Poses,
    batch: ShotBatch,
    verdicts: Vec<Verdict>,
    /// Still encoded, since only their own revision can read them.
    moves: Option<Vec<u8>>,
    evidence: Vec<(PlayerId, Evidence)>,
}

impl RecordedTick {
    /// Calls `visit` for each tick of `segment` that the room finished.
    fn each(
        segment: &Segment,
        slots: usize,
        mut visit: impl FnMut(&mut RecordedTick) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        let mut entry = RecordedTick { poses: vec![None; slots], ..RecordedTick::default() };
        for (now, records) in segment.ticks() {
            entry = RecordedTick { now, poses: entry.poses, ..RecordedTick::default() };
            if entry.take(records)? {
                visit(&mut entry)?;
            }
        }
        Ok(())
    }

    /// Returns whether there were poses among `records`.
    fn take(&mut self, records: Messages<'_>) -> Result<bool, Malformed> {
        let mut posed = false;
        for record in records {
            let record = record?;
            match record.tag {
                POSES if !posed => {
                    let mut body = record.reader();
                    self.batch.playing = body.take()?;
                    take_poses(&mut body, &mut self.poses)?;
                    posed = true;
                }
                PAST if self.past.is_none() => self.past = Some(take_past(record, self.now, self.poses.len())?),
                DEPARTED if self.batch.departed.len() < MAX_ORDERS => self.batch.departed.push(record.decode()?),
                ORDER if self.batch.orders.len() < MAX_ORDERS => {
                    self.batch.orders.push(shots::take_order(record.reader(), self.now)?);
                }
                VERDICT => self.verdicts.push(record.decode::<shots::VerdictRecord>()?.verdict(self.now)?),
                MOVES if self.moves.is_none() => self.moves = Some(record.body.to_vec()),
                EVIDENCE if self.evidence.len() < MAX_PLAYERS => self.evidence.push(record.decode()?),
                POSES | PAST | DEPARTED | ORDER | MOVES | EVIDENCE => return Err(Malformed),
                _ => {}
            }
        }
        if posed || self.verdicts.is_empty() { Ok(posed) } else { Err(Malformed) }
    }
}
