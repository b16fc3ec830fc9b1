//! Reads the ticks of a recorded arena match, whichever version of the format it has.
//!
//! Records of an old version pass through `legacy`, which converts them. Everything after this file sees only today's types.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::compare::{Key, key};
use super::evidence::Evidence;
use super::format::bodies::{Frame, FrameChanges};
use super::format::shots::{OrderRecord, VerdictRecord};
use super::format::{DeathRecord, tag};
use super::legacy::{LegacyFormat, LegacyTickReader};
use super::screens::{Screen, Screens};
use crate::arena::hitreg::judge::ShotBatch;
use crate::arena::movement::pawn::Pawn;
use crate::arena::rules::Rules;
use crate::mode::{Incompatible, Recorded, Segment};
use crate::protocol::{MAX_PLAYERS, Malformed, Message, PlayerId};
use crate::rewind::{HISTORY_TICKS, History, Verdict};
use crate::time::Tick;

/// The most records of one kind in a tick. It is as many shots as the input queues of a full room can hold.
const MAX_RECORDS: usize = 256 * MAX_PLAYERS;

/// The rules of one recorded match, and the way to read its segments.
#[derive(Clone, Debug)]
pub(crate) struct MatchReader {
    pub(crate) rules: Arc<Rules>,
    /// This is set if the file has an old version of the format.
    pub(crate) legacy: Option<LegacyFormat>,
}

impl MatchReader {
    pub(crate) fn new(recorded: &Recorded, own_pawn: Option<Arc<dyn Pawn>>) -> Result<MatchReader, Incompatible> {
        let level = recorded.level.clone().ok_or_else(|| Incompatible::new("it has no level"))?;
        let (data, legacy) = match LegacyFormat::read_header(recorded)? {
            Some((data, legacy)) => (data, Some(legacy)),
            None => (recorded.rules()?, None),
        };
        let mut rules = Rules::new(data, level, own_pawn)
            .map_err(|error| Incompatible::new(format!("its rules are not playable: {error}")))?;
        if let Some(legacy) = legacy {
            legacy.restore_judging(&mut rules);
        }
        Ok(MatchReader { rules: Arc::new(rules), legacy })
    }

    /// Calls `visit` for each tick of `segment` that the room finished.
    pub(crate) fn for_each_tick(
        &self,
        segment: &Segment,
        mut visit: impl FnMut(&mut RecordedTick) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        let mut tick = RecordedTick { frame: Frame::empty(self.rules.slots()), ..RecordedTick::default() };
        let mut legacy = self.legacy.map(LegacyTickReader::new);
        for (now, records) in segment.ticks() {
            // Frames and screens are stored as changes, so those two carry over from tick to tick.
            tick = RecordedTick { now, frame: tick.frame, screens: tick.screens, ..RecordedTick::default() };
            match &mut legacy {
                Some(legacy) => legacy.read(records, &mut tick)?,
                None => records.into_iter().try_for_each(|record| tick.take(record?))?,
            }
            if tick.has_frame {
                visit(&mut tick)?;
            } else if !tick.verdicts.is_empty() {
                return Err(Malformed);
            }
        }
        Ok(())
    }
}

/// One tick of a recording.
#[derive(Debug, Default)]
pub(crate) struct RecordedTick {
    pub(crate) now: Tick,
    /// In a match's first tick, all that the history held before it, oldest first. Otherwise this is empty.
    pub(crate) past: Vec<(Tick, Frame)>,
    /// Whether this is the match's first tick, so that `past` is all the history that the server had.
    pub(crate) starts_match: bool,
    pub(crate) frame: Frame,
    /// Whether `frame` is this tick's own. A tick in which the room failed may have records and no frame.
    pub(crate) has_frame: bool,
    pub(crate) batch: ShotBatch,
    /// The verdicts as the judge gave them.
    pub(crate) verdicts: Vec<Verdict>,
    /// The damage and the push of each verdict that the objective then changed.
    amendments: BTreeMap<Key, (u32, [f32; 3])>,
    /// The players' inputs, still encoded, since only their own revision of movement can read them.
    pub(crate) moves: Option<Vec<u8>>,
    pub(crate) evidence: Vec<(PlayerId, Evidence)>,
    pub(crate) screens: Screens,
    pub(crate) deaths: Vec<DeathRecord>,
}

impl RecordedTick {
    /// Adds one record of the present version to this tick. The records of an objective are skipped.
    pub(crate) fn take(&mut self, record: Message<'_>) -> Result<(), Malformed> {
        match record.tag {
            tag::FRAME if !self.has_frame => {
                let (is_playing, changes): (bool, FrameChanges) = record.decode_whole()?;
                self.batch.playing = is_playing;
                self.has_frame = true;
                self.frame.apply(&changes)
            }
            tag::PAST if !self.starts_match => {
                self.starts_match = true;
                let mut frame = Frame { bodies: vec![None; self.frame.bodies.len()], runs: Vec::new() };
                for (age, changes) in record.decode_whole::<Vec<(u8, FrameChanges)>>()? {
                    frame.apply(&changes)?;
                    self.add_past_frame(age, frame.clone())?;
                }
                Ok(())
            }
            tag::DEPARTED => push_bounded(&mut self.batch.departed, record.decode_whole()?),
            tag::ORDER => {
                push_bounded(&mut self.batch.orders, record.decode_whole::<OrderRecord>()?.to_order(self.now)?)
            }
            tag::VERDICT => {
                self.verdicts.push(record.decode_whole::<VerdictRecord>()?.to_verdict(self.now)?);
                Ok(())
            }
            tag::AMENDMENT => {
                let (key, damage, push) = record.decode_whole()?;
                self.amendments.insert(key, (damage, push));
                Ok(())
            }
            tag::MOVES if self.moves.is_none() => {
                self.moves = Some(record.body.to_vec());
                Ok(())
            }
            tag::EVIDENCE => push_bounded(&mut self.evidence, record.decode_whole()?),
            tag::SCREEN => record.decode_whole().and_then(|(id, screen)| self.set_screen(id, screen)),
            tag::DEATH => push_bounded(&mut self.deaths, record.decode_whole()?),
            tag::FRAME | tag::PAST | tag::MOVES => Err(Malformed),
            _ => Ok(()),
        }
    }

    /// Adds the frame from `age` ticks before this one. It must be newer than those that have been added.
    pub(crate) fn add_past_frame(&mut self, age: u8, frame: Frame) -> Result<(), Malformed> {
        let tick = self.now.offset(-i64::from(age)).filter(|_| (1..HISTORY_TICKS).contains(&age.into()));
        let tick = tick.filter(|&tick| self.past.last().is_none_or(|&(last, _)| last < tick)).ok_or(Malformed)?;
        self.past.push((tick, frame));
        Ok(())
    }

    pub(crate) fn set_screen(&mut self, id: PlayerId, screen: Screen) -> Result<(), Malformed> {
        (id.slot() < MAX_PLAYERS).then(|| self.screens.set(id, screen)).ok_or(Malformed)
    }

    /// Returns the history as it was before this tick, as far as this tick tells.
    pub(crate) fn history_before(&self, rules: &Rules) -> History {
        let mut history = rules.new_history();
        for (tick, frame) in &self.past {
            history.insert(*tick, &frame.bodies, &frame.runs);
        }
        history
    }

    pub(crate) fn add_to(&self, history: &mut History) {
        history.record_bodies(self.now, &self.frame.bodies, &self.frame.runs);
    }

    /// Takes this tick's verdicts, with the damage and the push that the objective gave them.
    pub(crate) fn take_amended_verdicts(&mut self) -> impl Iterator<Item = Verdict> {
        self.verdicts.drain(..).map(|verdict| {
            let (damage, push) = self.amendments.get(&key(&verdict)).copied().unwrap_or((verdict.damage, verdict.push));
            Verdict { damage, push, ..verdict }
        })
    }
}

/// Adds a record to a tick's list, unless the list is longer than any room could have made it.
pub(crate) fn push_bounded<T>(list: &mut Vec<T>, record: T) -> Result<(), Malformed> {
    (list.len() < MAX_RECORDS).then(|| list.push(record)).ok_or(Malformed)
}
