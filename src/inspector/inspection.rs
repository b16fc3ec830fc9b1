//! Answers the page's questions about one recording, from its index and the few segments that each needs.

use std::io::{self, Read, Seek};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::index::{Filter, Index};
use super::shot;
use crate::mode::{Modes, Segment};
use crate::protocol::Malformed;
use crate::recording::{OpenError, Place};
use crate::replay::{Replay, Report, ShotWording};
use crate::rewind::Verdict;
use crate::time::{TICK_RATE, Tick};

const PAGE_ROWS: usize = 50;
const TIMELINE_BINS: u64 = 240;

/// Which page of events is wanted: the one that starts at `offset`, or else the one that reaches `near`.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Page {
    offset: Option<usize>,
    /// In ticks since the match began.
    near: Option<u32>,
}

pub(crate) struct Inspection<R> {
    replay: Replay<R>,
    index: Index,
}

impl<R: Read + Seek> Inspection<R> {
    /// Replays the whole recording once.
    pub(crate) fn open(source: R, modes: &Modes) -> Result<Inspection<R>, OpenError> {
        let mut replay = Replay::open(source, modes, None)?;
        let mut index = Index::new(replay.reader.header.tick);
        replay.run(|played| index.add(played))?;
        index.finish();
        Ok(Inspection { replay, index })
    }

    pub(crate) fn report(&self) -> &Report {
        &self.replay.report
    }

    pub(crate) fn overview(&self) -> Value {
        let review = self.replay.review.as_ref();
        let scenery: Option<Value> = review.and_then(|review| serde_json::from_str(&review.scenery()).ok());
        json!({
            "report": self.report(),
            "flaws": self.report().flaws(),
            "kinds": self.index.kinds(review.is_some_and(|review| review.hitboxes().is_some())),
            "scenery": scenery.filter(Value::is_object).unwrap_or(json!({})),
        })
    }

    /// Nine little-endian floats for each triangle.
    pub(super) fn level(&self) -> Vec<u8> {
        let triangles = self.replay.reader.level.iter().flat_map(|level| level.triangles());
        triangles.flatten().flatten().flat_map(f32::to_le_bytes).collect()
    }

    /// The segments that hold any of the match's `second`.
    pub(crate) fn second(&mut self, second: u32) -> io::Result<String> {
        let first = self.report().first_tick + u64::from(second) * u64::from(TICK_RATE);
        let mut parts = Vec::new();
        for place in self.index.places(first..first + TICK_RATE.into()) {
            let segment = self.replay.reader.segment(place)?;
            let moments = self.replay.review.as_ref().map_or(Ok("[]".into()), |review| review.describe(&segment));
            let (moments, verdicts) = (moments.map_err(unreadable)?, verdicts(&self.replay, &segment)?);
            let roster = segment
                .roster
                .iter()
                .map(|it| json!({"id": it.id, "since": it.since, "name": it.name, "account": it.account}));
            let (roster, tracers) = (Value::from_iter(roster), Value::from_iter(verdicts.iter().map(shot::tracer)));
            parts.push(format!(r#"{{"roster":{roster},"tracers":{tracers},"moments":{moments}}}"#));
        }
        Ok(format!("[{}]", parts.join(",")))
    }

    /// One page of the events that `filter` accepts, and how all of them are spread over the match.
    pub(crate) fn events(&mut self, filter: &Filter, page: &Page) -> io::Result<Value> {
        let selected = self.index.select(filter);
        let before = |near| selected.clone().take_while(|(_, event)| event.after < near).count();
        let total = selected.clone().count();
        let offset = page.offset.or(page.near.map(before)).unwrap_or(0).min(total.saturating_sub(1));
        let offset = offset - offset % PAGE_ROWS;

        let (mut rows, mut loaded) = (Vec::new(), None::<(Place, Segment, Vec<Verdict>)>);
        for (position, event) in selected.skip(offset).take(PAGE_ROWS) {
            let tick = self.index.tick(event);
            let Some(place) = self.index.places(tick..tick + 1).next().filter(|_| event.is_shot()) else {
                rows.push(json!({"tick": tick, "kind": self.index.kind(event), "account": self.index.account(event)}));
                continue;
            };
            let (_, segment, verdicts) = match &loaded {
                Some(same) if same.0 == place => same,
                _ => {
                    let segment = self.replay.reader.segment(place)?;
                    let verdicts = verdicts(&self.replay, &segment)?;
                    loaded.insert((place, segment, verdicts))
                }
            };
            let verdict = verdicts.iter().filter(|it| it.tick == tick).nth(self.index.rank_in_tick(position));
            rows.extend(verdict.map(|it| shot::describe(it, ShotWording { segment, hitboxes: &self.replay.hitboxes })));
        }
        Ok(json!({"total": total, "offset": offset, "page_rows": PAGE_ROWS, "rows": rows, "bins": self.bins(filter)}))
    }

    /// The shot that [`shot::link`] names.
    pub(super) fn shot(&mut self, link: &str) -> io::Result<Option<Value>> {
        let tick = link.split('-').next().and_then(|tick| tick.parse().ok()).map(Tick);
        let Some(place) = tick.and_then(|tick| self.index.places(tick..tick + 1).next()) else { return Ok(None) };
        let segment = self.replay.reader.segment(place)?;
        let found = verdicts(&self.replay, &segment)?.into_iter().find(|verdict| shot::link(verdict) == link);
        Ok(found.map(|it| shot::describe(&it, ShotWording { segment: &segment, hitboxes: &self.replay.hitboxes })))
    }

    /// For each kind, how many events are in each of the equal parts of the match.
    fn bins(&self, filter: &Filter) -> Map<String, Value> {
        let ticks = self.report().last_tick.since(self.report().first_tick) as u64 + 1;
        let (count, mut bins) = (TIMELINE_BINS.min(ticks), Vec::<(&str, Vec<u32>)>::new());
        for (_, event) in self.index.select(filter) {
            let kind = self.index.kind(event);
            let row = bins.iter().position(|(other, _)| *other == kind).unwrap_or_else(|| {
                bins.push((kind, vec![0; count as usize]));
                bins.len() - 1
            });
            bins[row].1[(u64::from(event.after) * count / ticks).min(count - 1) as usize] += 1;
        }
        bins.into_iter().map(|(kind, counts)| (kind.into(), counts.into())).collect()
    }
}

fn verdicts<R>(replay: &Replay<R>, segment: &Segment) -> io::Result<Vec<Verdict>> {
    replay.review.as_ref().map_or(Ok(Vec::new()), |review| review.verdicts(segment)).map_err(unreadable)
}

fn unreadable(_: Malformed) -> io::Error {
    io::Error::other("the mode cannot read this part of the recording")
}
