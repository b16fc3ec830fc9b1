//! Loads the details of shots from a recording, for the inspector (the web page that plays a recording back). A shot's
//! verdicts (the server's judgements, one for each pellet and victim) can be spread over several segments of the file,
//! which hold about a second each, since a projectile lands after it is fired. The [`Loader`] therefore assembles all
//! the shots that were fired in one second together, and caches the last few seconds.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read, Seek};
use std::ops::Range;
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

const CACHED_SECONDS: usize = 8;
/// The most bytes of segments that are read for one second's shots. Verdicts in later segments are left out.
const MAX_LOADED_BYTES: usize = 64 << 20;

/// Identifies a shot by its [`Event::match_tick`] and [`Event::key`]: the ticks from the start of the match to the
/// shot, and the low bytes of the shooter's id and the shot's number.
type ShotId = (u32, [u8; 2]);
/// The shots that were fired in one second of the match.
type Shots = Arc<BTreeMap<ShotId, Shot>>;

/// An open recording with its index and a cache of shots.
pub(super) struct Loader<R> {
    pub(super) replay: Replay<R>,
    pub(super) index: Index,
    /// The seconds that were loaded last, each with its shots, newest first.
    cache: VecDeque<(u32, Shots)>,
}

impl<R: Read + Seek> Loader<R> {
    /// Replays the whole recording to build its index.
    pub(super) fn open(source: R, modes: &Modes) -> Result<Loader<R>, OpenError> {
        let mut replay = Replay::open(source, modes, None)?;
        let mut index = Index::new(replay.reader.header.tick);
        replay.run(|replayed| index.add(replayed))?;
        index.finish();
        Ok(Loader { replay, index, cache: VecDeque::new() })
    }

    /// Finds the first verdict that `is_wanted` accepts in the segment that holds `tick`. Returns the shots of the
    /// second in which that verdict's shot was fired, and the id of the shot among them. Returns `None` if there is no
    /// such verdict.
    pub(super) fn find_shot(
        &mut self,
        tick: Tick,
        is_wanted: impl Fn(&Verdict) -> bool,
    ) -> io::Result<Option<(Shots, ShotId)>> {
        let Some(segment) = self.segment_at(tick)? else { return Ok(None) };
        let Some(verdict) = self.verdicts(&segment)?.into_iter().find(is_wanted) else { return Ok(None) };
        let id = self.shot_id(&verdict);
        Ok(Some((self.shots_fired_in(id.0 / TICK_RATE)?, id)))
    }

    /// Returns the shots that were fired in `second` of the match, counted from 0, from the cache if possible.
    pub(super) fn shots_fired_in(&mut self, second: u32) -> io::Result<Shots> {
        if let Some((_, shots)) = self.cache.iter().find(|&&(other, _)| other == second) {
            return Ok(Arc::clone(shots));
        }
        let shots = self.load_shots(second)?;
        self.cache.truncate(CACHED_SECONDS - 1);
        self.cache.push_front((second, Arc::clone(&shots)));
        Ok(shots)
    }

    /// Reads the shots that were fired in `second` from the file, with the game mode's extra details, such as
    /// projectiles' paths.
    fn load_shots(&mut self, second: u32) -> io::Result<Shots> {
        let match_ticks = second.saturating_mul(TICK_RATE)..second.saturating_add(1).saturating_mul(TICK_RATE);
        let events = self.index.groups_within(match_ticks.clone()).flatten();
        let last = events.map(|event| self.index.tick_of(event) + event.flight_ticks.into()).max().unwrap_or_default();
        let first = self.replay.report.first_tick + match_ticks.start.into();
        // Lag compensation can rewind a shot by the whole history, so the segments start that much earlier.
        let ticks = first - (HISTORY_TICKS as u64).min(first.0)..last + 1;
        let segments = self.read_segments(ticks.clone())?;

        // Each shot has the index of the segment that holds its first verdict, and all of its verdicts.
        let mut found = BTreeMap::<ShotId, (usize, Vec<Verdict>)>::new();
        for (segment_index, segment) in segments.iter().enumerate().filter(|(_, segment)| segment.last_tick() >= first)
        {
            for verdict in self.verdicts(segment)? {
                let id = self.shot_id(&verdict);
                if match_ticks.contains(&id.0) {
                    let (_, verdicts) = found.entry(id).or_insert((segment_index, Vec::new()));
                    verdicts.push(verdict);
                }
            }
        }
        let mut ids_and_segments = Vec::new();
        let mut verdicts_by_shot = Vec::new();
        for (id, (segment_index, mut verdicts)) in found {
            verdicts.sort_by_key(|verdict| (verdict.pellet, verdict.further));
            ids_and_segments.push((id, segment_index));
            verdicts_by_shot.push(verdicts);
        }

        let mut explanations = self.explain(&segments, &mut verdicts_by_shot)?.into_iter();
        let segments = Vec::from_iter(segments.into_iter().map(Arc::new));
        let deaths = Arc::from(self.index.deaths(ticks));
        let mut shots = BTreeMap::new();
        for ((id, segment_index), verdicts) in ids_and_segments.into_iter().zip(verdicts_by_shot) {
            let explanation = explanations.next().unwrap_or_default();
            if !verdicts.is_empty() {
                let segment = Arc::clone(&segments[segment_index]);
                shots.insert(id, Shot { verdicts, explanation, segment, deaths: Arc::clone(&deaths) });
            }
        }
        Ok(Arc::new(shots))
    }

    /// Reads the segments that hold any of `ticks`, stopping before their size exceeds `MAX_LOADED_BYTES`.
    fn read_segments(&mut self, ticks: Range<Tick>) -> io::Result<Vec<Segment>> {
        let mut segments = Vec::new();
        let mut bytes = 0;
        for location in self.index.segment_locations(ticks) {
            let segment = self.replay.reader.read_segment_at(location)?;
            bytes += segment.body.len();
            if bytes > MAX_LOADED_BYTES {
                break;
            }
            segments.push(segment);
        }
        Ok(segments)
    }

    /// Returns the mode's extra JSON for each of `shots`. The mode may also fill in measurements that the verdicts
    /// lack. The list is empty if the mode cannot review shots.
    fn explain(&self, segments: &[Segment], shots: &mut [Vec<Verdict>]) -> io::Result<Vec<Value>> {
        let Some(review) = &self.replay.shot_review else { return Ok(Vec::new()) };
        let json = review.explain(segments, shots).map_err(unreadable_error)?;
        Ok(serde_json::from_str(&json).unwrap_or_default())
    }

    /// Returns the id of the shot that `verdict` belongs to.
    fn shot_id(&self, verdict: &Verdict) -> ShotId {
        (self.index.ticks_from_start(facts::fired_tick(verdict)), Event::shot_key(verdict))
    }

    /// Reads the segment that holds `tick`. Returns `None` if the recording lacks that tick.
    pub(super) fn segment_at(&mut self, tick: Tick) -> io::Result<Option<Segment>> {
        let location = self.index.segment_locations(tick..tick + 1).next();
        location.map(|location| self.replay.reader.read_segment_at(location)).transpose()
    }

    /// Returns the verdicts that are recorded in `segment`. There are none if the game mode has no reader for recorded
    /// shots.
    fn verdicts(&self, segment: &Segment) -> io::Result<Vec<Verdict>> {
        self.replay
            .shot_review
            .as_ref()
            .map_or(Ok(Vec::new()), |review| review.verdicts(segment))
            .map_err(unreadable_error)
    }
}

/// Converts a mode's failure to decode a segment into an error that the page can show.
pub(super) fn unreadable_error(_: Malformed) -> io::Error {
    io::Error::other("the mode cannot read this part of the recording")
}
