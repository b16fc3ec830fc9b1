//! Everything that a room knows of the outside, and everything that it sends there.

use std::time::Duration;

use serde::Serialize;

use super::half::put_within;
use super::held::Held;
use super::{Extensions, GroundTruth};
use crate::protocol::{FIRST_MODE_TAG, MAX_PLAYERS, MAX_STREAM_MESSAGE_BYTES, PlayerId, put_event, put_message};

use crate::time::Tick;

/// The most counters that one room can have, which bounds the labels of `/metrics`.
const MAX_COUNTERS: usize = 32;

/// The path to one connected client, at this tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The round trip, as QUIC measured it.
    pub rtt: Duration,
    /// How much this tick's datagram can hold: up to 1,120, less on a congested path, and 0 if none will be sent.
    pub datagram_bytes: usize,
    /// Events that are still waiting to be sent, in bytes. A client whose backlog grows too long is closed.
    pub backlog_bytes: usize,
    /// About how many datagrams on this connection have been lost or held up, as the transport saw it.
    pub missed: u64,
}

/// Sums by name, in order of first use.
#[derive(Debug, Default)]
pub(crate) struct Counts(pub(crate) Vec<(&'static str, u64)>);

impl Counts {
    /// Returns false if there is no room for another name.
    pub(crate) fn add(&mut self, name: &'static str, amount: u64) -> bool {
        match self.0.iter().position(|&(other, _)| other == name) {
            Some(index) => self.0[index].1 = self.0[index].1.saturating_add(amount),
            None if self.0.len() < MAX_COUNTERS => self.0.push((name, amount)),
            None => return false,
        }
        true
    }
}

/// What is waiting for one client.
#[derive(Debug, Default)]
pub(crate) struct Mailbox {
    pub(crate) link: Link,
    /// While its client is between two maps, the mode cannot reach it.
    pub(crate) is_loading: bool,
    pub(crate) datagram: Vec<u8>,
    pub(crate) events: Vec<u8>,
    /// What has been counted for it in this tick.
    pub(crate) counts: Counts,
    held: Held,
}

impl Mailbox {
    /// Where to put news of the match in the tick `now`.
    pub(crate) fn news(&mut self, now: Tick) -> &mut Vec<u8> {
        self.held.lot(now).unwrap_or(&mut self.events)
    }

    /// Lets all news go at once from now on, and first what has been held.
    pub(crate) fn stop_holding(&mut self) {
        std::mem::take(&mut self.held).release(Tick(u64::MAX), &mut self.events);
    }
}

/// A room's door to the outside.
///
/// Tags start at [`FIRST_MODE_TAG`], or higher inside [`with_first_tag`](Self::with_first_tag). A message with a lower tag would be taken for one of
/// tickback's own, so it is not sent, but logged, and counted as `refused_tags`.
///
/// No call blocks, and whatever is addressed to a client that is not connected is dropped.
#[derive(Debug, Default)]
pub struct Outbox {
    pub(crate) now: Tick,
    /// By id.
    mailboxes: Vec<Option<Mailbox>>,
    extensions: Extensions,
    pub(crate) counters: Counts,
    /// What was past a limit. These are counted apart, so that they take none of the mode's own names.
    pub(crate) refusals: Counts,
    /// This tick's records, if the match is being recorded.
    pub(crate) records: Option<Vec<u8>>,
    pub(crate) key_frame: bool,
    /// At most one for each player.
    pub(crate) team_changes: Vec<(PlayerId, u8)>,
    pub(crate) truth: Option<GroundTruth>,
    /// The lowest tag that is allowed at present, if it is above the usual.
    first_tag: u8,
    scratch: Vec<u8>,
}

impl Outbox {
    /// The tick that is being run.
    pub fn now(&self) -> Tick {
        self.now
    }

    /// The path to a client, if it is connected.
    pub fn link(&self, id: PlayerId) -> Option<Link> {
        self.mailboxes.get(id.slot())?.as_ref().filter(|mailbox| !mailbox.is_loading).map(|mailbox| mailbox.link)
    }

    /// Adds a message to this tick's datagram for a client. It may be lost. Returns false if it does not fit.
    ///
    /// For a client that is [delayed](Self::delay), the message waits with that client's events.
    pub fn datagram<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) -> bool {
        if self.open_mailbox(to).is_some_and(|mailbox| mailbox.held.ticks > 0) {
            return self.try_event(to, tag, body);
        }
        self.undelayed_datagram(to, tag, body)
    }

    /// Does what [`datagram`](Self::datagram) does, and in this tick even for a delayed client. It is for a mode that has
    /// itself delayed what the message says.
    pub fn undelayed_datagram<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) -> bool {
        self.allows_tag(tag, FIRST_MODE_TAG)
            && self.open_mailbox(to).is_some_and(|mailbox| {
                put_within(&mut mailbox.datagram, mailbox.link.datagram_bytes, |buffer| put_message(buffer, tag, body))
            })
    }

    /// Returns how many more bytes this tick's datagram for a client can take. A message's tag and length take up to 3.
    pub fn datagram_space(&self, to: PlayerId) -> usize {
        let mailbox = self.mailboxes.get(to.slot()).and_then(Option::as_ref).filter(|mailbox| !mailbox.is_loading);
        mailbox.map_or(0, |mailbox| mailbox.link.datagram_bytes.saturating_sub(mailbox.datagram.len()))
    }

    /// Sends a client a message that arrives once and in order. A message of over 256 KiB is not sent, but is logged and
    /// counted as `oversized_events`.
    pub fn event<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) {
        self.try_event(to, tag, body);
    }

    /// Sends an [`event`](Self::event) to every player and spectator.
    pub fn broadcast<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        self.broadcast_to(|_| true, tag, body);
    }

    /// Sends an [`event`](Self::event) to each player and spectator that `is_told` accepts. It is encoded only once.
    pub fn broadcast_to<T: Serialize + ?Sized>(&mut self, is_told: impl Fn(PlayerId) -> bool, tag: u8, body: &T) {
        if !self.allows_tag(tag, FIRST_MODE_TAG) {
            return;
        }
        self.scratch.clear();
        let written = put_event(&mut self.scratch, tag, body);
        self.was_within_limit(tag, written);
        for (id, mailbox) in (0..).map(PlayerId).zip(&mut self.mailboxes) {
            if let Some(mailbox) = mailbox.as_mut().filter(|mailbox| !mailbox.is_loading && is_told(id)) {
                mailbox.news(self.now).extend_from_slice(&self.scratch);
            }
        }
    }

    /// Makes each later event, datagram and notice for a client wait this many ticks, so that a spectator cannot tell a
    /// player what is happening. Chat does not wait.
    pub fn delay(&mut self, id: PlayerId, ticks: u64) {
        if let Some(mailbox) = self.mailbox(id) {
            mailbox.held.ticks = ticks;
        }
    }

    /// Runs `send` with `first` as the lowest tag that messages and records may have. A mode that lets other code use its
    /// outbox can keep its own tags to itself with this.
    pub fn with_first_tag<R>(&mut self, first: u8, send: impl FnOnce(&mut Outbox) -> R) -> R {
        let outer = std::mem::replace(&mut self.first_tag, first);
        let result = send(self);
        self.first_tag = outer;
        result
    }

    /// Returns the values that this room passes to the server's tools by their type, as a shooter does its verdicts.
    pub fn extensions(&mut self) -> &mut Extensions {
        &mut self.extensions
    }

    /// Returns what this room shares with its bots. There is such a thing only in a simulation.
    pub fn ground_truth(&self) -> Option<&GroundTruth> {
        self.truth.as_ref()
    }

    /// Puts a player on one of the blueprint's teams, in the roster and the result, at the end of this tick.
    pub fn set_team(&mut self, id: PlayerId, team: u8) {
        self.team_changes.retain(|&(other, _)| other != id);
        self.team_changes.extend((id.slot() < MAX_PLAYERS).then_some((id, team)));
    }

    /// Adds to the series of `tickback_mode_events_total` that has this name. A room can use 32 names, and each call
    /// with a further one is counted as `refused_counts`.
    pub fn count(&mut self, name: &'static str, amount: u64) {
        if !self.counters.add(name, amount) && self.refuse("refused_counts") {
            tracing::error!(name, "a room can count under {MAX_COUNTERS} names, so this one is not counted");
        }
    }

    /// As [`count`](Self::count), and `/rooms` shows the sum under this client too. Count 0 to have it shown from the
    /// start.
    pub fn count_for(&mut self, id: PlayerId, name: &'static str, amount: u64) {
        self.count(name, amount);
        if let Some(mailbox) = self.mailbox(id) {
            mailbox.counts.add(name, amount);
        }
    }

    /// Whether this tick is being recorded.
    pub fn is_recording(&self) -> bool {
        self.records.is_some()
    }

    /// Whether this tick opens a segment of the recording, as one does each second. A segment must make sense without
    /// those before it, so record the whole state now.
    pub fn is_key_frame(&self) -> bool {
        self.key_frame && self.is_recording()
    }

    /// Adds a message to the match's recording, if there is one.
    pub fn record<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        if self.allows_tag(tag, 0)
            && let Some(records) = &mut self.records
        {
            put_message(records, tag, body);
        }
    }

    /// Does what [`event`](Self::event) does, and returns false if the event was refused.
    pub(crate) fn try_event<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) -> bool {
        if !self.allows_tag(tag, FIRST_MODE_TAG) {
            return false;
        }
        let now = self.now;
        let written = self.open_mailbox(to).map_or(Ok(()), |mailbox| put_event(mailbox.news(now), tag, body));
        self.was_within_limit(tag, written)
    }

    /// Lets those go that have waited long enough.
    pub(crate) fn release_events(&mut self) {
        self.mailboxes.iter_mut().flatten().for_each(|mailbox| mailbox.held.release(self.now, &mut mailbox.events));
    }

    /// Every sum: the mode's own, and those of what was refused.
    pub(crate) fn sums(&mut self) -> impl Iterator<Item = &mut (&'static str, u64)> {
        self.counters.0.iter_mut().chain(&mut self.refusals.0)
    }

    pub(crate) fn mailbox(&mut self, id: PlayerId) -> Option<&mut Mailbox> {
        self.mailboxes.get_mut(id.slot())?.as_mut()
    }

    /// Gives a client an empty mailbox.
    pub(crate) fn connect(&mut self, id: PlayerId) -> &mut Mailbox {
        if self.mailboxes.len() <= id.slot() {
            self.mailboxes.resize_with(id.slot() + 1, || None);
        }
        self.mailboxes[id.slot()].insert(Mailbox::default())
    }

    pub(crate) fn disconnect(&mut self, id: PlayerId) -> Option<Mailbox> {
        self.mailboxes.get_mut(id.slot())?.take()
    }

    fn open_mailbox(&mut self, id: PlayerId) -> Option<&mut Mailbox> {
        self.mailbox(id).filter(|mailbox| !mailbox.is_loading)
    }

    /// Whether `tag` is at least `lowest` and is not reserved. If it is not allowed, the refusal is counted.
    fn allows_tag(&mut self, tag: u8, lowest: u8) -> bool {
        let first = lowest.max(self.first_tag);
        if tag < first && self.refuse("refused_tags") {
            tracing::error!("a message's tag must be from {first} to 255, so one with the tag {tag} is left out");
        }
        tag >= first
    }

    fn was_within_limit(&mut self, tag: u8, written: Result<(), usize>) -> bool {
        if let Err(bytes) = written
            && self.refuse("oversized_events")
        {
            tracing::error!(tag, bytes, "an event can hold {MAX_STREAM_MESSAGE_BYTES} bytes, so this one is not sent");
        }
        written.is_ok()
    }

    /// Counts a refusal, and returns whether it is the room's first of that name, and so worth a line in the log.
    fn refuse(&mut self, name: &'static str) -> bool {
        let is_first = self.refusals.0.iter().all(|&(other, _)| other != name);
        self.refusals.add(name, 1);
        is_first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_or_a_name_past_its_limit_is_left_out_and_counted() {
        let (mut out, id) = (Outbox::default(), PlayerId(0));
        out.connect(id);
        // A string's length takes three bytes of the body.
        let [longest, too_long] = [3, 2].map(|spare| "x".repeat(MAX_STREAM_MESSAGE_BYTES - spare));
        for body in [&too_long, &longest] {
            out.event(id, 16, body);
            out.broadcast(16, body);
        }
        assert_eq!(out.mailbox(id).unwrap().events.len(), 2 * (4 + MAX_STREAM_MESSAGE_BYTES));
        (0..MAX_COUNTERS + 3).for_each(|name| out.count(name.to_string().leak(), 1));
        assert_eq!(out.refusals.0, [("oversized_events", 2), ("refused_counts", 3)]);
    }
}
