//! About a second of a recording: who was in the room, and what it recorded at each tick.

use std::ops::Range;

use crate::protocol::{Malformed, Messages, PlayerId, put, put_message, put_message_with, text};
use crate::time::Tick;

const MEMBER: u8 = 0;
const TICK: u8 = 1;

/// The most members that a segment names, those who have just left included.
pub(crate) const MAX_MEMBERS: usize = 8192;
const MAX_ACCOUNT_BYTES: usize = 256;
const MAX_TICKS: usize = 64;

/// One holder of a player id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Member {
    pub(crate) id: PlayerId,
    /// When it joined; tick 0 if that was before the match.
    pub(crate) since: Tick,
    pub(crate) name: String,
    pub(crate) account: String,
    pub(crate) team: Option<u8>,
    pub(crate) spectator: bool,
}

impl Member {
    pub(crate) fn put(&self, body: &mut Vec<u8>) {
        put_message(body, MEMBER, &(self.id, self.since, &self.name, &self.account, self.team, self.spectator));
    }
}

/// The records from one key frame up to the next. See [`Outbox::is_key_frame`](super::Outbox::is_key_frame).
#[derive(Clone, Debug)]
pub struct Segment {
    pub(crate) roster: Vec<Member>,
    pub(crate) body: Vec<u8>,
    /// Never empty, and in rising order.
    ticks: Vec<(Tick, Range<usize>)>,
    pub(crate) continues: bool,
}

impl Segment {
    /// Each tick that the room ran, with what it recorded in that tick and since the one before.
    pub fn ticks(&self) -> impl Iterator<Item = (Tick, Messages<'_>)> {
        self.ticks.iter().map(|(tick, records)| (*tick, Messages::new(&self.body[records.clone()])))
    }

    /// Whether it directly follows the segment that was checked last. It does not at the start, or after a gap.
    pub fn continues(&self) -> bool {
        self.continues
    }

    /// Returns the players, without the spectators, who had joined by `tick`.
    pub fn players_at(&self, tick: Tick) -> impl Iterator<Item = PlayerId> {
        self.roster.iter().filter(move |member| !member.spectator && member.since <= tick).map(|member| member.id)
    }

    /// Returns the first tick of the segment.
    pub fn first(&self) -> Tick {
        self.ticks[0].0
    }

    pub(crate) fn last(&self) -> Tick {
        self.ticks[self.ticks.len() - 1].0
    }

    /// Who held `id` at `tick`, or failing that its earliest holder.
    pub(crate) fn member(&self, id: PlayerId, tick: Tick) -> Option<&Member> {
        let mut holders = self.roster.iter().filter(|member| member.id == id);
        holders.clone().rfind(|member| member.since <= tick).or_else(|| holders.next())
    }

    /// Appends a tick that comes `after` ticks later than the one before it. A segment's first counts from tick 0.
    pub(crate) fn put_tick(body: &mut Vec<u8>, after: u64, records: &[u8]) {
        put_message_with(body, TICK, |body| {
            put(body, &after);
            body.extend_from_slice(records);
        });
    }

    pub(crate) fn decode(body: Vec<u8>) -> Result<Segment, Malformed> {
        let (mut roster, mut ticks) = (Vec::new(), Vec::<(Tick, Range<usize>)>::new());
        for message in Messages::new(&body) {
            let message = message?;
            match message.tag {
                MEMBER if roster.len() < MAX_MEMBERS => {
                    let (id, since, name, account, team, spectator) = message.decode()?;
                    let (name, account) = (text::name(name), text::clean(account, MAX_ACCOUNT_BYTES));
                    roster.push(Member { id, since, name, account, team, spectator });
                }
                TICK if ticks.len() < MAX_TICKS => {
                    let mut records = message.reader();
                    let (after, previous) = (records.take::<u64>()?, ticks.last().map(|(tick, _)| *tick));
                    let tick = Tick::try_from((previous.unwrap_or_default() + after).0).map_err(|_| Malformed)?;
                    if previous == Some(tick) {
                        return Err(Malformed);
                    }
                    let start = records.0.as_ptr().addr() - body.as_ptr().addr();
                    ticks.push((tick, start..start + records.0.len()));
                }
                MEMBER | TICK => return Err(Malformed),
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
            Member { id: PlayerId(3), since: Tick(since), name: name.into(), ..Member::default() }.put(&mut body);
        }
        Segment::put_tick(&mut body, 120, &[]);
        Segment::put_tick(&mut body, 15, &[20, 1, 7]);
        let segment = Segment::decode(body).unwrap();
        let name = |tick| segment.member(PlayerId(3), Tick(tick)).unwrap().name.as_str();
        assert_eq!([name(129), name(130)], ["first", "second\u{fffd}"]);
        let ticks: Vec<_> = segment.ticks().map(|(tick, records)| (tick.0, records.count())).collect();
        assert_eq!(ticks, [(120, 0), (135, 1)]);
    }
}
