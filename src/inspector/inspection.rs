//! Answers the page's questions about one recording, from its index and the few segments that each needs.

use std::io::{self, Read, Seek};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::evidence;
use super::filter::{self, Filter};
use super::index::{Event, What};
use super::loader::{Loader, unreadable};
use super::shot::{self, Shot};
use crate::mode::{Death, Modes};
use crate::recording::OpenError;
use crate::replay::{Report, ShotWording};
use crate::time::{TICK_RATE, Tick};

const PAGE_ROWS: usize = 50;
const TIMELINE_BINS: u64 = 240;
/// Over the longest flight that an arena allows.
const LONGEST_FLIGHT_S: u32 = 31;

/// Which page of events is wanted: the one that starts at `offset`, or else the one that reaches `near`.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Page {
    offset: Option<usize>,
    /// In ticks since the match began.
    near: Option<u32>,
}

pub(crate) struct Inspection<R> {
    loader: Loader<R>,
}

impl<R: Read + Seek> Inspection<R> {
    /// Replays the whole recording once.
    pub(crate) fn open(source: R, modes: &Modes) -> Result<Inspection<R>, OpenError> {
        Loader::open(source, modes).map(|loader| Inspection { loader })
    }

    /// Asks all that the page can of the first seconds.
    #[cfg(any(test, fuzzing))]
    pub(crate) fn exercise(&mut self) {
        self.overview();
        let events = self.events(&Filter::default(), &Page::default()).unwrap_or_default();
        for link in events["rows"].as_array().into_iter().flatten().filter_map(|row| row["link"].as_str()).take(3) {
            assert!(self.shot(link).is_ok());
        }
        for json in (0..3).flat_map(|second| self.second(second)) {
            assert!(serde_json::from_str::<serde::de::IgnoredAny>(&json).is_ok());
        }
    }

    pub(crate) fn report(&self) -> &Report {
        &self.loader.replay.report
    }

    pub(super) fn overview(&self) -> Value {
        let review = self.loader.replay.review.as_ref();
        let scenery: Option<Value> = review.and_then(|review| serde_json::from_str(&review.scenery()).ok());
        json!({
            "report": self.report(),
            "flaws": self.report().flaws(),
            "kinds": filter::kinds(&self.loader.index, review.is_some_and(|review| review.hitboxes().is_some())),
            "evidence": evidence::table(&self.loader.index),
            "scenery": scenery.filter(Value::is_object).unwrap_or(json!({})),
        })
    }

    /// Nine little-endian floats for each triangle.
    pub(super) fn level(&self) -> Vec<u8> {
        let triangles = self.loader.replay.reader.level.iter().flat_map(|level| level.triangles());
        triangles.flatten().flatten().flat_map(f32::to_le_bytes).collect()
    }

    /// The segments that hold any of the match's `second`, and the shots that were under way in it.
    pub(crate) fn second(&mut self, second: u32) -> io::Result<String> {
        let first = self.report().first_tick + u64::from(second) * u64::from(TICK_RATE);
        let (mut tracers, mut parts) = (self.tracers(second)?, Vec::new());
        for place in self.loader.index.places(first..first + TICK_RATE.into()) {
            let segment = self.loader.replay.reader.segment(place)?;
            let moments =
                self.loader.replay.review.as_ref().map_or(Ok("[]".into()), |review| review.describe(&segment));
            let roster = segment
                .roster
                .iter()
                .map(|it| json!({"id": it.id, "since": it.since, "name": it.name, "account": it.account}));
            let (roster, tracers) = (Value::from_iter(roster), Value::from(std::mem::take(&mut tracers)));
            parts.push(format!(
                r#"{{"roster":{roster},"tracers":{tracers},"moments":{}}}"#,
                moments.map_err(unreadable)?
            ));
        }
        Ok(format!("[{}]", parts.join(",")))
    }

    /// One page of the events that `filter` accepts, and how all of them are spread over the match.
    pub(super) fn events(&mut self, filter: &Filter, page: &Page) -> io::Result<Value> {
        let selected = filter.select(&self.loader.index);
        let before = |near| selected.clone().take_while(|group| group[0].after < near).count();
        let total = selected.clone().count();
        let offset = page.offset.or(page.near.map(before)).unwrap_or(0).min(total.saturating_sub(1));
        let offset = offset - offset % PAGE_ROWS;
        let events = Vec::from_iter(selected.skip(offset).take(PAGE_ROWS).map(|group| group[0]));
        let mut rows = Vec::new();
        for event in &events {
            rows.extend(self.row(event)?);
        }
        Ok(json!({"total": total, "offset": offset, "page_rows": PAGE_ROWS, "rows": rows, "bins": self.bins(filter)}))
    }

    /// The shot that has the verdict which [`shot::link`] names.
    pub(crate) fn shot(&mut self, link: &str) -> io::Result<Option<Value>> {
        let Some(tick) = link.split('-').next().and_then(|tick| tick.parse().ok()) else { return Ok(None) };
        let Some((shots, name)) = self.loader.find(Tick(tick), |verdict| shot::link(verdict) == link)? else {
            return Ok(None);
        };
        let shot = shots.get(&name);
        let chosen = shot.and_then(|shot| shot.verdicts.iter().find(|verdict| shot::link(verdict) == link));
        Ok(shot.zip(chosen).map(|(shot, chosen)| shot.describe(chosen, &self.loader.replay.hitboxes)))
    }

    fn row(&mut self, event: &Event) -> io::Result<Option<Value>> {
        let tick = self.loader.index.tick(event);
        let mut row = json!({"tick": tick, "kind": filter::kind_of(&self.loader.index, &[*event]), "account": self.loader.index.account(event.account)});
        match event.what {
            What::Verdict(_) => {
                let shots = self.loader.shots(event.after / TICK_RATE)?;
                return Ok(shots
                    .get(&(event.after, event.name))
                    .map(|it| it.row(it.lead(), &self.loader.replay.hitboxes)));
            }
            What::Death => {
                let deaths = self.loader.index.deaths(tick..tick + 1);
                let Some(&death) = deaths.iter().find(|it| it.victim.0 as u8 == event.name[0]) else { return Ok(None) };
                row["death"] = self.death(&death)?;
            }
            What::Mark(_) => {}
        }
        Ok(Some(row))
    }

    fn death(&mut self, death: &Death) -> io::Result<Value> {
        let link = self
            .loader
            .find(death.tick, |it| death.is_by(it))?
            .and_then(|(shots, name)| shots.get(&name)?.killing(death).map(shot::link));
        let Some(segment) = &self.loader.segment_at(death.tick)? else { return Ok(Value::Null) };
        let wording = ShotWording { segment, hitboxes: &self.loader.replay.hitboxes, ending: None };
        let killer = death.by.filter(|&by| by != death.victim);
        Ok(json!({
            "victim": death.victim,
            "name": wording.name(death.victim, death.tick),
            "killer": killer,
            "by": killer.map_or(shot::cause_in_words(death).into(), |by| wording.name(by, death.tick)),
            "link": link,
        }))
    }

    fn tracers(&mut self, second: u32) -> io::Result<Vec<Value>> {
        let [earliest, first, end] = [second.saturating_sub(LONGEST_FLIGHT_S), second, second.saturating_add(1)]
            .map(|second| second.saturating_mul(TICK_RATE));
        let reaches = |event: &&Event| event.is_verdict() && event.after.saturating_add(event.lasts.into()) >= first;
        let under_way = self.loader.index.groups_within(earliest..end).filter_map(|group| group.iter().find(reaches));
        let mut tracers = Vec::new();
        for event in Vec::from_iter(under_way.copied()) {
            tracers
                .extend(self.loader.shots(event.after / TICK_RATE)?.get(&(event.after, event.name)).map(Shot::tracer));
        }
        Ok(tracers)
    }

    /// For each kind, how many events are in each of the equal parts of the match.
    fn bins(&self, filter: &Filter) -> Map<String, Value> {
        let ticks = self.report().last_tick.since(self.report().first_tick) as u64 + 1;
        let (count, mut bins) = (TIMELINE_BINS.min(ticks), Vec::<(&str, Vec<u32>)>::new());
        for group in filter.select(&self.loader.index) {
            let kind = filter::kind_of(&self.loader.index, group);
            let row = bins.iter().position(|(other, _)| *other == kind).unwrap_or_else(|| {
                bins.push((kind, vec![0; count as usize]));
                bins.len() - 1
            });
            bins[row].1[(u64::from(group[0].after) * count / ticks).min(count - 1) as usize] += 1;
        }
        bins.into_iter().map(|(kind, counts)| (kind.into(), counts.into())).collect()
    }
}
