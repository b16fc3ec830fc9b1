//! The room's side of a recording. The room task owns a [`Recorder`], which gathers the records that the mode writes in
//! each tick into segments of about a second. The recorder hands each finished segment to the [`Archive`]'s writer
//! thread, and never touches a file itself.

use std::sync::Arc;

use super::archive::{Archive, Job};
use super::{Gap, Header, MAX_MESSAGE_BYTES, PendingSegment, Preamble};
use crate::mode::{Blueprint, MAX_MEMBERS, Member, Mode, Outbox, Segment};
use crate::protocol::{Player, PlayerId, Role};
use crate::rewind::HISTORY_TICKS;
use crate::time::{TICK_RATE, Tick};

/// A segment that reaches this size is closed before its second is over.
const FULL_SEGMENT_BYTES: usize = 1 << 20;

/// Records one match. Call [`before_tick`](Self::before_tick) and [`after_tick`](Self::after_tick) around each tick.
pub(crate) struct Recorder {
    archive: Archive,
    preamble: Arc<Preamble>,
    /// The members that segments must name, each with the tick at which the member left, if the member has left.
    roster: Vec<(Member, Option<Tick>)>,
    /// The number that the open segment will have.
    next_sequence: u32,
    /// The first and last tick of the open segment, or `None` if the segment has no ticks yet.
    open_span: Option<(Tick, Tick)>,
    /// The open segment's ticks, each with its records.
    encoded_ticks: Vec<u8>,
    /// The ticks that have been dropped since the archive last accepted a segment.
    unreported_gap: Option<Gap>,
}

impl Recorder {
    /// Starts a recording, and makes `out` collect the mode's records. `started` is the wall-clock time in RFC 3339.
    /// Call this before [`Room::start`](crate::mode::Room::start).
    pub(crate) fn start(
        archive: &Archive,
        (match_id, room, started): (&str, &str, &str),
        (mode, blueprint): (&dyn Mode, &Blueprint),
        out: &mut Outbox,
    ) -> Recorder {
        let level = blueprint.level.clone();
        let header = Header {
            version: super::VERSION,
            match_id: match_id.into(),
            room: room.into(),
            started: started.into(),
            tick: out.now(),
            mode: mode.name().into(),
            built_on: blueprint.built_on.filter(|&base| base != mode.name()).map(Into::into),
            revision: mode.revision(),
            level_bytes: level.as_ref().map_or(0, |level| level.bytes().len()),
            rules: serde_json::from_str(&blueprint.rules_json).unwrap_or_default(),
        };
        out.records = Some(Vec::new());
        out.key_frame = true;
        let preamble = Arc::new(Preamble { header, level });
        Recorder {
            archive: archive.clone(),
            preamble,
            roster: Vec::new(),
            next_sequence: 0,
            open_span: None,
            encoded_ticks: Vec::new(),
            unreported_gap: None,
        }
    }

    /// Adds a member who joined at the tick `now` to the roster. A full roster first forgets the members who have left.
    pub(crate) fn join(&mut self, player: &Player, account: &str, now: Tick) {
        if self.roster.len() >= MAX_MEMBERS {
            self.roster.retain(|(_, left_at)| left_at.is_none());
        }
        let member = Member {
            id: player.id,
            since: now,
            name: player.name.clone(),
            account: account.into(),
            team: player.team,
            spectator: player.role != Role::Player,
        };
        self.roster.push((member, None));
    }

    /// Updates the player's team in the roster of the open segment and of all later segments.
    pub(crate) fn change_team(&mut self, player: &Player) {
        for (member, left_at) in &mut self.roster {
            if member.id == player.id && left_at.is_none() {
                member.team = player.team;
            }
        }
    }

    /// Notes that the member `id` left at the tick `now`. The member stays in the roster for a while longer.
    pub(crate) fn leave(&mut self, id: PlayerId, now: Tick) {
        for (member, left_at) in &mut self.roster {
            if member.id == id && left_at.is_none() {
                *left_at = Some(now);
            }
        }
    }

    /// Closes the open segment if it is a second long or full. If this tick starts a segment, asks the mode for a key
    /// frame, which is a record of its whole state.
    pub(crate) fn before_tick(&mut self, out: &mut Outbox) {
        let is_second_over = self.open_span.is_some_and(|(first, _)| out.now() >= first + TICK_RATE.into());
        if is_second_over || self.encoded_ticks.len() >= FULL_SEGMENT_BYTES {
            self.close_segment();
        }
        out.key_frame = self.open_span.is_none();
    }

    /// Moves the records that the mode wrote in this tick from `out` to the open segment.
    pub(crate) fn after_tick(&mut self, out: &mut Outbox) {
        out.key_frame = false;
        let now = out.now();
        let Some(records) = &mut out.records else { return };
        let (first, previous, tick) = match self.open_span {
            // Records that are written after a match's last tick are filed under the following tick.
            Some((first, last)) => (first, last, now.max(last + 1)),
            None => (now, Tick(0), now),
        };
        Segment::put_tick(&mut self.encoded_ticks, tick.0 - previous.0, records);
        self.open_span = Some((first, tick));
        records.clear();
    }

    /// Ends the file with the match's `result`, in JSON. `on_done` is called once, on any thread. Its argument is the
    /// file's final name as soon as the file has that name, or `None` if the file could not be completed.
    pub(crate) fn finish(
        mut self,
        out: &mut Outbox,
        result: String,
        on_done: impl FnOnce(Option<String>) + Send + 'static,
    ) {
        if out.records.as_ref().is_some_and(|records| !records.is_empty()) {
            self.after_tick(out);
        }
        out.records = None;
        out.key_frame = false;
        self.close_segment();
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

    /// Encodes the roster and the gathered ticks as a segment, and submits the segment to the archive.
    fn close_segment(&mut self) {
        let Some((first, last)) = self.open_span.take() else { return };
        let mut body = Vec::with_capacity(self.encoded_ticks.len() + 64 * self.roster.len());
        self.roster.iter().for_each(|(member, _)| member.put(&mut body));
        body.append(&mut self.encoded_ticks);
        // A member who has left stays listed while the lag compensation history holds the member, since a rewound shot
        // can still hit that member.
        self.roster.retain(|(_, left_at)| left_at.is_none_or(|left_at| last < left_at + HISTORY_TICKS as u64));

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
