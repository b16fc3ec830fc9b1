//! Reads one tick's records of version 1 or 2 into a `RecordedTick`.

use super::LegacyFormat;
use super::frames::{OldEntities, OldFrame};
use super::shots::{OldPlayerSet, take_order, take_verdict};
use crate::arena::replay::reader::{RecordedTick, push_bounded};
use crate::arena::replay::screens::Screen;
use crate::protocol::{Malformed, Message, Messages, Reader};
use crate::rewind::HISTORY_TICKS;

// The tags of the records that have changed. Every other record still has its old tag and form.
const POSES: u8 = 16;
/// Version 1 has this in place of `PAST`. Its frames are bare poses.
const PAST_POSES: u8 = 17;
const ORDER: u8 = 19;
const VERDICT: u8 = 20;
const PAST: u8 = 23;
const ENTITIES: u8 = 24;
const PAST_ENTITIES: u8 = 25;
const SCREEN: u8 = 27;

/// Reads the ticks of one segment, in order.
#[derive(Debug)]
pub(crate) struct LegacyTickReader {
    format: LegacyFormat,
    /// The last tick's frame, which the next is stored against.
    frame: OldFrame,
    /// The frames from before the match, oldest first, each with its age in ticks. They have no entities yet.
    past_frames: Vec<(u8, OldFrame)>,
    /// The entities from before the match, at each age at which they changed.
    past_entities: Vec<(u8, OldEntities)>,
}

impl LegacyTickReader {
    pub(crate) fn new(format: LegacyFormat) -> LegacyTickReader {
        LegacyTickReader { frame: OldFrame::empty(&format), format, past_frames: Vec::new(), past_entities: Vec::new() }
    }

    /// Adds all of one tick's `records` to `tick`.
    pub(crate) fn read(&mut self, records: Messages<'_>, tick: &mut RecordedTick) -> Result<(), Malformed> {
        for record in records {
            self.take(record?, tick)?;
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

    fn take(&mut self, record: Message<'_>, tick: &mut RecordedTick) -> Result<(), Malformed> {
        let mut body = record.reader();
        match record.tag {
            POSES if !tick.has_frame => {
                tick.batch.playing = body.take()?;
                tick.has_frame = true;
                self.frame.take_poses_and_tail(body, tick.now)
            }
            PAST | PAST_POSES if !tick.starts_match => {
                tick.starts_match = true;
                let mut frame = OldFrame::empty(&self.format);
                for _ in 0..body.take::<u8>()? {
                    let age = body.take()?;
                    match record.tag {
                        PAST => frame.take_poses_and_tail(Reader(body.take()?), tick.now)?,
                        _ => frame.take_poses(&mut body)?,
                    }
                    self.past_frames.push((age, frame.clone()));
                }
                Ok(())
            }
            ENTITIES => self.frame.entities.take_changes(body),
            PAST_ENTITIES if self.past_entities.len() < HISTORY_TICKS => {
                let age = body.take()?;
                let previous = self.past_entities.last().map(|(_, entities)| entities.clone());
                let mut entities = previous.unwrap_or_else(|| OldFrame::empty(&self.format).entities);
                entities.take_changes(body)?;
                self.past_entities.push((age, entities));
                Ok(())
            }
            ORDER => push_bounded(&mut tick.batch.orders, take_order(body, tick.now)?),
            VERDICT => {
                tick.verdicts.push(take_verdict(&self.format, body, tick.now)?);
                Ok(())
            }
            SCREEN => {
                let (id, lag, shown): (_, _, Option<OldPlayerSet>) = body.take()?;
                tick.set_screen(id, Screen { lag, shown: shown.map(OldPlayerSet::convert) })
            }
            POSES | PAST | PAST_POSES | PAST_ENTITIES => Err(Malformed),
            _ => tick.take(record),
        }
    }
}
