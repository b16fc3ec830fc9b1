//! Answers the queries of the inspector (the web page that plays a recording back) about one recording, mostly as JSON.
//! Each HTTP route calls one method of [`Inspection`]. A method finds its events in the in-memory index, and reads from
//! the file only the few segments (of about a second each) that hold the details. An event is a *verdict* (the server's
//! judgement of one pellet), a death, or a *mark* (anything else that the game mode reports, such as a desync).

use std::io::{self, Read, Seek};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::evidence;
use super::filter::{self, Filter};
use super::index::{Event, EventKind};
use super::loader::{Loader, unreadable_error};
use super::shot::{self, Shot};
use crate::mode::{Member, Modes};
use crate::recording::OpenError;
use crate::replay::{Report, ShotWording};
use crate::shots::Death;
use crate::time::{TICK_RATE, Tick};

const PAGE_ROWS: usize = 50;
/// The most intervals into which the timeline divides a match.
const TIMELINE_BINS: u64 = 240;
/// An upper bound, in seconds, on the flight of any projectile that a room's config allows.
const LONGEST_FLIGHT_S: u32 = 31;

/// Chooses a page of the event list. `offset` takes precedence over `near`, and the default is the first page.
#[derive(Debug, Default, Deserialize)]
pub(super) struct PageRequest {
    /// The index of an event that the page must contain.
    offset: Option<usize>,
    /// A time, in ticks since the match began. The page contains the first event at or after that time.
    near: Option<u32>,
}

/// A recording that has been replayed and indexed, and is ready for queries.
pub(crate) struct Inspection<R> {
    loader: Loader<R>,
}

impl<R: Read + Seek> Inspection<R> {
    /// Replays the whole recording once to build its index.
    pub(crate) fn open(source: R, modes: &Modes) -> Result<Inspection<R>, OpenError> {
        Loader::open(source, modes).map(|loader| Inspection { loader })
    }

    /// Runs the page's queries on the first few shots and seconds, so that tests and fuzzers can look for panics.
    #[cfg(any(test, fuzzing))]
    pub(crate) fn exercise(&mut self) {
        self.overview();
        let events = self.events(&Filter::default(), &PageRequest::default()).unwrap_or_default();
        for link in events["rows"].as_array().into_iter().flatten().filter_map(|row| row["link"].as_str()).take(3) {
            assert!(self.shot(link).is_ok());
        }
        for json in (0..3).flat_map(|second| self.playback_json(second)) {
            assert!(serde_json::from_str::<serde::de::IgnoredAny>(&json).is_ok());
        }
    }

    /// Returns the replay's report, which describes the match and says whether simulating it again gave the recorded
    /// outcomes.
    pub(crate) fn report(&self) -> &Report {
        &self.loader.replay.report
    }

    /// Returns the data that the page loads once for a match: the replay's report, the file's faults, the kinds to
    /// filter by, the evidence table (each player's counts of shots and of signs of lag or cheating), and the scenery
    /// (the mode's data that holds for the whole match).
    pub(super) fn overview(&self) -> Value {
        let review = self.loader.replay.review.as_ref();
        let scenery: Option<Value> = review.and_then(|review| serde_json::from_str(&review.scenery()).ok());
        let has_shots = self.loader.replay.shot_review.is_some();
        json!({
            "report": self.report(),
            "flaws": self.report().describe_file_faults(),
            "kinds": filter::available_kinds(&self.loader.index, has_shots),
            "evidence": evidence::table(&self.loader.index),
            "scenery": scenery.filter(Value::is_object).unwrap_or(json!({})),
        })
    }

    /// Returns the level's mesh as nine little-endian `f32` coordinates for each triangle.
    pub(super) fn level_bytes(&self) -> Vec<u8> {
        let triangles = self.loader.replay.reader.level.iter().flat_map(|level| level.triangles());
        triangles.flatten().flatten().flat_map(f32::to_le_bytes).collect()
    }

    /// Returns the data for playing one `second` of the match, counted from 0. The JSON array has an entry for each
    /// segment that overlaps the second, with the segment's roster (its players and spectators) and the mode's
    /// description of each moment. The first entry also has the tracers (the lines to draw) of the shots that were in
    /// flight during the second.
    pub(crate) fn playback_json(&mut self, second: u32) -> io::Result<String> {
        let first = self.report().first_tick + u64::from(second) * u64::from(TICK_RATE);
        let mut tracers = self.tracers(second)?;
        let mut parts = Vec::new();
        for location in self.loader.index.segment_locations(first..first + TICK_RATE.into()) {
            let segment = self.loader.replay.reader.read_segment_at(location)?;
            let moments =
                self.loader.replay.review.as_ref().map_or(Ok("[]".into()), |review| review.describe(&segment));
            let member_json = |member: &Member| json!({"id": member.id, "since": member.joined_at, "name": member.name, "account": member.account});
            let roster = segment.roster.iter().map(member_json);
            let roster = Value::from_iter(roster);
            let tracers = Value::from(std::mem::take(&mut tracers));
            parts.push(format!(
                r#"{{"roster":{roster},"tracers":{tracers},"moments":{}}}"#,
                moments.map_err(unreadable_error)?
            ));
        }
        Ok(format!("[{}]", parts.join(",")))
    }

    /// Returns one page of the events that `filter` accepts, their total number, and their histogram for the timeline.
    pub(super) fn events(&mut self, filter: &Filter, page: &PageRequest) -> io::Result<Value> {
        let selected = filter.select(&self.loader.index);
        let count_before = |near| selected.clone().take_while(|group| group[0].match_tick < near).count();
        let total = selected.clone().count();
        let offset = page.offset.or(page.near.map(count_before)).unwrap_or(0).min(total.saturating_sub(1));
        let offset = offset - offset % PAGE_ROWS;
        let events = Vec::from_iter(selected.skip(offset).take(PAGE_ROWS).map(|group| group[0]));
        let mut rows = Vec::new();
        for event in &events {
            rows.extend(self.row(event)?);
        }
        let bins = self.timeline_bins(filter);
        Ok(json!({"total": total, "offset": offset, "page_rows": PAGE_ROWS, "rows": rows, "bins": bins}))
    }

    /// Returns the details of the shot that has the verdict `link`, or `None` if no verdict matches. A link is a
    /// verdict's id in URLs, and starts with the verdict's tick (see [`shot::link`]).
    pub(crate) fn shot(&mut self, link: &str) -> io::Result<Option<Value>> {
        let Some(tick) = link.split('-').next().and_then(|tick| tick.parse().ok()) else { return Ok(None) };
        let Some((shots, shot_id)) = self.loader.find_shot(Tick(tick), |verdict| shot::link(verdict) == link)? else {
            return Ok(None);
        };
        let shot = shots.get(&shot_id);
        let chosen = shot.and_then(|shot| shot.verdicts.iter().find(|verdict| shot::link(verdict) == link));
        Ok(shot.zip(chosen).map(|(shot, chosen)| shot.describe(chosen, &self.loader.replay.hitboxes)))
    }

    /// Returns the row of the event list for `event`, or `None` if the event's details cannot be found.
    fn row(&mut self, event: &Event) -> io::Result<Option<Value>> {
        let tick = self.loader.index.tick_of(event);
        let kind = filter::kind_of(&self.loader.index, &[*event]);
        let mut row = json!({"tick": tick, "kind": kind, "account": self.loader.index.account(event.account)});
        match event.kind {
            EventKind::Verdict(_) => {
                let shots = self.loader.shots_fired_in(event.match_tick / TICK_RATE)?;
                return Ok(shots
                    .get(&(event.match_tick, event.key))
                    .map(|shot| shot.row(shot.primary_verdict(), &self.loader.replay.hitboxes)));
            }
            EventKind::Death => {
                let deaths = self.loader.index.deaths(tick..tick + 1);
                // The first byte of a death's key is the low byte of the victim's id.
                let Some(&death) = deaths.iter().find(|death| death.victim.0 as u8 == event.key[0]) else {
                    return Ok(None);
                };
                row["death"] = self.describe_death(&death)?;
            }
            EventKind::Mark(_) => {}
        }
        Ok(Some(row))
    }

    /// Returns a death's victim, its killer or other cause, and a link to the fatal shot if there was such a shot.
    /// Returns null if the recording lacks the death's tick.
    fn describe_death(&mut self, death: &Death) -> io::Result<Value> {
        let link = self
            .loader
            .find_shot(death.tick, |verdict| death.is_caused_by(verdict))?
            .and_then(|(shots, shot_id)| shots.get(&shot_id)?.killing_verdict(death).map(shot::link));
        let Some(segment) = &self.loader.segment_at(death.tick)? else { return Ok(Value::Null) };
        let wording = ShotWording { segment, hitboxes: &self.loader.replay.hitboxes, victim_death: None };
        let killer = death.killer.filter(|&killer| killer != death.victim);
        Ok(json!({
            "victim": death.victim,
            "name": wording.player_name(death.victim, death.tick),
            "killer": killer,
            "by": killer.map_or(shot::describe_cause(death).into(), |killer| wording.player_name(killer, death.tick)),
            "link": link,
        }))
    }

    /// Returns the data for drawing each shot that was fired in `second`, or was still in flight during that second.
    fn tracers(&mut self, second: u32) -> io::Result<Vec<Value>> {
        let [earliest, first, end] = [second.saturating_sub(LONGEST_FLIGHT_S), second, second.saturating_add(1)]
            .map(|second| second.saturating_mul(TICK_RATE));
        let is_in_flight =
            |event: &&Event| event.is_verdict() && event.match_tick.saturating_add(event.flight_ticks.into()) >= first;
        let under_way =
            self.loader.index.groups_within(earliest..end).filter_map(|group| group.iter().find(is_in_flight));
        let mut tracers = Vec::new();
        for event in Vec::from_iter(under_way.copied()) {
            tracers.extend(
                self.loader
                    .shots_fired_in(event.match_tick / TICK_RATE)?
                    .get(&(event.match_tick, event.key))
                    .map(Shot::tracer),
            );
        }
        Ok(tracers)
    }

    /// Divides the match into equal intervals, and returns for each kind the number of filtered events in each
    /// interval.
    fn timeline_bins(&self, filter: &Filter) -> Map<String, Value> {
        let ticks = self.report().last_tick.since(self.report().first_tick) as u64 + 1;
        let count = TIMELINE_BINS.min(ticks);
        let mut bins = Vec::<(&str, Vec<u32>)>::new();
        for group in filter.select(&self.loader.index) {
            let kind = filter::kind_of(&self.loader.index, group);
            let row = bins.iter().position(|(other, _)| *other == kind).unwrap_or_else(|| {
                bins.push((kind, vec![0; count as usize]));
                bins.len() - 1
            });
            let bin = (u64::from(group[0].match_tick) * count / ticks).min(count - 1);
            bins[row].1[bin as usize] += 1;
        }
        bins.into_iter().map(|(kind, counts)| (kind.into(), counts.into())).collect()
    }
}
