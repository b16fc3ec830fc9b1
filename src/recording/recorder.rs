//! The room's side of a recording: it gathers ticks into segments, and never touches a file.

use std::sync::Arc;

use super::archive::{Archive, Job};
use super::{Batch, Gap, Header, MAX_MESSAGE_BYTES, Opening};
use crate::mode::{Blueprint, MAX_MEMBERS, Member, Mode, Outbox, Segment};
use crate::protocol::{Player, PlayerId, Role};
use crate::rewind::HISTORY_TICKS;
use crate::time::{TICK_RATE, Tick};

/// A segment is closed before its second is up once it holds this much.
const FULL_BYTES: usize = 1 << 20;

/// Records one match. Call [`before_tick`](Self::before_tick) and [`after_tick`](Self::after_tick) around each tick.
pub(crate) struct Recorder {
    archive: Archive,
    opening: Arc<Opening>,
    /// With the tick at which each left, if it has.
    roster: Vec<(Member, Option<Tick>)>,
    sequence: u32,
    /// The first and last tick of the open segment.
    span: Option<(Tick, Tick)>,
    ticks: Vec<u8>,
    /// What has been dropped since the archive last took a segment.
    lost: Option<Gap>,
}

impl Recorder {
    /// Begins to record what is written to `out`. Call it before [`Room::start`](crate::mode::Room::start).
    pub(crate) fn start(
        archive: &Archive,
        (match_id, room, started): (&str, &str, &str),
        (mode, blueprint): (&dyn Mode, &Blueprint),
        out: &mut Outbox,
    ) -> Recorder {
        let level = blueprint.level.clone();
        let header = Header {
            version: blueprint.recording_version,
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
        (out.records, out.key_frame) = (Some(Vec::new()), true);
        let (archive, opening) = (archive.clone(), Arc::new(Opening { header, level }));
        Recorder { archive, opening, roster: Vec::new(), sequence: 0, span: None, ticks: Vec::new(), lost: None }
    }

    pub(crate) fn join(&mut self, player: &Player, account: &str, now: Tick) {
        if self.roster.len() >= MAX_MEMBERS {
            self.roster.retain(|(_, left)| left.is_none());
        }
        let (name, account, spectator) = (player.name.clone(), account.into(), player.role != Role::Player);
        self.roster.push((Member { id: player.id, since: now, name, account, team: player.team, spectator }, None));
    }

    /// The open segment and those after it have the new team.
    pub(crate) fn change_team(&mut self, player: &Player) {
        let holders = self.roster.iter_mut().filter(|(member, left)| member.id == player.id && left.is_none());
        holders.for_each(|(member, _)| member.team = player.team);
    }

    pub(crate) fn leave(&mut self, id: PlayerId, now: Tick) {
        let holders = self.roster.iter_mut().filter(|(member, _)| member.id == id);
        holders.for_each(|(_, left)| *left = left.or(Some(now)));
    }

    pub(crate) fn before_tick(&mut self, out: &mut Outbox) {
        let due = self.span.is_some_and(|(first, _)| out.now() >= first + TICK_RATE.into());
        if due || self.ticks.len() >= FULL_BYTES {
            self.close_segment();
        }
        out.key_frame = self.span.is_none();
    }

    pub(crate) fn after_tick(&mut self, out: &mut Outbox) {
        out.key_frame = false;
        let (now, Some(records)) = (out.now(), &mut out.records) else { return };
        // What is recorded after a match's last tick stands under the next.
        let (first, last, now) =
            self.span.map_or((now, Tick(0), now), |(first, last)| (first, last, now.max(last + 1)));
        Segment::put_tick(&mut self.ticks, now.0 - last.0, records);
        self.span = Some((first, now));
        records.clear();
    }

    /// Ends the file with the match's `result`, in JSON. `then` is called once, on any thread: with the file's name as
    /// soon as it has that name, or with `None` if it could not be completed.
    pub(crate) fn finish(
        mut self,
        out: &mut Outbox,
        result: String,
        then: impl FnOnce(Option<String>) + Send + 'static,
    ) {
        if out.records.as_ref().is_some_and(|records| !records.is_empty()) {
            self.after_tick(out);
        }
        (out.records, out.key_frame) = (None, false);
        self.close_segment();
        let (opening, lost, then) = (Arc::clone(&self.opening), self.lost.take(), Box::new(then));
        if let Err(Job::Finish { then, .. }) = self.archive.submit(Job::Finish { opening, lost, result, then }) {
            then(None);
        }
    }

    fn close_segment(&mut self) {
        let Some((first, last)) = self.span.take() else { return };
        let mut body = Vec::with_capacity(self.ticks.len() + 64 * self.roster.len());
        self.roster.iter().for_each(|(member, _)| member.put(&mut body));
        body.append(&mut self.ticks);
        // A shot can still meet someone who has left, for as long as the history holds them.
        self.roster.retain(|(_, left)| left.is_none_or(|left| last < left + HISTORY_TICKS as u64));

        let batch = Batch { sequence: self.sequence, first, last, body };
        self.sequence = self.sequence.wrapping_add(1);
        if batch.body.len() > MAX_MESSAGE_BYTES {
            return self.lose(&batch, "too_large");
        }
        let job = Job::Append { opening: Arc::clone(&self.opening), lost: self.lost.take(), batch };
        if let Err(Job::Append { lost, batch, .. }) = self.archive.submit(job) {
            self.lost = lost;
            self.lose(&batch, "slow_disk");
        }
    }

    fn lose(&mut self, batch: &Batch, cause: &str) {
        self.archive.counters().lost_segments.inc();
        if self.lost.is_none() {
            tracing::warn!(match_id = self.opening.header.match_id, cause, "the recording has a gap");
        }
        batch.lost(cause).merge_into(&mut self.lost);
    }
}
