//! A room's only way to reach its clients, the recording and the metrics.
//!
//! The server passes an `Outbox` to each method of a `Room` that can send. The room reads the current tick and the
//! state of each connection from the outbox, and writes messages, records and counters to it. After each tick, the
//! server empties the outbox's buffers and does the actual I/O.
//!
//! A *room* is the server's side of one game, and its *mode* is the code of that game. An *event* is a reliable
//! message, and a *record* is a message that goes into the match's recording. A message's *tag* is one byte that gives
//! its type.

use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;

use super::delay_queue::DelayQueue;
use super::half::put_within;
use super::{Extensions, GroundTruth};
use crate::protocol::{FIRST_MODE_TAG, MAX_PLAYERS, MAX_STREAM_MESSAGE_BYTES, PlayerId, put_event, put_message};
use crate::time::Tick;

/// The most counters that one room can have, which bounds the labels of `/metrics`.
const MAX_COUNTERS: usize = 32;

/// The state of the connection to one client, at this tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The round-trip time, as QUIC measured it.
    pub rtt: Duration,
    /// The capacity of this tick's datagram, in bytes. The capacity is at most 1,120, less on a congested path, and 0
    /// if no datagram will be sent in this tick.
    pub datagram_bytes: usize,
    /// The size of the events that are still waiting to be sent, in bytes. The server closes a client whose backlog
    /// grows too large.
    pub backlog_bytes: usize,
    /// The transport's estimate of how many datagrams on this connection have been lost or delayed so far.
    pub missed: u64,
}

/// Up to `MAX_COUNTERS` named counters, in order of first use. Draining the map keeps its capacity, so a tick that uses
/// no new name does not allocate.
#[derive(Debug, Default)]
pub(crate) struct Counters(pub(crate) IndexMap<&'static str, u64>);

impl Counters {
    /// Adds `amount` to the counter called `name`. Returns false if `name` is new and the set of counters is full.
    pub(crate) fn add(&mut self, name: &'static str, amount: u64) -> bool {
        if self.0.len() >= MAX_COUNTERS && !self.0.contains_key(name) {
            return false;
        }
        let total = self.0.entry(name).or_default();
        *total = total.saturating_add(amount);
        true
    }
}

/// The outgoing messages and the counters of one connected client.
#[derive(Debug, Default)]
pub(crate) struct Mailbox {
    pub(crate) link: Link,
    /// Whether the client is loading the next map. The mode cannot send to a client that is loading.
    pub(crate) is_loading: bool,
    /// The encoded messages for this tick's datagram.
    pub(crate) datagram: Vec<u8>,
    /// The encoded messages that are ready for the reliable stream.
    pub(crate) events: Vec<u8>,
    /// The amounts that the mode has counted for this client in this tick.
    pub(crate) counters: Counters,
    /// The messages that `Outbox::delay` is holding back.
    delay_queue: DelayQueue,
}

impl Mailbox {
    /// Returns the buffer for a reliable message about the match that is written in the tick `now`. The buffer belongs
    /// to the delay queue if the client is delayed, and is otherwise `events`.
    pub(crate) fn event_buffer(&mut self, now: Tick) -> &mut Vec<u8> {
        self.delay_queue.batch_for(now).unwrap_or(&mut self.events)
    }

    /// Ends the client's delay, and moves every delayed message to `events`.
    pub(crate) fn end_delay(&mut self) {
        std::mem::take(&mut self.delay_queue).release(Tick(u64::MAX), &mut self.events);
    }
}

/// A room's interface to the server. Through the outbox, a room sends messages to clients, adds records to the match's
/// recording, and adds to counters for the metrics.
///
/// A mode's message tags start at [`FIRST_MODE_TAG`], or higher inside [`with_first_tag`](Self::with_first_tag). A
/// client would mistake a lower tag for one of tickback's own, so such a message is not sent. The refusal is logged,
/// and counted as `refused_tags`.
///
/// No method blocks. A message for a client that is not connected is dropped.
#[derive(Debug, Default)]
pub struct Outbox {
    pub(crate) now: Tick,
    /// The mailbox of each connected client, indexed by the slot of the client's `PlayerId`. A slot with no connected
    /// client holds `None`.
    mailboxes: Vec<Option<Mailbox>>,
    extensions: Extensions,
    /// The mode's own counters.
    pub(crate) counters: Counters,
    /// The counters of calls that broke a limit. These counters are separate so that they do not use up the mode's
    /// allowance of names.
    pub(crate) refusals: Counters,
    /// This tick's records, if the match is being recorded.
    pub(crate) records: Option<Vec<u8>>,
    /// Whether this tick opens a segment of the recording.
    pub(crate) is_key_frame: bool,
    /// The teams that the mode has assigned in this tick, with at most one entry for each player.
    pub(crate) team_changes: Vec<(PlayerId, u8)>,
    /// The data that the room shares with its bots, which is set only under `tickback sim`.
    pub(crate) ground_truth: Option<GroundTruth>,
    /// The lowest allowed tag inside `with_first_tag`. The value is 0 at other times.
    first_tag: u8,
    /// A reused buffer, in which a broadcast is encoded once for all of its recipients.
    scratch: Vec<u8>,
}

impl Outbox {
    /// Returns the tick that the room is running.
    pub fn now(&self) -> Tick {
        self.now
    }

    /// Returns the state of the connection to the client `id`. Returns `None` if the client is not connected, or is
    /// loading a map.
    pub fn link(&self, id: PlayerId) -> Option<Link> {
        self.mailboxes.get(id.slot())?.as_ref().filter(|mailbox| !mailbox.is_loading).map(|mailbox| mailbox.link)
    }

    /// Adds a message to this tick's datagram for the client `to`. The datagram may be lost. Returns false, and adds
    /// nothing, if the message does not fit.
    ///
    /// If the client is [delayed](Self::delay), the message is sent as an event, and waits with the client's other
    /// events.
    pub fn datagram<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) -> bool {
        if self.reachable_mailbox(to).is_some_and(|mailbox| mailbox.delay_queue.delay_ticks > 0) {
            return self.try_event(to, tag, body);
        }
        self.undelayed_datagram(to, tag, body)
    }

    /// Adds a message to this tick's [`datagram`](Self::datagram), even if the client `to` is [delayed](Self::delay).
    /// Use this method when the mode has already delayed the message's contents. Returns false if the message does not
    /// fit.
    pub fn undelayed_datagram<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) -> bool {
        self.allows_tag(tag, FIRST_MODE_TAG)
            && self.reachable_mailbox(to).is_some_and(|mailbox| {
                put_within(&mut mailbox.datagram, mailbox.link.datagram_bytes, |buffer| put_message(buffer, tag, body))
            })
    }

    /// Returns how many more bytes fit in this tick's datagram for the client `to`, or 0 if the client is not connected
    /// or is loading a map. Each message needs up to 3 bytes for its tag and length, besides its body.
    pub fn datagram_space(&self, to: PlayerId) -> usize {
        let mailbox = self.mailboxes.get(to.slot()).and_then(Option::as_ref).filter(|mailbox| !mailbox.is_loading);
        mailbox.map_or(0, |mailbox| mailbox.link.datagram_bytes.saturating_sub(mailbox.datagram.len()))
    }

    /// Sends the client `to` a reliable message, which arrives once and in order. A message of over 256 KiB is not
    /// sent, but is logged and counted as `oversized_events`.
    pub fn event<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) {
        self.try_event(to, tag, body);
    }

    /// Sends an [`event`](Self::event), and returns false if the event was refused for its tag or its size. Use this
    /// method for a message that can grow too large, such as a whole game state.
    pub fn try_event<T: Serialize + ?Sized>(&mut self, to: PlayerId, tag: u8, body: &T) -> bool {
        if !self.allows_tag(tag, FIRST_MODE_TAG) {
            return false;
        }
        let now = self.now;
        let written =
            self.reachable_mailbox(to).map_or(Ok(()), |mailbox| put_event(mailbox.event_buffer(now), tag, body));
        self.check_event_size(tag, written)
    }

    /// Sends an [`event`](Self::event) to every player and spectator.
    pub fn broadcast<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        self.broadcast_to(|_| true, tag, body);
    }

    /// Sends an [`event`](Self::event) to each player and spectator for whom `is_recipient` returns true. The message
    /// is encoded only once.
    pub fn broadcast_to<T: Serialize + ?Sized>(&mut self, is_recipient: impl Fn(PlayerId) -> bool, tag: u8, body: &T) {
        if !self.allows_tag(tag, FIRST_MODE_TAG) {
            return;
        }
        self.scratch.clear();
        let written = put_event(&mut self.scratch, tag, body);
        self.check_event_size(tag, written);
        for (id, mailbox) in (0..).map(PlayerId).zip(&mut self.mailboxes) {
            if let Some(mailbox) = mailbox.as_mut().filter(|mailbox| !mailbox.is_loading && is_recipient(id)) {
                mailbox.event_buffer(self.now).extend_from_slice(&self.scratch);
            }
        }
    }

    /// Delays each later event, datagram and notice (the server's own news of joins, departures and matches) for the
    /// client `id` by `ticks`, where 0 means no delay. Use a delay to stop a spectator from telling a player what is
    /// happening. Chat is not delayed.
    pub fn delay(&mut self, id: PlayerId, ticks: u64) {
        if let Some(mailbox) = self.mailbox(id) {
            mailbox.delay_queue.delay_ticks = ticks;
        }
    }

    /// Calls `send` with `first` as the lowest tag that messages and records may have, and returns the result of
    /// `send`. A mode that lends its outbox to other code can reserve its own tags in this way.
    pub fn with_first_tag<R>(&mut self, first: u8, send: impl FnOnce(&mut Outbox) -> R) -> R {
        let outer = std::mem::replace(&mut self.first_tag, first);
        let result = send(self);
        self.first_tag = outer;
        result
    }

    /// Returns the values, stored by type, that this room passes to the server's logs, metrics and other tools.
    pub fn extensions(&mut self) -> &mut Extensions {
        &mut self.extensions
    }

    /// Returns the data that this room shares with its bots for measurements. Returns `None` outside a simulation, in
    /// which the server and the bots share a process.
    pub fn ground_truth(&self) -> Option<&GroundTruth> {
        self.ground_truth.as_ref()
    }

    /// Moves the player `id` to `team`, which is one of the room's teams, counted from 0. The server applies the change
    /// to the roster and the match's result at the end of this tick.
    pub fn set_team(&mut self, id: PlayerId, team: u8) {
        self.team_changes.retain(|&(other, _)| other != id);
        self.team_changes.extend((id.slot() < MAX_PLAYERS).then_some((id, team)));
    }

    /// Adds `amount` to the counter called `name`, which is a series of the metric `tickback_mode_events_total`. A room
    /// can use 32 names. A call with any further name is counted as `refused_counts`.
    pub fn count(&mut self, name: &'static str, amount: u64) {
        if !self.counters.add(name, amount) && self.count_refusal("refused_counts") {
            tracing::error!(name, "a room can count under {MAX_COUNTERS} names, so this one is not counted");
        }
    }

    /// Adds to a counter as [`count`](Self::count) does, and also to the client `id`'s own total, which the admin route
    /// `/rooms` shows. Count an `amount` of 0 to make the total appear from the start.
    pub fn count_for(&mut self, id: PlayerId, name: &'static str, amount: u64) {
        self.count(name, amount);
        if let Some(mailbox) = self.mailbox(id) {
            mailbox.counters.add(name, amount);
        }
    }

    /// Returns whether this tick is being recorded.
    pub fn is_recording(&self) -> bool {
        self.records.is_some()
    }

    /// Returns whether this tick opens a segment of the recording, which happens once a second. A segment must be
    /// readable without the earlier segments, so record the room's whole state in such a tick, which is called a key
    /// frame.
    pub fn is_key_frame(&self) -> bool {
        self.is_key_frame && self.is_recording()
    }

    /// Adds a message to the match's recording. Does nothing if the match is not being recorded.
    pub fn record<T: Serialize + ?Sized>(&mut self, tag: u8, body: &T) {
        if self.allows_tag(tag, 0)
            && let Some(records) = &mut self.records
        {
            put_message(records, tag, body);
        }
    }

    /// Moves each delayed message that is due into its client's `events`.
    pub(crate) fn release_delayed_events(&mut self) {
        for mailbox in self.mailboxes.iter_mut().flatten() {
            mailbox.delay_queue.release(self.now, &mut mailbox.events);
        }
    }

    /// Iterates over the name and value of every counter: first the mode's own, and then the counters of refusals.
    pub(crate) fn all_counters_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut u64)> {
        self.counters.0.iter_mut().chain(&mut self.refusals.0).map(|(&name, total)| (name, total))
    }

    /// Returns the mailbox of the client `id` if the client is connected, even while the client loads a map.
    pub(crate) fn mailbox(&mut self, id: PlayerId) -> Option<&mut Mailbox> {
        self.mailboxes.get_mut(id.slot())?.as_mut()
    }

    /// Gives the client `id` an empty mailbox, and returns the mailbox.
    pub(crate) fn connect(&mut self, id: PlayerId) -> &mut Mailbox {
        if self.mailboxes.len() <= id.slot() {
            self.mailboxes.resize_with(id.slot() + 1, || None);
        }
        self.mailboxes[id.slot()].insert(Mailbox::default())
    }

    /// Removes and returns the mailbox of the client `id`, with any unsent messages.
    pub(crate) fn disconnect(&mut self, id: PlayerId) -> Option<Mailbox> {
        self.mailboxes.get_mut(id.slot())?.take()
    }

    /// Returns the mailbox of the client `id`, if the client is connected and is not loading a map.
    fn reachable_mailbox(&mut self, id: PlayerId) -> Option<&mut Mailbox> {
        self.mailbox(id).filter(|mailbox| !mailbox.is_loading)
    }

    /// Returns whether `tag` is at least `lowest` and is not reserved by `with_first_tag`. Counts a refusal otherwise.
    fn allows_tag(&mut self, tag: u8, lowest: u8) -> bool {
        let first = lowest.max(self.first_tag);
        if tag < first && self.count_refusal("refused_tags") {
            tracing::error!("a message's tag must be from {first} to 255, so one with the tag {tag} is left out");
        }
        tag >= first
    }

    /// Returns whether an event was small enough to send, and counts a refusal otherwise. `written` is the result of
    /// `put_event`, whose error is the event's size in bytes.
    fn check_event_size(&mut self, tag: u8, written: Result<(), usize>) -> bool {
        if let Err(bytes) = written
            && self.count_refusal("oversized_events")
        {
            tracing::error!(tag, bytes, "an event can hold {MAX_STREAM_MESSAGE_BYTES} bytes, so this one is not sent");
        }
        written.is_ok()
    }

    /// Counts a refusal under `name`. Returns true for the room's first refusal of that name, which the caller logs.
    fn count_refusal(&mut self, name: &'static str) -> bool {
        let is_first = !self.refusals.0.contains_key(name);
        self.refusals.add(name, 1);
        is_first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_or_a_name_past_its_limit_is_left_out_and_counted() {
        let mut out = Outbox::default();
        let id = PlayerId(0);
        out.connect(id);
        // A string's length takes three bytes of the body.
        let [longest, too_long] = [3, 2].map(|spare| "x".repeat(MAX_STREAM_MESSAGE_BYTES - spare));
        for body in [&too_long, &longest] {
            out.event(id, 16, body);
            out.broadcast(16, body);
        }
        assert_eq!(out.mailbox(id).unwrap().events.len(), 2 * (4 + MAX_STREAM_MESSAGE_BYTES));
        (0..MAX_COUNTERS + 3).for_each(|name| out.count(name.to_string().leak(), 1));
        assert_eq!(Vec::from_iter(out.refusals.0), [("oversized_events", 2), ("refused_counts", 3)]);
    }

    #[test]
    fn counting_the_same_names_after_a_drain_does_not_allocate() {
        let mut counts = Counters::default();
        let mut run_tick = || {
            for name in ["a", "b", "c", "d", "e", "a"] {
                counts.add(name, 1);
            }
            assert!(counts.0.drain(..).eq([("a", 2), ("b", 1), ("c", 1), ("d", 1), ("e", 1)]));
        };
        run_tick();
        let allocations = allocation_counter::measure(|| (0..1000).for_each(|_| run_tick()));
        assert_eq!(allocations.count_total, 0);
    }
}
