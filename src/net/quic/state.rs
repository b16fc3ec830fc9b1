//! The state of one connection: quinn-proto's state machine, the packets and datagrams that are waiting, and the tasks
//! that are waiting for them.
//!
//! Two kinds of task move a connection on: the room that has it as a member, in each tick, and the transport's driver,
//! at any time. The connection's [`Schedule`] decides how much the driver does.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::task::Waker;
use std::time::Duration;

use bytes::Bytes;
use quinn_proto::{ConnectionError, ConnectionEvent, ConnectionHandle, EndpointEvent, Event};
use tokio::time::Instant;

use super::sending::SendBuffers;
use crate::net::PathState;
use crate::protocol::CloseCode;
use crate::time::Tick;

/// The most packets that wait in an inbox. The next one has them all handled at once, so none is dropped.
const MAX_INBOX_PACKETS: usize = 8;
/// The most datagrams that wait for the connection's task. Further datagrams are dropped.
const MAX_QUEUED_DATAGRAMS: usize = 2048;
/// The most bytes that a connection sends in one turn, before the other connections have theirs.
const MAX_BYTES_PER_TURN: usize = 24 * 1024;
/// The most datagrams in one packet with segmentation offload. Larger packets gain little, and make longer bursts.
const MAX_SEGMENTS: usize = 10;
/// A connection that sends this many bytes in one turn is in a bulk transfer. These are two full packets, which is what
/// each acknowledgement releases during a download.
const BULK_BYTES_PER_TURN: usize = 2400;

/// When a connection's packets are read and sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// The driver reads and answers each packet as it arrives, and runs QUIC's timers. Every connection starts so.
    Immediate,
    /// A room reads and sends the packets, and runs the timers, once a tick. During a bulk transfer, such as a level's
    /// download, the driver helps as if the schedule were `Immediate`.
    EachTick,
    /// As with `EachTick`, but the driver passes on each message as it arrives. The room sends any answer.
    EachTickWithPromptReads,
    /// As with `Immediate`, but the packets may wait for any other room's tick. This suits a room that ticks seldom.
    AtAnyRead,
}

/// One connection, as the tasks that move it on share it.
pub(super) struct ConnectionCell {
    /// quinn-proto's name for the connection, which is used again after the connection has gone.
    pub(super) handle: ConnectionHandle,
    /// A number that no other connection of this endpoint has had.
    pub(super) serial: u64,
    pub(super) state: Mutex<ConnectionState>,
}

/// Everything about a connection that changes.
pub(super) struct ConnectionState {
    pub(super) quic: quinn_proto::Connection,
    /// Whether the handshake has been completed.
    pub(super) is_established: bool,
    /// Whether `quic` has panicked, after which it is given no more work.
    has_panicked: bool,
    pub(super) schedule: Schedule,
    /// The packets that have not been decrypted yet, each with its time of arrival.
    inbox: Vec<(ConnectionEvent, Instant)>,
    /// The latest time that `quic` has been given. It must never be given an earlier one.
    clock: Instant,
    /// The time until which the connection counts as being in a bulk transfer.
    bulk_until: Option<Instant>,
    /// Whether the driver has work to do for this connection, which the holder of the lock must report.
    wants_driver: bool,
    /// Whether the connection is on the driver's agenda already.
    is_on_agenda: bool,
    /// The reason that the connection has ended, once it has.
    pub(super) error: Option<ConnectionError>,
    /// A close that is to be sent in the connection's next turn.
    pending_close: Option<(CloseCode, Bytes)>,
    /// The tasks that are waiting for the handshake, a stream or the end of the connection.
    waiters: Vec<Waker>,
    pub(super) datagrams: DatagramQueue,
}

/// The datagrams that are on their way to the connection's task.
#[derive(Default)]
pub(super) struct DatagramQueue {
    /// Each datagram, with its time of arrival.
    pub(super) waiting: VecDeque<(Bytes, Instant)>,
    /// Whether a task is reading the datagrams. With no reader they are discarded, since a queued datagram keeps its
    /// whole packet in memory.
    pub(super) has_reader: bool,
    /// How many datagrams have been discarded for lack of a reader.
    pub(super) discarded: u64,
    /// Whether the reader has yet to finish with some datagram. It has finished when it asks for another.
    pub(super) is_reader_behind: bool,
    /// The reader, while it is waiting for a datagram.
    pub(super) reader: Option<Waker>,
    /// The room, while it is waiting for the reader to catch up.
    pub(super) room: Option<Waker>,
}

impl DatagramQueue {
    fn push(&mut self, datagram: Bytes, arrived: Instant) {
        if !self.has_reader {
            self.discarded += 1;
        } else if self.waiting.len() < MAX_QUEUED_DATAGRAMS {
            self.waiting.push_back((datagram, arrived));
            self.is_reader_behind = true;
            wake(&mut self.reader);
        }
    }

    /// Notes that the reader has nothing left to do, and wakes the room if it is waiting for that.
    pub(super) fn note_reader_caught_up(&mut self) {
        self.is_reader_behind = false;
        wake(&mut self.room);
    }
}

/// Wakes the task in `slot`, if there is one, and empties the slot.
pub(super) fn wake(slot: &mut Option<Waker>) {
    if let Some(waker) = slot.take() {
        waker.wake();
    }
}

impl ConnectionState {
    /// Wraps a connection that was accepted at `now`, and that has the first packets of its handshake to send.
    pub(super) fn new(quic: quinn_proto::Connection, now: Instant) -> ConnectionState {
        let mut state = ConnectionState {
            quic,
            is_established: false,
            has_panicked: false,
            schedule: Schedule::Immediate,
            inbox: Vec::new(),
            clock: now,
            bulk_until: None,
            wants_driver: true,
            is_on_agenda: false,
            error: None,
            pending_close: None,
            waiters: Vec::new(),
            datagrams: DatagramQueue::default(),
        };
        // The first packets have been handled already, and may even have closed the connection.
        state.dispatch_events();
        state
    }

    /// Returns whether the driver sends the connection's packets and runs its timers.
    pub(super) fn is_sent_by_driver(&self) -> bool {
        matches!(self.schedule, Schedule::Immediate | Schedule::AtAnyRead) || self.bulk_until.is_some()
    }

    /// Returns whether the socket must be read as packets arrive, for this connection's sake.
    pub(super) fn is_impatient(&self) -> bool {
        let is_urgent = matches!(self.schedule, Schedule::Immediate | Schedule::EachTickWithPromptReads);
        self.error.is_none() && (is_urgent || self.bulk_until.is_some())
    }

    /// Returns whether the driver handles the connection's packets as soon as they have been read.
    fn is_read_by_driver(&self) -> bool {
        self.schedule != Schedule::EachTick || self.bulk_until.is_some()
    }

    /// Returns when the driver must next give the connection a turn, even if no packet arrives.
    pub(super) fn driver_deadline(&mut self) -> Option<Instant> {
        if self.has_panicked || self.quic.is_drained() {
            return None;
        }
        let timeout = self.is_sent_by_driver().then(|| self.quic.poll_timeout()).flatten();
        timeout.map(Instant::from_std).into_iter().chain(self.bulk_until).min()
    }

    /// Asks the driver to give the connection a turn.
    pub(super) fn call_driver(&mut self) {
        self.wants_driver = true;
    }

    /// Notes that the connection has something new to send. If a room sends for the connection, that waits for the
    /// room.
    pub(super) fn request_transmit(&mut self) {
        self.wants_driver |= self.is_sent_by_driver();
    }

    /// Returns whether the caller must put the connection on the driver's agenda.
    pub(super) fn take_driver_request(&mut self) -> bool {
        std::mem::take(&mut self.wants_driver) && !std::mem::replace(&mut self.is_on_agenda, true)
    }

    /// Notes that the driver has taken the connection off its agenda.
    pub(super) fn leave_agenda(&mut self) {
        self.is_on_agenda = false;
    }

    /// Has the task of `waker` woken at the connection's next event, other than a datagram.
    pub(super) fn add_waiter(&mut self, waker: &Waker) {
        if !self.waiters.iter().any(|waiter| waiter.will_wake(waker)) {
            self.waiters.push(waker.clone());
        }
    }

    /// Puts a packet that came at the time `arrived` in the inbox.
    pub(super) fn enqueue(&mut self, event: ConnectionEvent, arrived: Instant) {
        self.inbox.push((event, arrived));
        if self.inbox.len() >= MAX_INBOX_PACKETS {
            self.receive();
        }
        self.wants_driver |= self.is_read_by_driver();
    }

    /// Decrypts the packets in the inbox, and wakes the tasks that are waiting for what the packets hold.
    pub(super) fn receive(&mut self) {
        if !self.inbox.is_empty() {
            self.isolating_panics(ConnectionState::handle_packets);
            self.inbox.clear();
        }
    }

    /// Runs `step`, and ends this connection alone if it panics. The driver serves every connection, and must not fail
    /// with one of them. Returns `None` if this step or an earlier one has panicked.
    fn isolating_panics<T>(&mut self, step: impl FnOnce(&mut ConnectionState) -> T) -> Option<T> {
        if self.has_panicked {
            return None;
        }
        let result = catch_unwind(AssertUnwindSafe(|| step(self))).ok();
        if result.is_none() {
            self.has_panicked = true;
            self.end(ConnectionError::Reset);
        }
        result
    }

    fn handle_packets(&mut self) {
        for (event, arrived) in self.inbox.drain(..) {
            self.clock = self.clock.max(arrived);
            self.quic.handle_event(event);
            while let Some(datagram) = self.quic.datagrams().recv() {
                self.datagrams.push(datagram, arrived);
            }
        }
        self.dispatch_events();
    }

    /// Gives the connection a turn: handles its packets and its expired timers, and adds what it has to send to
    /// `buffers`. Returns the events that the caller must pass to the router.
    pub(super) fn take_turn(&mut self, now: Instant, segments: usize, buffers: &mut SendBuffers) -> Vec<EndpointEvent> {
        self.receive();
        let events = self.isolating_panics(|state| state.run_timers_and_transmit(now, segments, buffers));
        events.unwrap_or_else(|| vec![EndpointEvent::drained()])
    }

    fn run_timers_and_transmit(
        &mut self,
        now: Instant,
        segments: usize,
        buffers: &mut SendBuffers,
    ) -> Vec<EndpointEvent> {
        self.clock = self.clock.max(now);
        let now = self.clock.into_std();
        if let Some((code, reason)) = self.pending_close.take() {
            PathState::of(self.quic.congestion_state()).lift_window();
            self.quic.close(now, code.0.into(), reason);
        }
        if self.quic.poll_timeout().is_some_and(|deadline| deadline <= now) {
            self.quic.handle_timeout(now);
            self.dispatch_events();
        }
        let mut sent_bytes = 0;
        while sent_bytes < MAX_BYTES_PER_TURN {
            buffers.packet.clear();
            let Some(transmit) = self.quic.poll_transmit(now, segments.min(MAX_SEGMENTS), &mut buffers.packet) else {
                break;
            };
            sent_bytes += transmit.size;
            buffers.batch.push(&transmit, &buffers.packet);
        }
        self.wants_driver |= sent_bytes >= MAX_BYTES_PER_TURN;
        self.track_bulk_transfer(sent_bytes);
        std::iter::from_fn(|| self.quic.poll_endpoint_events()).collect()
    }

    /// Starts or extends a bulk transfer if a turn has sent `sent_bytes`, or ends one that has gone quiet. A transfer
    /// that waited for ticks would crawl, since each packet is released by an acknowledgement or by the pacing timer.
    fn track_bulk_transfer(&mut self, sent_bytes: usize) {
        if sent_bytes >= BULK_BYTES_PER_TURN && self.schedule != Schedule::Immediate {
            self.wants_driver |= self.bulk_until.is_none();
            let patience: Duration = 2 * self.quic.rtt() + Tick(1).elapsed();
            self.bulk_until = Some(self.clock + patience);
        } else {
            self.bulk_until.take_if(|until| *until <= self.clock);
        }
    }

    /// Ends the connection with `code` and `reason`, unless it has ended already.
    pub(super) fn close(&mut self, code: CloseCode, reason: &str) {
        if self.error.is_none() {
            self.pending_close = Some((code, Bytes::copy_from_slice(reason.as_bytes())));
            self.end(ConnectionError::LocallyClosed);
        }
    }

    /// Wakes the tasks that quinn-proto's events concern.
    fn dispatch_events(&mut self) {
        while let Some(event) = self.quic.poll() {
            match event {
                Event::DatagramReceived | Event::DatagramsUnblocked => {}
                Event::ConnectionLost { reason } => self.end(reason),
                Event::Connected => {
                    self.is_established = true;
                    self.wake_waiters();
                }
                Event::HandshakeDataReady | Event::Stream(_) => self.wake_waiters(),
            }
        }
    }

    /// Tells every waiting task that the connection has ended, and leaves the rest of the close to the driver.
    fn end(&mut self, reason: ConnectionError) {
        self.error.get_or_insert(reason);
        self.schedule = Schedule::Immediate;
        self.call_driver();
        self.wake_waiters();
        wake(&mut self.datagrams.reader);
    }

    fn wake_waiters(&mut self) {
        self.waiters.drain(..).for_each(Waker::wake);
    }
}
