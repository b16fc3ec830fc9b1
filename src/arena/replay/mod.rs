//! What an arena writes to its recording, and how it is read back. `docs/recordings.md` specifies the bytes.
//!
//! A tick holds all that the judge reads (poses and the batch of shots) and all that it wrote, so verdicts replay
//! under any revision of movement. It holds the inputs too, which replay under their own.

pub(crate) mod compare;
pub(crate) mod deaths;
pub(crate) mod entities;
pub(crate) mod evidence;
pub(crate) mod explain;
pub(crate) mod moments;
pub(crate) mod moves;
pub(crate) mod review;
pub(crate) mod scenery;
pub(crate) mod screens;
pub(crate) mod shots;
pub(crate) mod stored_rules;

#[cfg(all(test, feature = "server"))]
pub(crate) use self::stored_rules::migrate_and_read_rules;

use std::collections::BTreeMap;

pub(crate) use self::moves::{Move, Moves};
pub(crate) use self::review::ArenaReview;
pub(crate) use self::screens::Screen;

use self::compare::{Key, key};
use self::deaths::DeathRecord;
use self::evidence::Evidence;
use self::screens::Screens;
use crate::arena::hitreg::judge::ShotBatch;
use crate::arena::hitreg::rewound_world::Histories;
use crate::arena::rules::Rules;
use crate::arena::server::world::harm::Harm;
use crate::arena::wire::{Frame, OwnedFrame, take_poses};
use crate::mode::{Outbox, Segment};
use crate::protocol::{
    MAX_PLAYERS, Malformed, Message, Messages, PlayerId, Reader, put, put_bytes_with, put_message, put_message_with,
};
use crate::rewind::{HISTORY_TICKS, History, Pose, Verdict};
use crate::time::Tick;

const POSES: u8 = 16;
/// As version 1 has it, with no tail to its frames.
const PAST_POSES: u8 = 17;
const DEPARTED: u8 = 18;
const ORDER: u8 = 19;
const VERDICT: u8 = 20;
const MOVES: u8 = 21;
const EVIDENCE: u8 = 22;
const PAST: u8 = 23;
const ENTITIES: u8 = 24;
const PAST_ENTITIES: u8 = 25;
const AMENDMENT: u8 = 26;
const SCREEN: u8 = 27;
const DEATH: u8 = 28;

/// All that the input queues of a full room can hold.
const MAX_ORDERS: usize = 256 * MAX_PLAYERS;

/// Writes an arena's ticks.
#[derive(Debug, Default)]
pub(crate) struct TickWriter {
    /// The frame that it wrote last; `None` until it has written in this match.
    previous: Option<OwnedFrame>,
    previous_entities: Vec<Option<Pose>>,
    screens: Screens,
}

impl TickWriter {
    pub(crate) fn write(
        &mut self,
        histories: &Histories,
        moves: &Moves,
        batch: &ShotBatch,
        verdicts: &[Verdict],
        out: &mut Outbox,
    ) {
        let (now, key_frame, history) = (out.now(), out.is_key_frame(), &histories.players);
        let (Some(records), Some(frame)) = (&mut out.records, Frame::of(history, now)) else { return };
        let previous = self.previous.get_or_insert_with(|| {
            // The first shots of a match rewind to before it.
            put_message_with(records, PAST, |body| put_past(body, history, now));
            put_past_entities(records, &histories.entities, now);
            OwnedFrame::new(frame.poses.len())
        });
        if key_frame {
            previous.set(Frame::EMPTY);
            self.previous_entities.clear();
        }
        put_message_with(records, POSES, |body| {
            put(body, &batch.playing);
            frame.put(&previous.borrowed(), now, body);
        });
        previous.set(frame);
        if let Some(poses) = histories.entities.poses(now).filter(|&poses| poses != self.previous_entities) {
            put_message_with(records, ENTITIES, |body| entities::put_changes(body, poses, &self.previous_entities));
            poses.clone_into(&mut self.previous_entities);
        }
        batch.departed.iter().for_each(|id| put_message(records, DEPARTED, id));
        put_message(records, MOVES, moves);
        for order in &batch.orders {
            put_message_with(records, ORDER, |body| shots::put_order(body, order, now));
        }
        verdicts.iter().for_each(|it| put_message_with(records, VERDICT, |body| shots::put_verdict(body, it)));
    }

    pub(crate) fn write_screen(&mut self, id: PlayerId, screen: Screen, out: &mut Outbox) {
        if out.is_key_frame() || self.screens.differs(id, screen) {
            self.screens.set(id, screen);
            out.record_reserved(SCREEN, &(id, screen));
        }
    }
}

pub(crate) fn put_death(harm: &Harm, verdict: Option<&Verdict>, out: &mut Outbox) {
    out.record_reserved(DEATH, &DeathRecord::of(harm, verdict));
}

pub(crate) fn put_evidence(player: PlayerId, evidence: Evidence, out: &mut Outbox) {
    out.record_reserved(EVIDENCE, &(player, evidence));
}

/// Records that the objective has changed a verdict's damage or push to this.
pub(crate) fn put_amendment(verdict: &Verdict, out: &mut Outbox) {
    out.record_reserved(AMENDMENT, &(key(verdict), verdict.damage, verdict.push));
}

fn put_past_entities(records: &mut Vec<u8>, history: &History, now: Tick) {
    let mut before: &[Option<Pose>] = &[];
    for age in (1..HISTORY_TICKS as u8).rev().filter(|&age| u64::from(age) <= now.0) {
        if let Some(poses) = history.poses(now - age.into()).filter(|&poses| poses != before) {
            put_message_with(records, PAST_ENTITIES, |body| {
                body.push(age);
                entities::put_changes(body, poses, std::mem::replace(&mut before, poses));
            });
        }
    }
}

fn put_past(body: &mut Vec<u8>, history: &History, now: Tick) {
    let mut previous = Frame::EMPTY;
    let ages = (1..HISTORY_TICKS as u8).rev().filter(|&age| u64::from(age) <= now.0);
    let kept: Vec<_> = ages.filter_map(|age| Some((age, Frame::of(history, now - age.into())?))).collect();
    body.push(kept.len() as u8);
    for (age, frame) in kept {
        body.push(age);
        put_bytes_with(body, |body| frame.put(&std::mem::replace(&mut previous, frame), now, body));
    }
}

fn take_past(message: Message<'_>, now: Tick, slots: usize) -> Result<Vec<(Tick, OwnedFrame)>, Malformed> {
    let (mut body, mut frame, mut past) = (message.reader(), OwnedFrame::new(slots), Vec::new());
    let mut older = HISTORY_TICKS as u8;
    for _ in 0..body.take::<u8>()? {
        let age: u8 = body.take()?;
        let tick = now.offset(-i64::from(age)).filter(|_| (1..older).contains(&age)).ok_or(Malformed)?;
        if message.tag == PAST {
            frame.take(&mut Reader(body.take()?), now)?;
        } else {
            take_poses(&mut body, &mut frame.poses)?;
        }
        past.push((tick, frame.clone()));
        older = age;
    }
    Ok(past)
}

/// One tick, read back.
#[derive(Debug, Default)]
struct RecordedTick {
    now: Tick,
    /// All that the history held before this tick, at the start of a match.
    past: Option<Vec<(Tick, OwnedFrame)>>,
    /// With it, the entities at each of those ticks at which they changed.
    past_entities: Vec<(Tick, Vec<Option<Pose>>)>,
    frame: OwnedFrame,
    entities: Vec<Option<Pose>>,
    batch: ShotBatch,
    /// As the judge gave them.
    verdicts: Vec<Verdict>,
    /// The damage and push of those that the objective then changed.
    amendments: BTreeMap<Key, (u32, [f32; 3])>,
    /// Still encoded, since only their own revision can read them.
    moves: Option<Vec<u8>>,
    evidence: Vec<(PlayerId, Evidence)>,
    screens: Screens,
    deaths: Vec<DeathRecord>,
}

impl RecordedTick {
    /// Calls `visit` for each tick of `segment` that the room finished.
    fn each(
        segment: &Segment,
        rules: &Rules,
        mut visit: impl FnMut(&mut RecordedTick) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        let (frame, entities) = (OwnedFrame::new(rules.slots()), vec![None; rules.entity_slots()]);
        let mut entry = RecordedTick { frame, entities, ..RecordedTick::default() };
        for (now, records) in segment.ticks() {
            let RecordedTick { frame, entities, screens, .. } = entry;
            entry = RecordedTick { now, frame, entities, screens, ..RecordedTick::default() };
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
                    self.frame.take(&mut body, self.now)?;
                    posed = true;
                }
                PAST | PAST_POSES if self.past.is_none() => {
                    self.past = Some(take_past(record, self.now, self.frame.poses.len())?)
                }
                DEPARTED if self.batch.departed.len() < MAX_ORDERS => self.batch.departed.push(record.decode()?),
                ORDER if self.batch.orders.len() < MAX_ORDERS => {
                    self.batch.orders.push(shots::take_order(record.reader(), self.now)?);
                }
                VERDICT => self.verdicts.push(shots::take_verdict(record.reader(), self.now)?),
                ENTITIES => entities::take_changes(record.reader(), &mut self.entities)?,
                PAST_ENTITIES if self.past_entities.len() < HISTORY_TICKS => {
                    self.take_past_entities(record.reader())?
                }
                AMENDMENT => {
                    let (key, damage, push) = record.decode()?;
                    self.amendments.insert(key, (damage, push));
                }
                MOVES if self.moves.is_none() => self.moves = Some(record.body.to_vec()),
                EVIDENCE if self.evidence.len() < MAX_PLAYERS => self.evidence.push(record.decode()?),
                SCREEN => match record.decode::<(PlayerId, Screen)>()? {
                    (id, screen) if id.slot() < MAX_PLAYERS => self.screens.set(id, screen),
                    _ => return Err(Malformed),
                },
                DEATH if self.deaths.len() < MAX_ORDERS => self.deaths.push(record.decode()?),
                DEATH | POSES | PAST | PAST_POSES | PAST_ENTITIES | DEPARTED | ORDER | MOVES | EVIDENCE => {
                    return Err(Malformed);
                }
                _ => {}
            }
        }
        if posed || self.verdicts.is_empty() { Ok(posed) } else { Err(Malformed) }
    }

    fn take_past_entities(&mut self, mut body: Reader<'_>) -> Result<(), Malformed> {
        let tick = self.now - body.take::<u8>()?.into();
        let mut poses = self.past_entities.last().map_or_else(|| vec![None; self.entities.len()], |(_, it)| it.clone());
        entities::take_changes(body, &mut poses)?;
        self.past_entities.push((tick, poses));
        Ok(())
    }

    /// The histories as they were before it, as far as it tells.
    fn histories_before(&self, rules: &Rules) -> Histories {
        let mut histories = Histories::new(rules);
        for (tick, frame) in self.past.iter().flatten() {
            let entities = self.past_entities.iter().rfind(|(changed, _)| changed <= tick);
            histories.players.insert(*tick, &frame.poses, &frame.runs);
            histories.entities.insert(*tick, entities.map_or(&[], |(_, poses)| poses), &[]);
        }
        histories
    }

    fn add_to(&self, histories: &mut Histories) {
        histories.players.record_with_runs(self.now, &self.frame.poses, &self.frame.runs);
        histories.entities.record(self.now, &self.entities);
    }

    /// Takes its verdicts, as they landed.
    fn amended(&mut self) -> impl Iterator<Item = Verdict> {
        self.verdicts.drain(..).map(|verdict| {
            let (damage, push) = self.amendments.get(&key(&verdict)).copied().unwrap_or((verdict.damage, verdict.push));
            Verdict { damage, push, ..verdict }
        })
    }
}
