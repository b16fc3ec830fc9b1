//! The results of replaying a recording, which means simulating the match again and comparing the outcomes.
//! `tickback replay` prints the [`Report`] as text or JSON, and the inspector sends the report to its page. Every list
//! in the report is capped, so the report's size does not grow with the match's length. The inspector is the web page
//! that plays a recording back.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::players::Players;
use crate::mode::Segment;
use crate::protocol::text;
use crate::recording::{FileEnd, Gap, Header};
use crate::time::{TICK_RATE, Tick};

const MAX_LISTED: usize = 100;

/// A list that counts all of its items, but keeps only the first `MAX_LISTED`.
#[derive(Debug, Serialize)]
pub(crate) struct CappedList<T> {
    pub(crate) count: u64,
    pub(crate) first: Vec<T>,
}

impl<T> Default for CappedList<T> {
    fn default() -> Self {
        CappedList { count: 0, first: Vec::new() }
    }
}

impl<T> CappedList<T> {
    pub(super) fn push(&mut self, item: T) {
        self.extend(1, [item].into_iter());
    }

    /// Counts `count` more items, and keeps as many items from `first` as fit.
    pub(super) fn extend(&mut self, count: u64, first: impl Iterator<Item = T>) {
        self.count += count;
        self.first.extend(first.take(MAX_LISTED - self.first.len()));
    }
}

/// A line of the report about one tick, such as a shot that was judged differently in the replay.
#[derive(Debug, Serialize)]
pub(crate) struct Remark {
    pub(crate) tick: Tick,
    /// The time since the match began, in seconds.
    pub(crate) time_s: f64,
    /// The account that the remark concerns, if any.
    pub(crate) account: Option<String>,
    pub(crate) text: String,
}

/// How the shots would have been judged with another limit on lag compensation, which `--max-rewind-ms` gives.
#[derive(Debug, Default, Serialize)]
pub(crate) struct OtherWindow {
    pub(crate) max_rewind_ms: u64,
    pub(crate) hits_lost: u64,
    pub(crate) hits_gained: u64,
    /// The verdicts (the server's judgements of pellets) that would change.
    pub(crate) changes: CappedList<Remark>,
}

impl OtherWindow {
    pub(super) fn new(window: Duration) -> OtherWindow {
        OtherWindow { max_rewind_ms: window.as_millis() as u64, ..OtherWindow::default() }
    }
}

/// Everything that a replay found. The fields up to `started` come from the file's header, and the field names are the
/// keys of `replay --json`.
#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) version: u32,
    pub(crate) match_id: String,
    pub(crate) room: String,
    pub(crate) mode: String,
    pub(crate) revision: u32,
    pub(crate) started: String,
    pub(crate) first_tick: Tick,
    /// The last tick that the file mentions, in a segment or in a gap.
    pub(crate) last_tick: Tick,
    pub(crate) duration_s: f64,
    /// The number of intact segments. A segment holds about a second of play.
    pub(crate) segments: u64,
    /// The number of records of each type, by tag. A record is one message that the game mode wrote to the recording.
    pub(crate) records: BTreeMap<u8, u64>,
    pub(crate) ending: FileEnd,
    /// The byte offset of each chunk that was skipped as damaged.
    pub(crate) damaged_at: CappedList<u64>,
    /// The ranges of ticks that the file lacks.
    pub(crate) gaps: CappedList<Gap>,
    /// The reason why nothing was replayed, or `None` if the mode reviewed the recording.
    pub(crate) not_reviewed: Option<String>,
    /// The number of a shooter's verdicts, or of a rollback game's frames, that came out the same as in the recording.
    pub(crate) agreed: u64,
    /// The verdicts or frames that came out differently.
    pub(crate) differences: CappedList<Remark>,
    /// The parts of the match that could not be replayed.
    pub(crate) unchecked: CappedList<Remark>,
    /// The facts that the mode found worth reading, such as where two clients' states differed.
    pub(crate) remarks: CappedList<Remark>,
    pub(crate) other_window: Option<OtherWindow>,
    pub(crate) players: Players,
    /// The match's result, or `None` if the file stops before the result.
    pub(crate) result: Option<serde_json::Value>,
}

impl Report {
    /// Returns an empty report for the recording that has `header`. `not_reviewed` is the reason why the recording
    /// cannot be replayed, if there is one.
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
            damaged_at: CappedList::default(),
            gaps: CappedList::default(),
            not_reviewed: not_reviewed.map(|why| text::reason(why)),
            agreed: 0,
            differences: CappedList::default(),
            unchecked: CappedList::default(),
            remarks: CappedList::default(),
            other_window: None,
            players: Players::default(),
            result: None,
        }
    }

    /// Returns whether any part of the file is corrupt. A file that is only truncated or has gaps is not damaged.
    pub(crate) fn is_damaged(&self) -> bool {
        self.damaged_at.count > 0 || matches!(self.ending, FileEnd::Damaged(_))
    }

    /// Returns a sentence for each gap, for each damaged chunk, and for a truncated or damaged ending.
    pub(crate) fn describe_file_faults(&self) -> Vec<String> {
        let at = |tick| format_clock(seconds_since(tick, self.first_tick));
        let gaps = self.gaps.first.iter();
        let gaps =
            gaps.map(|gap| format!("{} to {} was not recorded ({}).", at(gap.first), at(gap.last + 1), gap.cause));
        let damage =
            self.damaged_at.first.iter().map(|byte| format!("The chunk at byte {byte} is damaged, and was skipped."));
        let unlisted = (self.gaps.count + self.damaged_at.count).saturating_sub((gaps.len() + damage.len()) as u64);
        let more = (unlisted > 0).then(|| format!("There are {unlisted} more gaps or damaged chunks."));
        let duration = format_clock(self.duration_s);
        let ending = match self.ending {
            FileEnd::Complete => None,
            FileEnd::Cut(byte) => Some(format!("The file is cut short at byte {byte}. It opens up to {duration}.")),
            FileEnd::Damaged(byte) => {
                Some(format!("The file is damaged at or before byte {byte}. It opens up to {duration}."))
            }
        };
        gaps.chain(damage).chain(more).chain(ending).collect()
    }

    /// Counts `segment` and its records. If ticks are missing before the segment and no gap marks them, adds a gap.
    pub(super) fn add_segment(&mut self, segment: &Segment) {
        // The segment should start just after the previous segment or gap, or else at the match's first tick.
        let first = self.last_tick + u64::from(self.segments + self.gaps.count > 0);
        if !segment.continues() && segment.first() > first {
            self.add_gap(Gap { first, last: segment.first() - 1, cause: "missing".into() });
        }
        self.segments += 1;
        self.extend_to(segment.last_tick());
        for record in segment.ticks().flat_map(|(_, records)| records.flatten()) {
            *self.records.entry(record.tag).or_default() += 1;
        }
    }

    /// Lists `gap`, and counts its ticks in the match's duration.
    pub(super) fn add_gap(&mut self, gap: Gap) {
        self.extend_to(gap.last);
        self.gaps.push(gap);
    }

    /// Extends the match's known duration to include `tick`.
    fn extend_to(&mut self, tick: Tick) {
        self.last_tick = self.last_tick.max(tick);
        self.duration_s = seconds_since(self.last_tick, self.first_tick);
    }
}

/// Returns the time from `start` to `tick`, in seconds.
pub(super) fn seconds_since(tick: Tick, start: Tick) -> f64 {
    tick.since(start) as f64 / f64::from(TICK_RATE)
}

/// Formats `seconds` as minutes, seconds and tenths, such as `1:02.5`.
pub(super) fn format_clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0) as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}
