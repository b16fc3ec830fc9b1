//! Reads whole shots out of a recording, a second of them at a time.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read, Seek};
use std::sync::Arc;

use serde_json::Value;

use super::index::{Event, Index};
use super::shot::Shot;
use crate::mode::{Modes, Segment};
use crate::protocol::Malformed;
use crate::recording::OpenError;
use crate::replay::{Replay, facts};
use crate::rewind::{HISTORY_TICKS, Verdict};
use crate::time::{TICK_RATE, Tick};

const KEPT_SECONDS: usize = 8;
/// What the segments of one second's shots may take. A shot that ends beyond them is left out.
const MAX_LOADED_BYTES: usize = 64 << 20;

/// A shot's [`Event::after`] and [`Event::name`].
type ShotName = (u32, [u8; 2]);
/// Those that were fired in one second.
type Shots = Arc<BTreeMap<ShotName, Shot>>;

pub(super) struct Loader<R> {
    pub(super) replay: Replay<R>,
    pub(super) index: Index,
    /// Of the seconds that were last loaded.
    kept: VecDeque<(u32, Shots)>,
}

impl<R: Read + Seek> Loader<R> {
    pub(super) fn open(source: R, modes: &Modes) -> Result<Loader<R>, OpenError> {
        let mut replay = Replay::open(source, modes, None)?;
        let mut index = Index::new(replay.reader.header.tick);
        replay.run(|played| index.add(played))?;
        index.finish();
        Ok(Loader { replay, index, kept: VecDeque::new() })
    }

    /// Where to look for the shot of the first verdict of `tick`'s segment that `is_wanted`.
    pub(super) fn find(
        &mut self,
        tick: Tick,
        is_wanted: impl Fn(&Verdict) -> bool,
    ) -> io::Result<Option<(Shots, ShotName)>> {
        let Some(segment) = self.segment_at(tick)? else { return Ok(None) };
        let Some(verdict) = self.verdicts(&segment)?.into_iter().find(is_wanted) else { return Ok(None) };
        let after = self.index.after(facts::fired(&verdict));
        Ok(Some((self.shots(after / TICK_RATE)?, (after, Event::name_of(&verdict)))))
    }

    pub(super) fn shots(&mut self, second: u32) -> io::Result<Shots> {
        if let Some((_, shots)) = self.kept.iter().find(|&&(other, _)| other == second) {
            return Ok(Arc::clone(shots));
        }
        let shots = self.load_shots(second)?;
        self.kept.truncate(KEPT_SECONDS - 1);
        self.kept.push_front((second, Arc::clone(&shots)));
        Ok(shots)
    }

    fn load_shots(&mut self, second: u32) -> io::Result<Shots> {
        let afters = second.saturating_mul(TICK_RATE)..second.saturating_add(1).saturating_mul(TICK_RATE);
        let events = self.index.groups_within(afters.clone()).flatten();
        let last = events.map(|event| self.index.tick(event) + event.lasts.into()).max().unwrap_or_default();
        let first = self.replay.report.first_tick + afters.start.into();
        let (mut segments, mut bytes, ticks) = (Vec::new(), 0, first - (HISTORY_TICKS as u64).min(first.0)..last + 1);
        for place in self.index.places(ticks.clone()) {
            let segment = self.replay.reader.segment(place)?;
            bytes += segment.body.len();
            if bytes > MAX_LOADED_BYTES {
                break;
            }
            segments.push(segment);
        }
        // With each, the place of the segment that holds its first verdict.
        let mut found = BTreeMap::<_, (usize, Vec<Verdict>)>::new();
        for (place, segment) in segments.iter().enumerate().filter(|(_, segment)| segment.last() >= first) {
            for verdict in self.verdicts(segment)? {
                let after = self.index.after(facts::fired(&verdict));
                if afters.contains(&after) {
                    found.entry((after, Event::name_of(&verdict))).or_insert((place, Vec::new())).1.push(verdict);
                }
            }
        }
        let (names, mut shots): (Vec<_>, Vec<_>) =
            found.into_iter().map(|(name, (place, shot))| ((name, place), shot)).unzip();
        shots.iter_mut().for_each(|shot| shot.sort_by_key(|verdict| (verdict.pellet, verdict.further)));
        let more = self.replay.review.as_ref().map_or(Ok("[]".into()), |review| review.explain(&segments, &mut shots));
        let mut more = serde_json::from_str::<Vec<Value>>(&more.map_err(unreadable)?).unwrap_or_default().into_iter();
        let segments = Vec::from_iter(segments.into_iter().map(Arc::new));
        let deaths = Arc::from(self.index.deaths(ticks));
        let shot = |((name, place), verdicts): ((_, usize), Vec<Verdict>)| {
            let (more, segment) = (more.next().unwrap_or_default(), Arc::clone(&segments[place]));
            (!verdicts.is_empty()).then(|| (name, Shot { verdicts, more, segment, deaths: Arc::clone(&deaths) }))
        };
        Ok(Arc::new(names.into_iter().zip(shots).filter_map(shot).collect()))
    }

    pub(super) fn segment_at(&mut self, tick: Tick) -> io::Result<Option<Segment>> {
        let place = self.index.places(tick..tick + 1).next();
        place.map(|place| self.replay.reader.segment(place)).transpose()
    }

    fn verdicts(&self, segment: &Segment) -> io::Result<Vec<Verdict>> {
        self.replay.review.as_ref().map_or(Ok(Vec::new()), |review| review.verdicts(segment)).map_err(unreadable)
    }
}

pub(super) fn unreadable(_: Malformed) -> io::Error {
    io::Error::other("the mode cannot read this part of the recording")
}
