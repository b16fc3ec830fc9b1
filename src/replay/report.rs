//! What `replay` prints. Every list in it has a bound, so its size does not follow the match's length.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::players::Players;
use crate::mode::Segment;
use crate::protocol::text;
use crate::recording::{FileEnd, Gap, Header};
use crate::time::{TICK_RATE, Tick};

const MAX_LISTED: usize = 100;

/// How many there were, and the first of them.
#[derive(Debug, Serialize)]
pub(crate) struct List<T> {
    pub(crate) count: u64,
    pub(crate) first: Vec<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List { count: 0, first: Vec::new() }
    }
}

impl<T> List<T> {
    pub(super) fn push(&mut self, item: T) {
        self.extend(1, [item].into_iter());
    }

    pub(super) fn extend(&mut self, count: u64, first: impl Iterator<Item = T>) {
        self.count += count;
        self.first.extend(first.take(MAX_LISTED - self.first.len()));
    }
}

/// Something to be said of one moment.
#[derive(Debug, Serialize)]
pub(crate) struct Remark {
    pub(crate) tick: Tick,
    /// Since the match began.
    pub(crate) time_s: f64,
    pub(crate) account: Option<String>,
    pub(crate) text: String,
}

/// What `--max-rewind-ms` found.
#[derive(Debug, Default, Serialize)]
pub(crate) struct OtherWindow {
    pub(crate) max_rewind_ms: u64,
    pub(crate) hits_lost: u64,
    pub(crate) hits_gained: u64,
    pub(crate) changes: List<Remark>,
}

impl OtherWindow {
    pub(super) fn new(window: Duration) -> OtherWindow {
        OtherWindow { max_rewind_ms: window.as_millis() as u64, ..OtherWindow::default() }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) version: u32,
    pub(crate) match_id: String,
    pub(crate) room: String,
    pub(crate) mode: String,
    pub(crate) revision: u32,
    pub(crate) started: String,
    pub(crate) first_tick: Tick,
    /// The last that the file knows of, be it in a gap.
    pub(crate) last_tick: Tick,
    pub(crate) duration_s: f64,
    pub(crate) segments: u64,
    /// How many of the mode's records have each tag.
    pub(crate) records: BTreeMap<u8, u64>,
    pub(crate) ending: FileEnd,
    /// Where each chunk starts that had to be skipped.
    pub(crate) damaged_at: List<u64>,
    pub(crate) gaps: List<Gap>,
    /// Why nothing was played again, if nothing was.
    pub(crate) not_reviewed: Option<String>,
    pub(crate) agreed: u64,
    pub(crate) differences: List<Remark>,
    pub(crate) unchecked: List<Remark>,
    pub(crate) other_window: Option<OtherWindow>,
    pub(crate) players: Players,
    pub(crate) result: Option<serde_json::Value>,
}

impl Report {
    pub(super) fn new(header: &Header, not_reviewed: Option<&String>) -> Report {
        Report {
            version: header.version,
            match_id: header.match_id.clone(),
            room: header.room.clone(),
            mode: header.mode.clone(),
            revision: header.revision,
            started: header.started.clone(),
            first_tick: header.tick,
            last_tick: header.tick,
            duration_s: 0.0,
            segments: 0,
            records: BTreeMap::new(),
            ending: FileEnd::Complete,
            damaged_at: List::default(),
            gaps: List::default(),
            not_reviewed: not_reviewed.map(|why| text::reason(why)),
            agreed: 0,
            differences: List::default(),
            unchecked: List::default(),
            other_window: None,
            players: Players::default(),
            result: None,
        }
    }

    pub(crate) fn is_damaged(&self) -> bool {
        self.damaged_at.count > 0 || matches!(self.ending, FileEnd::Damaged(_))
    }

    /// What the file lacks, a sentence for each thing.
    pub(crate) fn flaws(&self) -> Vec<String> {
        let at = |tick| clock(seconds(tick, self.first_tick));
        let gaps = self.gaps.first.iter();
        let gaps =
            gaps.map(|gap| format!("{} to {} was not recorded ({}).", at(gap.first), at(gap.last + 1), gap.cause));
        let damage =
            self.damaged_at.first.iter().map(|byte| format!("The chunk at byte {byte} is damaged, and was skipped."));
        let unlisted = (self.gaps.count + self.damaged_at.count).saturating_sub((gaps.len() + damage.len()) as u64);
        let more = (unlisted > 0).then(|| format!("There are {unlisted} more gaps or damaged chunks."));
        let whole = clock(self.duration_s);
        let ending = match self.ending {
            FileEnd::Complete => None,
            FileEnd::Cut(byte) => Some(format!("The file is cut short at byte {byte}. It opens up to {whole}.")),
            FileEnd::Damaged(byte) => {
                Some(format!("The file is damaged at or before byte {byte}. It opens up to {whole}."))
            }
        };
        gaps.chain(damage).chain(more).chain(ending).collect()
    }

    pub(super) fn add_segment(&mut self, segment: &Segment) {
        let first = self.last_tick + u64::from(self.segments + self.gaps.count > 0);
        if !segment.continues() && segment.first() > first {
            self.add_gap(Gap { first, last: segment.first() - 1, cause: "missing".into() });
        }
        self.segments += 1;
        self.reach(segment.last());
        for record in segment.ticks().flat_map(|(_, records)| records.flatten()) {
            *self.records.entry(record.tag).or_default() += 1;
        }
    }

    pub(super) fn add_gap(&mut self, gap: Gap) {
        self.reach(gap.last);
        self.gaps.push(gap);
    }

    fn reach(&mut self, tick: Tick) {
        self.last_tick = self.last_tick.max(tick);
        self.duration_s = seconds(self.last_tick, self.first_tick);
    }
}

pub(super) fn seconds(tick: Tick, start: Tick) -> f64 {
    tick.since(start) as f64 / f64::from(TICK_RATE)
}

/// Such as `1:02.5`.
pub(super) fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0) as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}
