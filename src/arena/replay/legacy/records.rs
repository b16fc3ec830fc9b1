//! Decodes the records of format versions 1 and 2 into a `RecordedTick`. The arena's `MatchReader` uses this file for
//! each segment of an old recording. Records whose form has changed are converted here, and all other records go to the
//! current decoder.
//!
//! A *segment* is a run of ticks that decodes on its own. A *pose* is one body's position, facing and status, a *prop*
//! is a shape that stops shots, and a *frame* is every pose at one tick.

use super::LegacyFormat;
use super::frames::{OldEntities, OldFrame};
use super::shots::{OldPlayerSet, read_order, read_verdict};
use crate::arena::replay::reader::{RecordedTick, push_bounded};
use crate::arena::replay::screens::Screen;
use crate::protocol::{Malformed, Message, Messages, Reader};
use crate::rewind::HISTORY_TICKS;

// These are the tags of the records whose form has changed. Every other record has the same tag and form in all
// versions.
/// The poses of the players and props at one tick.
const POSES: u8 = 16;
/// Version 1's form of `PAST`. Its frames hold poses without the fields that only drawing needs, and no lifts or doors.
const PAST_POSES: u8 = 17;
/// A shot, as it was given to hit registration.
const ORDER: u8 = 19;
/// The result of hit registration for one pellet.
const VERDICT: u8 = 20;
/// The frames that the lag compensation history held before the match's first tick.
const PAST: u8 = 23;
/// The entities that have changed in one tick.
const ENTITIES: u8 = 24;
/// The entities that changed in one tick before the match.
const PAST_ENTITIES: u8 = 25;
/// One player's lag, and the players that were sent to that player's client.
const SCREEN: u8 = 27;

/// Reads the ticks of one segment of an old recording, in order.
#[derive(Debug)]
pub(crate) struct LegacyTickReader {
    format: LegacyFormat,
    /// The previous tick's frame, which the next frame is delta-encoded against.
    frame: OldFrame,
    /// The frames from before the match, oldest first, each with its age in ticks. Their entities are added once all of
    /// the tick's records have been read.
    past_frames: Vec<(u8, OldFrame)>,
    /// The entities from before the match, oldest first, with an entry for each age at which they changed.
    past_entities: Vec<(u8, OldEntities)>,
}

impl LegacyTickReader {
    pub(crate) fn new(format: LegacyFormat) -> LegacyTickReader {
        LegacyTickReader { frame: OldFrame::empty(&format), format, past_frames: Vec::new(), past_entities: Vec::new() }
    }

    /// Decodes all of one tick's `records` into `tick`.
    pub(crate) fn read(&mut self, records: Messages<'_>, tick: &mut RecordedTick) -> Result<(), Malformed> {
        for record in records {
            self.read_record(record?, tick)?;
        }
        tick.frame = self.frame.convert(&self.format);
        let past_entities = std::mem::take(&mut self.past_entities);
        for (age, mut frame) in self.past_frames.drain(..) {
            if let Some((_, entities)) = past_entities.iter().rfind(|&&(changed_at_age, _)| changed_at_age >= age) {
                frame.entities = entities.clone();
            }
            tick.add_past_frame(age, frame.convert(&self.format))?;
        }
        Ok(())
    }

    /// Decodes one record. Poses and entities go into this reader's frames, and everything else goes into `tick`. Fails
    /// if the record does not decode, or occurs more often than a tick allows.
    fn read_record(&mut self, record: Message<'_>, tick: &mut RecordedTick) -> Result<(), Malformed> {
        let mut body = record.reader();
        match record.tag {
            POSES if !tick.has_frame => {
                tick.batch.is_match_running = body.take()?;
                tick.has_frame = true;
                self.frame.read_poses_and_tail(body, tick.now)
            }
            PAST | PAST_POSES if !tick.starts_match => {
                tick.starts_match = true;
                let mut frame = OldFrame::empty(&self.format);
                for _ in 0..body.take::<u8>()? {
                    let age = body.take()?;
                    match record.tag {
                        PAST => frame.read_poses_and_tail(Reader(body.take()?), tick.now)?,
                        _ => frame.read_poses(&mut body)?,
                    }
                    self.past_frames.push((age, frame.clone()));
                }
                Ok(())
            }
            ENTITIES => self.frame.entities.read_changes(body),
            PAST_ENTITIES if self.past_entities.len() < HISTORY_TICKS => {
                let age = body.take()?;
                let previous = self.past_entities.last().map(|(_, entities)| entities.clone());
                let mut entities = previous.unwrap_or_else(|| OldFrame::empty(&self.format).entities);
                entities.read_changes(body)?;
                self.past_entities.push((age, entities));
                Ok(())
            }
            ORDER => push_bounded(&mut tick.batch.orders, read_order(body, tick.now)?),
            VERDICT => {
                tick.verdicts.push(read_verdict(&self.format, body, tick.now)?);
                Ok(())
            }
            SCREEN => {
                let (id, lag_subticks, visible_players): (_, _, Option<OldPlayerSet>) = body.take()?;
                tick.set_screen(
                    id,
                    Screen { lag_subticks, visible_players: visible_players.map(OldPlayerSet::convert) },
                )
            }
            POSES | PAST | PAST_POSES | PAST_ENTITIES => Err(Malformed),
            _ => tick.add_record(record),
        }
    }
}
