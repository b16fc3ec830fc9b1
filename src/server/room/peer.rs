//! A room's end of one client's connection.
//!
//! The client's connection task reads from the network, and passes each message to the room as an [`Inbound`]. The
//! room's task holds the [`Peer`], and writes to the connection directly. To close the connection, the room hands it
//! back to the connection task as a [`CloseRequest`].
//!
//! A *goodbye* is the code and reason with which a connection is closed. A `Link` is the measurements of the network
//! path that the game mode sees. The *pong* is the clock sync message that opens each datagram.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use serde::Serialize;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::liveness::Liveness;
use super::misses::MissCounter;
use super::round_trip;
use super::throttle::{REVIEW_TICKS, Throttle};
use crate::config::Limits;
use crate::mode::Link;
use crate::net::Dialect;
use crate::net::quic::{Connection, Schedule, SendStream};
use crate::protocol::{CloseCode, Goodbye, MAX_DATAGRAM_BYTES, MODE_DATAGRAM_BYTES, put_message, tag};
use crate::room::Transmit;
use crate::server::metrics::Metrics;
use crate::server::token_bucket::TokenBucket;
use crate::time::Tick;

/// The length of the channel to the room, which holds about two seconds of a client's datagrams.
const INBOUND_CAPACITY: usize = 128;
/// A client that has been silent this long is sent only a few small datagrams. Full snapshots would fill QUIC's
/// window, and QUIC's backed-off probes would then prolong the outage by seconds.
const OUTAGE: Duration = Duration::from_secs(1);

/// A message from a connection's task to its room.
pub(crate) enum Inbound {
    /// A datagram or one message from the stream, with its framing, and the time at which it arrived.
    Messages(Bytes, Instant),
    /// The connection has ended, or must end, for this reason.
    Closed(Goodbye),
}

/// A connection on its way back to the connection task, to be closed.
pub(crate) struct CloseRequest {
    /// The connection's sending stream, or `None` if the goodbye cannot be written on the stream.
    pub(crate) stream: Option<SendStream>,
    /// The stream bytes that must be sent before the goodbye.
    pub(crate) last: Vec<u8>,
    pub(crate) goodbye: Goodbye,
}

impl CloseRequest {
    /// Returns the request that closes a client which reached its room just as the room closed.
    pub(crate) fn of_a_lost_room() -> CloseRequest {
        CloseRequest::without_a_stream(Goodbye::new(CloseCode::MATCH_OVER, "the room has closed"))
    }

    /// Returns a request that only closes the connection.
    pub(crate) fn without_a_stream(goodbye: Goodbye) -> CloseRequest {
        CloseRequest { stream: None, last: Vec::new(), goodbye }
    }

    /// Returns a request that writes `goodbye` on the stream before the close.
    pub(crate) fn refusal(stream: SendStream, goodbye: Goodbye) -> CloseRequest {
        CloseRequest { stream: Some(stream), last: Vec::new(), goodbye }
    }
}

/// The room's side of one connection: its sending half, its channels, and the measurements of its path.
pub(crate) struct Peer {
    stream: SendStream,
    /// Whether the connection is plain QUIC, or WebTransport, whose datagrams need a prefix.
    dialect: Dialect,
    schedule: Schedule,
    /// The round trip that the client says it has measured.
    pub(super) reported_round_trip: Option<Duration>,
    pub(super) inbound: mpsc::Receiver<Inbound>,
    close_request: oneshot::Sender<CloseRequest>,
    /// The client's allowance of messages that do not decode.
    pub(super) faults: TokenBucket,
    /// The congestion control, which chooses how often datagrams are sent and how large they may be.
    throttle: Throttle,
    /// The count of datagrams that were sent late, or while acknowledgements had stopped.
    misses: MissCounter,
    /// The tracker of the client's acknowledgements, which show that its machine is still there.
    pub(super) liveness: Liveness,
    /// How many packets QUIC had sent, and how many it had lost, at the throttle's last review.
    sent_packets: u64,
    lost_packets: u64,
    /// When the client's last message arrived.
    pub(super) heard_at: Instant,
    /// When the stream last took some bytes, or had none waiting.
    flowed_at: Instant,
    /// The start of the turn that the download pacer has reserved for this client's next piece of a level.
    pub(super) download_turn: Option<Instant>,
}

impl Peer {
    /// Returns the peer for `stream`, and the connection task's ends of the peer's two channels.
    pub(crate) fn new(
        stream: SendStream,
        limits: &Limits,
    ) -> (Peer, mpsc::Sender<Inbound>, oneshot::Receiver<CloseRequest>) {
        let (inbound_sender, inbound) = mpsc::channel(INBOUND_CAPACITY);
        let (close_request, close_receiver) = oneshot::channel();
        let now = Instant::now();
        let peer = Peer {
            liveness: Liveness::new(stream.connection()),
            misses: MissCounter::new(stream.connection().round_trips().smoothed),
            dialect: Dialect::of(stream.connection()),
            stream,
            schedule: Schedule::Immediate,
            reported_round_trip: None,
            inbound,
            close_request,
            faults: TokenBucket::for_faults(limits.faults_per_s, now),
            throttle: Throttle::default(),
            sent_packets: 0,
            lost_packets: 0,
            heard_at: now,
            flowed_at: now,
            download_turn: None,
        };
        (peer, inbound_sender, close_receiver)
    }

    /// Restarts the measurements that assume a flow of datagrams, since a client sends none before it is let in.
    pub(super) fn start_playing(&mut self) {
        self.heard_at = Instant::now();
        self.misses = MissCounter::new(self.rtt());
    }

    /// Returns the link with which a client joins, before any datagram has been sent to it.
    pub(super) fn first_link(&self) -> Link {
        Link { rtt: self.rtt(), datagram_bytes: MODE_DATAGRAM_BYTES, ..Link::default() }
    }

    /// Returns the state of the path at `tick`, with `backlog_bytes` left at 0 for the room to fill in. Call this once
    /// a tick, since it also runs the throttle.
    pub(super) fn measure_link(&mut self, tick: Tick) -> Link {
        let round_trips = self.connection().round_trips();
        if self.misses.is_path_stalled() {
            self.liveness.refresh_path(self.stream.connection());
        }
        if tick.0.is_multiple_of(REVIEW_TICKS) {
            let path = self.connection().stats().path;
            let newly_sent = path.sent_packets.saturating_sub(self.sent_packets);
            let newly_lost = path.lost_packets.saturating_sub(self.lost_packets);
            self.sent_packets = path.sent_packets;
            self.lost_packets = path.lost_packets;
            self.throttle.review(round_trips.smoothed, newly_lost as f64 / newly_sent.max(1) as f64);
        }
        let is_in_outage = self.heard_at.elapsed() > OUTAGE;
        Link {
            rtt: round_trip::estimate(round_trips, self.reported_round_trip),
            datagram_bytes: if is_in_outage { Throttle::lowest_budget(tick) } else { self.throttle.budget(tick) },
            backlog_bytes: 0,
            missed: self.misses.count() + self.lost_packets,
        }
    }

    pub(super) fn connection(&self) -> &Connection {
        self.stream.connection()
    }

    /// Changes when the connection's packets are read and sent.
    pub(super) fn set_schedule(&mut self, schedule: Schedule) {
        if std::mem::replace(&mut self.schedule, schedule) != schedule {
            self.connection().set_schedule(schedule);
        }
    }

    pub(super) fn rtt(&self) -> Duration {
        round_trip::estimate(self.connection().round_trips(), self.reported_round_trip)
    }

    pub(super) fn address(&self) -> std::net::SocketAddr {
        self.connection().remote_address()
    }

    /// Moves as many bytes from `stream` to the connection as it takes at the time `now`. Returns how
    /// many bytes that was.
    pub(super) fn flush(&mut self, stream: &mut Vec<u8>, now: Instant) -> usize {
        let written = if stream.is_empty() { 0 } else { self.stream.write_now(stream) };
        stream.drain(..written);
        if written > 0 || stream.is_empty() {
            self.flowed_at = now;
        }
        written
    }

    /// Sends the stream bytes that the connection takes, and the tick's datagram if there is one. Both are written
    /// before QUIC runs again, so they share a packet. `due` is the time for which the tick was scheduled. Returns how
    /// many bytes were sent.
    pub(super) fn send(
        &mut self,
        transmit: &mut Transmit<'_>,
        due: Instant,
        packer: &mut DatagramPacker,
        metrics: &Metrics,
    ) -> usize {
        let mut sent = self.flush(transmit.stream, due);
        if let Some(pong) = transmit.pong {
            self.misses.record_datagram(self.liveness.acknowledged_packets(), packer.is_late);
            sent += self.send_datagram(packer.pack(self.dialect, tag::PONG, &pong, transmit.datagram), metrics);
        }
        transmit.datagram.clear();
        sent
    }

    /// Sends the mode's `messages` in a datagram between `last_tick` and the next tick, and empties `messages`. Returns
    /// how many bytes were sent.
    pub(super) fn send_between_ticks(
        &mut self,
        messages: &mut Vec<u8>,
        last_tick: Tick,
        packer: &mut DatagramPacker,
        metrics: &Metrics,
    ) -> usize {
        let datagram = packer.pack(self.dialect, tag::BETWEEN_TICKS, &last_tick, messages);
        messages.clear();
        self.send_datagram(datagram, metrics)
    }

    /// Hands `datagram` to QUIC, and returns how many bytes QUIC took.
    fn send_datagram(&self, datagram: Bytes, metrics: &Metrics) -> usize {
        let bytes = datagram.len();
        // A failed connection shows up in its own task.
        let Ok(has_displaced_another) = self.connection().send_datagram(datagram) else { return 0 };
        if has_displaced_another {
            metrics.count_drop("congested");
        }
        bytes
    }

    /// Returns whether bytes have been waiting for the stream, and none has been taken, for longer than the limit.
    pub(super) fn has_stopped_reading(&self, now: Instant, limits: &Limits) -> bool {
        now.duration_since(self.flowed_at).as_secs_f64() > limits.silence_s
    }

    /// Returns the goodbye for a member who has stopped reading or sending. `backlog_bytes` are waiting for its stream.
    pub(super) fn why_too_slow(&self, backlog_bytes: usize, now: Instant, limits: &Limits) -> Option<Goodbye> {
        let reason = if backlog_bytes > limits.backlog_bytes {
            format!("the client stopped reading what it was sent, and over {} bytes were waiting", limits.backlog_bytes)
        } else if self.has_stopped_reading(now, limits) {
            format!("the client stopped reading what it was sent, for {} s", limits.silence_s)
        } else if now.duration_since(self.heard_at).as_secs_f64() > limits.silence_s {
            format!("the client has sent nothing for {} s", limits.silence_s)
        } else {
            return None;
        };
        Some(Goodbye::new(CloseCode::TOO_SLOW, reason))
    }

    /// Hands the connection back to the connection task, which writes `last` and `goodbye` on the stream and then
    /// closes it.
    pub(super) fn close(self, last: Vec<u8>, goodbye: Goodbye) {
        let _ = self.close_request.send(CloseRequest { stream: Some(self.stream), last, goodbye });
    }

    /// Has the connection's task close the connection with `goodbye`, and write nothing more on the stream.
    pub(super) fn close_without_stream(self, goodbye: Goodbye) {
        let _ = self.close_request.send(CloseRequest::without_a_stream(goodbye));
    }
}

/// A buffer that holds a room's outgoing datagrams side by side. Its memory is used again once QUIC has sent them.
#[derive(Default)]
pub(super) struct DatagramPacker {
    /// Scratch space for the start of one datagram: the dialect's prefix and the opening message.
    header: Vec<u8>,
    packed: BytesMut,
    /// Whether this tick's datagrams leave after the next tick's were due.
    is_late: bool,
}

impl DatagramPacker {
    /// Returns one datagram, made of the dialect's prefix, the `opening` message with its `tag`, and the mode's
    /// `messages`.
    fn pack(&mut self, dialect: Dialect, tag: u8, opening: &impl Serialize, messages: &[u8]) -> Bytes {
        self.header.clear();
        self.header.extend_from_slice(dialect.prefix());
        put_message(&mut self.header, tag, opening);
        if self.packed.capacity() < MAX_DATAGRAM_BYTES {
            self.packed.reserve(8 * MAX_DATAGRAM_BYTES);
        }
        self.packed.extend_from_slice(&self.header);
        self.packed.extend_from_slice(messages);
        self.packed.split().freeze()
    }

    /// Notes whether the tick that was due at `due` is late, and reclaims the memory if all earlier datagrams have
    /// gone.
    pub(super) fn begin_tick(&mut self, due: Instant) {
        self.is_late = due.elapsed() > Tick(1).elapsed();
        let _ = self.packed.try_reclaim(8 * MAX_DATAGRAM_BYTES);
    }
}
