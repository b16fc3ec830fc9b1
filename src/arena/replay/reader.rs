//! Decodes the segments of a recorded arena match into ticks, for the code that checks and describes recordings. A
//! segment is a run of ticks that can be decoded on its own, and each tick is a list of tagged records.
//!
//! Records of an old version of the format pass through `legacy`, which converts them. The callers of this file
//! therefore see only the current types.
//!
//! A *frame* is the state of every body (player or entity) and every mover (lift or door) at one tick. A *verdict* is
//! the result of hit registration for one pellet. A player's *screen* is that player's lag and the set of players that
//! its client was sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::compare::{VerdictKey, verdict_key};
use super::evidence::IrregularInputs;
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

/// The most records of one kind in a tick. This is as many shots as the input queues of a full room can hold.
const MAX_RECORDS: usize = 256 * MAX_PLAYERS;

/// Reads the segments of one recorded match.
#[derive(Clone, Debug)]
pub(crate) struct MatchReader {
    /// The rules that the match was played under.
    pub(crate) rules: Arc<Rules>,
    /// The layout of the file, if the file has an old version of the format.
    pub(crate) legacy: Option<LegacyFormat>,
}

impl MatchReader {
    /// Returns a reader for the match whose header is `recorded`. `custom_pawn` is the game's own movement code, if it
    /// has any. Fails if the header lacks a level or its rules are invalid.
    pub(crate) fn new(recorded: &Recorded, custom_pawn: Option<Arc<dyn Pawn>>) -> Result<MatchReader, Incompatible> {
        let level = recorded.level.clone().ok_or_else(|| Incompatible::new("it has no level"))?;
        let (data, legacy) = match LegacyFormat::read_header(recorded)? {
            Some((data, legacy)) => (data, Some(legacy)),
            None => (recorded.rules()?, None),
        };
        let mut rules = Rules::new(data, level, custom_pawn)
            .map_err(|error| Incompatible::new(format!("its rules are not playable: {error}")))?;
        if let Some(legacy) = legacy {
            legacy.restore_judging(&mut rules);
        }
        Ok(MatchReader { rules: Arc::new(rules), legacy })
    }

    /// Calls `visit`, in order, for each tick of `segment` that has a frame. Fails if a record does not decode, if a
    /// tick has verdicts and no frame, or if `visit` fails.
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
                None => records.into_iter().try_for_each(|record| tick.add_record(record?))?,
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
    /// The number of this tick.
    pub(crate) now: Tick,
    /// In a match's first tick, the frames that the server's lag compensation history already held, oldest first. In
    /// any other tick the list is empty.
    pub(crate) past: Vec<(Tick, Frame)>,
    /// Whether this is the match's first tick, so that `past` is all the history that the server had.
    pub(crate) starts_match: bool,
    /// The bodies and movers at this tick.
    pub(crate) frame: Frame,
    /// Whether this tick had a frame record. A tick in which the room failed may have other records and no frame.
    pub(crate) has_frame: bool,
    /// The shots that were given to hit registration in this tick.
    pub(crate) batch: ShotBatch,
    /// The verdicts as hit registration produced them, before the game's rules changed any.
    pub(crate) verdicts: Vec<Verdict>,
    /// The new damage and knockback of each verdict that the game's rules changed.
    amendments: BTreeMap<VerdictKey, (u32, [f32; 3])>,
    /// The players' inputs. They stay encoded, because only the same revision of the movement code can decode them.
    pub(crate) moves: Option<Vec<u8>>,
    /// The counts of each player's inputs in this tick that came late, broke a limit of lag compensation, or were
    /// excused from such a limit by lost snapshots.
    pub(crate) irregular_inputs: Vec<(PlayerId, IrregularInputs)>,
    /// Each player's lag and visible players, as last recorded.
    pub(crate) screens: Screens,
    pub(crate) deaths: Vec<DeathRecord>,
    /// The JSON text of each event for the trace.
    pub(crate) events: Vec<Vec<u8>>,
}

impl RecordedTick {
    /// Decodes one record of the current version into this tick. Records that the game's own rules wrote are skipped.
    /// Fails if the record is malformed, or occurs more often than a tick allows.
    pub(crate) fn add_record(&mut self, record: Message<'_>) -> Result<(), Malformed> {
        match record.tag {
            tag::FRAME if !self.has_frame => {
                let (is_playing, changes): (bool, FrameChanges) = record.decode_whole()?;
                self.batch.is_match_running = is_playing;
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
                let (verdict_key, damage, push) = record.decode_whole()?;
                self.amendments.insert(verdict_key, (damage, push));
                Ok(())
            }
            tag::MOVES if self.moves.is_none() => {
                self.moves = Some(record.body.to_vec());
                Ok(())
            }
            tag::EVIDENCE => push_bounded(&mut self.irregular_inputs, record.decode_whole()?),
            tag::SCREEN => record.decode_whole().and_then(|(id, screen)| self.set_screen(id, screen)),
            tag::DEATH => push_bounded(&mut self.deaths, record.decode_whole()?),
            tag::EVENT => {
                self.events.push(record.decode_whole::<&[u8]>()?.to_vec());
                Ok(())
            }
            tag::FRAME | tag::PAST | tag::MOVES => Err(Malformed),
            _ => Ok(()),
        }
    }

    /// Adds the frame from `age` ticks before this tick to `past`. Fails unless the frame is within the history's
    /// length and is newer than the frames already added.
    pub(crate) fn add_past_frame(&mut self, age: u8, frame: Frame) -> Result<(), Malformed> {
        let tick = self.now.offset(-i64::from(age)).filter(|_| (1..HISTORY_TICKS).contains(&age.into()));
        let tick = tick.filter(|&tick| self.past.last().is_none_or(|&(last, _)| last < tick)).ok_or(Malformed)?;
        self.past.push((tick, frame));
        Ok(())
    }

    /// Stores a player's screen. Fails if `id` is too large for any room.
    pub(crate) fn set_screen(&mut self, id: PlayerId, screen: Screen) -> Result<(), Malformed> {
        (id.slot() < MAX_PLAYERS).then(|| self.screens.set(id, screen)).ok_or(Malformed)
    }

    /// Returns a lag compensation history that holds the frames in `past`. The history is empty unless this is a
    /// match's first tick.
    pub(crate) fn history_before(&self, rules: &Rules) -> History {
        let mut history = rules.new_history();
        for (tick, frame) in &self.past {
            history.insert(*tick, &frame.bodies, &frame.runs);
        }
        history
    }

    /// Records this tick's frame in `history`.
    pub(crate) fn add_to(&self, history: &mut History) {
        history.record_bodies(self.now, &self.frame.bodies, &self.frame.runs);
    }

    /// Removes and returns this tick's verdicts, with any changes that the game's rules made to their damage and
    /// knockback.
    pub(crate) fn take_amended_verdicts(&mut self) -> impl Iterator<Item = Verdict> {
        self.verdicts.drain(..).map(|verdict| {
            let (damage, push) =
                self.amendments.get(&verdict_key(&verdict)).copied().unwrap_or((verdict.damage, verdict.push));
            Verdict { damage, push, ..verdict }
        })
    }
}

/// Appends `record` to one of a tick's lists. Fails if the list is already longer than any room could have made it.
pub(crate) fn push_bounded<T>(list: &mut Vec<T>, record: T) -> Result<(), Malformed> {
    (list.len() < MAX_RECORDS).then(|| list.push(record)).ok_or(Malformed)
}
