//! Gathers the records that a mode writes in each tick into the segments of a recording, each about a second long.
//!
//! The `RoomMachine` (a room's logic, with no I/O) owns a [`SegmentBuilder`] while a match is being recorded, and
//! passes each finished segment to its host. The `recording` module stores the segments in a file. The *host* is the
//! code that drives a room and does its I/O, such as the server's room task, and is never a player.
//!
//! A *record* is one of the game mode's own messages to the recording, which the mode writes into its `Outbox`. The
//! *roster* at the start of each segment lists the room's players and spectators.

use crate::mode::{MAX_MEMBERS, Member, Outbox, Segment};
use crate::protocol::{Player, PlayerId, Role};
use crate::rewind::HISTORY_TICKS;
use crate::time::{TICK_RATE, Tick};

/// A segment that reaches this size is closed before its second is over.
const FULL_SEGMENT_BYTES: usize = 1 << 20;

/// A finished segment, which covers the ticks from `first` to `last`.
#[derive(Debug)]
pub(crate) struct RecordedSegment {
    pub(crate) first: Tick,
    pub(crate) last: Tick,
    /// The encoded roster, and then each tick's records.
    pub(crate) body: Vec<u8>,
}

/// Builds the segments of one match. Call [`before_tick`](Self::before_tick) and [`after_tick`](Self::after_tick)
/// around each tick.
#[derive(Default)]
pub(crate) struct SegmentBuilder {
    /// The members that segments must name, each with the tick at which the member left, if the member has left.
    roster: Vec<(Member, Option<Tick>)>,
    /// The first and last tick of the open segment, or `None` if the segment has no ticks yet.
    open_span: Option<(Tick, Tick)>,
    /// The open segment's ticks before the last, each with its records.
    encoded_ticks: Vec<u8>,
    /// The number of ticks from the previous tick to the open segment's last tick, while that tick is not yet encoded.
    last_tick_gap: Option<u64>,
    /// The records of the last tick. The mode can add to them until the next tick begins.
    last_tick_records: Vec<u8>,
}

impl SegmentBuilder {
    /// Makes `out` collect the mode's records. Call this before [`Room::start`](crate::mode::Room::start).
    pub(crate) fn start(out: &mut Outbox) -> SegmentBuilder {
        out.records = Some(Vec::new());
        out.is_key_frame = true;
        SegmentBuilder::default()
    }

    /// Adds a member who joined at the tick `now` to the roster. A full roster first forgets the members who have left.
    pub(crate) fn join(&mut self, player: &Player, account: &str, now: Tick) {
        if self.roster.len() >= MAX_MEMBERS {
            self.roster.retain(|(_, left_at)| left_at.is_none());
        }
        let member = Member {
            id: player.id,
            joined_at: now,
            name: player.name.clone(),
            account: account.into(),
            team: player.team,
            is_spectator: player.role != Role::Player,
        };
        self.roster.push((member, None));
    }

    /// Updates the player's team in the roster of the open segment and of all later segments.
    pub(super) fn change_team(&mut self, player: &Player) {
        for (member, left_at) in &mut self.roster {
            if member.id == player.id && left_at.is_none() {
                member.team = player.team;
            }
        }
    }

    /// Notes that the member `id` left at the tick `now`. The member stays in the roster for a while longer.
    pub(super) fn leave(&mut self, id: PlayerId, now: Tick) {
        for (member, left_at) in &mut self.roster {
            if member.id == id && left_at.is_none() {
                *left_at = Some(now);
            }
        }
    }

    /// Closes and returns the open segment if it is a second long or full. If this tick starts a segment, asks the mode
    /// for a key frame, which is a record of its whole state.
    pub(crate) fn before_tick(&mut self, out: &mut Outbox) -> Option<RecordedSegment> {
        self.encode_last_tick();
        let is_second_over = self.open_span.is_some_and(|(first, _)| out.now() >= first + TICK_RATE.into());
        let is_full = self.encoded_ticks.len() >= FULL_SEGMENT_BYTES;
        let finished = if is_second_over || is_full { self.close_segment() } else { None };
        out.is_key_frame = self.open_span.is_none();
        finished
    }

    /// Moves the records that the mode wrote in this tick from `out` to the open segment.
    pub(crate) fn after_tick(&mut self, out: &mut Outbox) {
        self.encode_last_tick();
        out.is_key_frame = false;
        let now = out.now();
        let Some(records) = &mut out.records else { return };
        let (first, previous, tick) = match self.open_span {
            // Records that are written after a match's last tick are filed under the following tick.
            Some((first, last)) => (first, last, now.max(last + 1)),
            None => (now, Tick(0), now),
        };
        self.last_tick_gap = Some(tick.0 - previous.0);
        self.last_tick_records.append(records);
        self.open_span = Some((first, tick));
    }

    /// Moves the records that the mode wrote between two ticks from `out` to the earlier tick. The later tick may start
    /// a new segment, whose key frame already includes what those records describe.
    pub(super) fn between_ticks(&mut self, out: &mut Outbox) {
        if let Some(records) = out.records.as_mut().filter(|_| self.last_tick_gap.is_some()) {
            self.last_tick_records.append(records);
        }
    }

    /// Stops `out` from collecting records, and returns the last segment if it has any ticks.
    pub(crate) fn finish(mut self, out: &mut Outbox) -> Option<RecordedSegment> {
        if out.records.as_ref().is_some_and(|records| !records.is_empty()) {
            self.after_tick(out);
        }
        out.records = None;
        out.is_key_frame = false;
        self.encode_last_tick();
        self.close_segment()
    }

    /// Adds the last tick to the encoded ticks, unless it is already there.
    fn encode_last_tick(&mut self) {
        if let Some(gap) = self.last_tick_gap.take() {
            Segment::encode_tick(&mut self.encoded_ticks, gap, &self.last_tick_records);
            self.last_tick_records.clear();
        }
    }

    /// Encodes the roster and the gathered ticks as a segment. Returns `None` if no tick has been gathered.
    fn close_segment(&mut self) -> Option<RecordedSegment> {
        let (first, last) = self.open_span.take()?;
        let mut body = Vec::with_capacity(self.encoded_ticks.len() + 64 * self.roster.len());
        self.roster.iter().for_each(|(member, _)| member.encode(&mut body));
        body.append(&mut self.encoded_ticks);
        // A member who has left stays listed while the lag compensation history holds the member, since a rewound shot
        // can still hit that member.
        self.roster.retain(|(_, left_at)| left_at.is_none_or(|left_at| last < left_at + HISTORY_TICKS as u64));
        Some(RecordedSegment { first, last, body })
    }
}
