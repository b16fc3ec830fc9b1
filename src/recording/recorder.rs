//! The part of recording that runs in a room's task, which drives one game session. The task owns a [`Recorder`] for
//! each recorded match, and gives it the segments that the `RoomMachine` (a room's logic, with no I/O) has gathered. A
//! *segment* is about a second of play, and a *gap* marks ticks that could not be recorded. The recorder hands each
//! segment to the [`Archive`]'s writer thread, and never touches a file itself.

use std::sync::Arc;

use super::archive::{Archive, Job};
use super::{Gap, Header, MAX_MESSAGE_BYTES, PendingSegment, Preamble};
use crate::mode::{Blueprint, Mode};
use crate::room::RecordedSegment;
use crate::time::Tick;

/// The recording of one match, on its way to the archive.
pub(crate) struct Recorder {
    archive: Archive,
    /// The header and the level (the map's geometry), which open the file.
    preamble: Arc<Preamble>,
    /// The number that the next segment will have.
    next_sequence: u32,
    /// The ticks that have been dropped since the archive last accepted a segment.
    unreported_gap: Option<Gap>,
}

impl Recorder {
    /// Starts the recording of a match that began at `tick`. `started` is the wall-clock time of that tick in RFC 3339.
    /// `blueprint` is the room's checked config, which gives the level and the settings of the game `mode`. No file is
    /// created until the first segment is stored.
    pub(crate) fn start(
        archive: &Archive,
        match_id: &str,
        room: &str,
        started: &str,
        tick: Tick,
        mode: &dyn Mode,
        blueprint: &Blueprint,
    ) -> Recorder {
        let level = blueprint.level.clone();
        let header = Header {
            version: super::VERSION,
            match_id: match_id.into(),
            room: room.into(),
            started: started.into(),
            tick,
            mode: mode.name().into(),
            built_on: blueprint.reviewable_as.filter(|&base| base != mode.name()).map(Into::into),
            revision: mode.revision(),
            level_bytes: level.as_ref().map_or(0, |level| level.bytes().len()),
            rules: serde_json::from_str(&blueprint.rules_json).unwrap_or_default(),
        };
        let preamble = Arc::new(Preamble { header, level });
        Recorder { archive: archive.clone(), preamble, next_sequence: 0, unreported_gap: None }
    }

    /// Ends the file with the match's `result`, in JSON. `on_done` is called once, on any thread. Its argument is the
    /// file's final name as soon as the file has that name, or `None` if the file could not be completed.
    pub(crate) fn finish(mut self, result: String, on_done: impl FnOnce(Option<String>) + Send + 'static) {
        let job = Job::Finish {
            preamble: Arc::clone(&self.preamble),
            gap_before: self.unreported_gap.take(),
            result,
            on_done: Box::new(on_done),
        };
        if let Err(Job::Finish { on_done, .. }) = self.archive.submit(job) {
            on_done(None);
        }
    }

    /// Submits the match's next segment to the archive. A segment that the archive cannot take becomes a gap.
    pub(crate) fn store(&mut self, RecordedSegment { first, last, body }: RecordedSegment) {
        let segment = PendingSegment { sequence: self.next_sequence, first, last, body };
        self.next_sequence = self.next_sequence.wrapping_add(1);
        if segment.body.len() > MAX_MESSAGE_BYTES {
            return self.record_loss(&segment, "too_large");
        }
        let job = Job::Append { preamble: Arc::clone(&self.preamble), gap_before: self.unreported_gap.take(), segment };
        if let Err(Job::Append { gap_before, segment, .. }) = self.archive.submit(job) {
            self.unreported_gap = gap_before;
            self.record_loss(&segment, "slow_disk");
        }
    }

    /// Counts a dropped segment and adds its ticks to the unreported gap. Logs a warning when a new gap starts.
    fn record_loss(&mut self, segment: &PendingSegment, cause: &str) {
        self.archive.counters().lost_segments.inc();
        if self.unreported_gap.is_none() {
            tracing::warn!(match_id = self.preamble.header.match_id, cause, "the recording has a gap");
        }
        segment.to_gap(cause).merge_into(&mut self.unreported_gap);
    }
}
