//! Encodes and decodes a segment, which is about one second of a recording.
//!
//! A segment's body is a sequence of tagged messages, which list the room's members and hold the records of each tick.
//! A *record* is a message that the game mode wrote for the recording. The recorder writes the body with
//! `Member::encode` and `Segment::encode_tick`. The recording's reader decodes the body, and passes the `Segment` to
//! the mode's `Review`, which simulates the segment again.

use std::ops::Range;

use crate::protocol::{Malformed, Messages, PlayerId, put, put_message, put_message_with, text};
use crate::time::Tick;

/// The tag of a message that describes one `Member`.
const MEMBER_TAG: u8 = 0;
/// The tag of a message that holds one tick's records.
const TICK_TAG: u8 = 1;

/// The most members that a segment can list, including members who have just left.
pub(crate) const MAX_MEMBERS: usize = 8192;
const MAX_ACCOUNT_BYTES: usize = 256;
const MAX_TICKS: usize = 64;

/// A player or a spectator in a segment's roster. Ids are reused, so several members can have the same id in turn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Member {
    pub(crate) id: PlayerId,
    /// The tick at which the member joined, or tick 0 if the member joined before the match began.
    pub(crate) joined_at: Tick,
    pub(crate) name: String,
    /// The player's lasting identity: the account in the join token, or else the player's name.
    pub(crate) account: String,
    pub(crate) team: Option<u8>,
    pub(crate) is_spectator: bool,
}

impl Member {
    /// Appends this member to a segment's `body`.
    pub(crate) fn encode(&self, body: &mut Vec<u8>) {
        put_message(
            body,
            MEMBER_TAG,
            &(self.id, self.joined_at, &self.name, &self.account, self.team, self.is_spectator),
        );
    }
}

/// The part of a recording from one key frame up to the next, which is about one second. A key frame is a tick in which
/// the room records its whole state. See [`Outbox::is_key_frame`](super::Outbox::is_key_frame).
#[derive(Clone, Debug)]
pub struct Segment {
    /// Everyone who was in the room during the segment.
    pub(crate) roster: Vec<Member>,
    /// The encoded segment.
    pub(crate) body: Vec<u8>,
    /// Each tick, with the range of its records in `body`. The list is never empty, and its ticks increase.
    ticks: Vec<(Tick, Range<usize>)>,
    /// Whether this segment directly follows the previous segment. The recording's reader sets this field.
    pub(crate) continues: bool,
}

impl Segment {
    /// Iterates over the ticks that the room ran. Each tick comes with the messages that the room recorded in that
    /// tick, and then any that it recorded [between ticks](super::Room::between_ticks).
    pub fn ticks(&self) -> impl Iterator<Item = (Tick, Messages<'_>)> {
        self.ticks.iter().map(|(tick, records)| (*tick, Messages::new(&self.body[records.clone()])))
    }

    /// Returns whether this segment directly follows the segment that was read last. Returns false for the first
    /// segment, and after a gap in the recording.
    pub fn continues(&self) -> bool {
        self.continues
    }

    /// Returns the players, without the spectators, who had joined by `tick`.
    pub fn players_at(&self, tick: Tick) -> impl Iterator<Item = PlayerId> {
        self.roster
            .iter()
            .filter(move |member| !member.is_spectator && member.joined_at <= tick)
            .map(|member| member.id)
    }

    /// Returns the first tick of the segment.
    pub fn first(&self) -> Tick {
        self.ticks[0].0
    }

    /// Returns the last tick of the segment.
    pub(crate) fn last_tick(&self) -> Tick {
        self.ticks[self.ticks.len() - 1].0
    }

    /// Returns the member who held `id` at `tick`. If nobody held `id` yet, returns the id's earliest holder. Returns
    /// `None` if no member of the segment has `id`.
    pub(crate) fn member(&self, id: PlayerId, tick: Tick) -> Option<&Member> {
        let mut holders = self.roster.iter().filter(|member| member.id == id);
        holders.clone().rfind(|member| member.joined_at <= tick).or_else(|| holders.next())
    }

    /// Appends one tick and its `records` to a segment's `body`. For a segment's first tick, `ticks_since_previous`
    /// counts from tick 0.
    pub(crate) fn encode_tick(body: &mut Vec<u8>, ticks_since_previous: u64, records: &[u8]) {
        put_message_with(body, TICK_TAG, |body| {
            put(body, &ticks_since_previous);
            body.extend_from_slice(records);
        });
    }

    /// Decodes a segment's `body`, and skips messages with unknown tags. Returns an error if the body is malformed, has
    /// no ticks, repeats a tick, or has too many ticks or members.
    pub(crate) fn decode(body: Vec<u8>) -> Result<Segment, Malformed> {
        let mut roster = Vec::new();
        let mut ticks: Vec<(Tick, Range<usize>)> = Vec::new();
        for message in Messages::new(&body) {
            let message = message?;
            match message.tag {
                MEMBER_TAG if roster.len() < MAX_MEMBERS => {
                    let (id, since, name, account, team, spectator) = message.decode()?;
                    let name = text::name(name);
                    let account = text::clean(account, MAX_ACCOUNT_BYTES);
                    roster.push(Member { id, joined_at: since, name, account, team, is_spectator: spectator });
                }
                TICK_TAG if ticks.len() < MAX_TICKS => {
                    let mut records = message.reader();
                    let ticks_since_previous = records.take::<u64>()?;
                    let previous = ticks.last().map(|(tick, _)| *tick);
                    let tick = Tick::try_from((previous.unwrap_or_default() + ticks_since_previous).0)
                        .map_err(|_| Malformed)?;
                    if previous == Some(tick) {
                        return Err(Malformed);
                    }
                    // The unread bytes are a slice of `body`, so the difference of the addresses is their offset.
                    let start = records.0.as_ptr().addr() - body.as_ptr().addr();
                    ticks.push((tick, start..start + records.0.len()));
                }
                MEMBER_TAG | TICK_TAG => return Err(Malformed),
                _ => {}
            }
        }
        if ticks.is_empty() { Err(Malformed) } else { Ok(Segment { roster, body, ticks, continues: false }) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_id_names_whoever_held_it_at_the_time() {
        let mut body = Vec::new();
        for (since, name) in [(0, "first"), (130, "second\n")] {
            Member { id: PlayerId(3), joined_at: Tick(since), name: name.into(), ..Member::default() }
                .encode(&mut body);
        }
        Segment::encode_tick(&mut body, 120, &[]);
        Segment::encode_tick(&mut body, 15, &[20, 1, 7]);
        let segment = Segment::decode(body).unwrap();
        let name = |tick| segment.member(PlayerId(3), Tick(tick)).unwrap().name.as_str();
        assert_eq!([name(129), name(130)], ["first", "second\u{fffd}"]);
        let ticks: Vec<_> = segment.ticks().map(|(tick, records)| (tick.0, records.count())).collect();
        assert_eq!(ticks, [(120, 0), (135, 1)]);
    }
}
