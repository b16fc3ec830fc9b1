//! A room's end of one live connection.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::misses::Misses;
use super::pulse::Pulse;
use super::throttle::{REVIEW_TICKS, Throttle};
use crate::config::Limits;
use crate::mode::{Link, Mailbox};
use crate::net::{Dialect, Outlet};
use crate::protocol::{CloseCode, Goodbye, MAX_DATAGRAM_BYTES, Pong, put_message, tag};
use crate::server::bucket::Bucket;
use crate::server::metrics::Metrics;
use crate::time::Tick;

/// Two seconds of a client's datagrams.
const INBOUND_CAPACITY: usize = 128;
/// A client that has been silent this long is sent a trickle. Full snapshots would fill QUIC's window, and its
/// backed-off probes would then prolong the outage by seconds.
const OUTAGE: Duration = Duration::from_secs(1);

/// From a connection's task to its room.
pub(crate) enum Inbound {
    /// A datagram or an event, as whole messages, and when it came.
    Messages(Bytes, Instant),
    Closed(Goodbye),
}

/// A connection on its way back to its task, to be closed.
pub(crate) struct Parting {
    pub(crate) outlet: Option<Outlet>,
    /// Events that must go before the goodbye.
    pub(crate) last: Vec<u8>,
    pub(crate) goodbye: Goodbye,
}

impl Parting {
    /// For a client that reached its room just as it closed.
    pub(crate) fn of_a_lost_room() -> Parting {
        Parting::without_a_stream(Goodbye::new(CloseCode::MATCH_OVER, "the room has closed"))
    }

    pub(crate) fn without_a_stream(goodbye: Goodbye) -> Parting {
        Parting { outlet: None, last: Vec::new(), goodbye }
    }

    pub(crate) fn refusal(outlet: Outlet, goodbye: Goodbye) -> Parting {
        Parting { outlet: Some(outlet), last: Vec::new(), goodbye }
    }
}

pub(crate) struct Peer {
    outlet: Outlet,
    dialect: Dialect,
    pub(super) inbound: mpsc::Receiver<Inbound>,
    parting: oneshot::Sender<Parting>,
    pub(super) faults: Bucket,
    throttle: Throttle,
    misses: Misses,
    pub(super) pulse: Pulse,
    /// Packets sent and lost, at the last review.
    packets: (u64, u64),
    pub(super) heard_at: Instant,
    /// When its stream last took everything, or at least something.
    flowed_at: Instant,
}

impl Peer {
    pub(crate) fn new(outlet: Outlet, limits: &Limits) -> (Peer, mpsc::Sender<Inbound>, oneshot::Receiver<Parting>) {
        let ((sender, inbound), (parting, parted), now) =
            (mpsc::channel(INBOUND_CAPACITY), oneshot::channel(), Instant::now());
        let peer = Peer {
            pulse: Pulse::new(&outlet.connection),
            misses: Misses::new(outlet.connection.rtt()),
            dialect: Dialect::of(&outlet.connection),
            outlet,
            inbound,
            parting,
            faults: Bucket::of_faults(limits.faults_per_s, now),
            throttle: Throttle::default(),
            packets: (0, 0),
            heard_at: now,
            flowed_at: now,
        };
        (peer, sender, parted)
    }

    /// The path as it is at `tick`.
    pub(super) fn link(&mut self, tick: Tick, backlog_bytes: usize) -> Link {
        let rtt = self.rtt();
        if self.misses.is_stopped() {
            self.pulse.follow(&self.outlet.connection);
        }
        if tick.0.is_multiple_of(REVIEW_TICKS) {
            let path = self.outlet.connection.stats().path;
            let (sent, lost) = std::mem::replace(&mut self.packets, (path.sent_packets, path.lost_packets));
            let (sent, lost) = (path.sent_packets.saturating_sub(sent), path.lost_packets.saturating_sub(lost));
            self.throttle.review(rtt, lost as f64 / sent.max(1) as f64);
        }
        let cut_off = self.heard_at.elapsed() > OUTAGE;
        Link {
            rtt,
            datagram_bytes: if cut_off { Throttle::trickle(tick) } else { self.throttle.budget(tick) },
            backlog_bytes,
            missed: self.misses.held_up() + self.packets.1,
        }
    }

    pub(super) fn rtt(&self) -> Duration {
        self.outlet.connection.rtt()
    }

    pub(super) fn address(&self) -> std::net::SocketAddr {
        self.outlet.connection.remote_address()
    }

    /// Sends what events the stream will take, and the tick's datagram if it has a `pong` to open with. Both are written
    /// before QUIC runs again, so they share a packet. Returns the bytes sent.
    pub(super) fn send(
        &mut self,
        mailbox: &mut Mailbox,
        pong: Option<Pong>,
        due: Instant,
        packer: &mut DatagramPacker,
        metrics: &Metrics,
    ) -> usize {
        let mut sent = self.outlet.flush(&mut mailbox.events);
        if sent > 0 || mailbox.events.is_empty() {
            self.flowed_at = due;
        }
        if let Some(pong) = pong {
            let datagram = packer.pack(self.dialect, &pong, &mailbox.datagram);
            let (connection, bytes) = (&self.outlet.connection, datagram.len());
            self.misses.sent(self.pulse.acknowledged(), packer.is_late);
            // In a full queue, it pushes out the oldest.
            if connection.datagram_send_buffer_space() < bytes {
                metrics.dropped("congested");
            }
            // A failed connection shows up in its own task.
            sent += connection.send_datagram(datagram).map_or(0, |()| bytes);
        }
        mailbox.datagram.clear();
        sent
    }

    /// Why it must go, if it has stopped reading or speaking.
    pub(super) fn why_too_slow(&self, backlog_bytes: usize, now: Instant, limits: &Limits) -> Option<Goodbye> {
        let is_long_ago = |then: Instant| now.duration_since(then).as_secs_f64() > limits.silence_s;
        let reason = if backlog_bytes > limits.backlog_bytes {
            format!("the client stopped reading what it was sent, and over {} bytes were waiting", limits.backlog_bytes)
        } else if is_long_ago(self.flowed_at) {
            format!("the client stopped reading what it was sent, for {} s", limits.silence_s)
        } else if is_long_ago(self.heard_at) {
            format!("the client has sent nothing for {} s", limits.silence_s)
        } else {
            return None;
        };
        Some(Goodbye::new(CloseCode::TOO_SLOW, reason))
    }

    /// Hands the connection back to its task.
    pub(super) fn part(self, last: Vec<u8>, goodbye: Goodbye) {
        let _ = self.parting.send(Parting { outlet: Some(self.outlet), last, goodbye });
    }
}

/// Packs a room's datagrams side by side, in memory that is used again once QUIC has sent them.
#[derive(Default)]
pub(super) struct DatagramPacker {
    pong: Vec<u8>,
    packed: BytesMut,
    /// Whether this tick's datagrams leave after the next tick's were due.
    is_late: bool,
}

impl DatagramPacker {
    fn pack(&mut self, dialect: Dialect, pong: &Pong, messages: &[u8]) -> Bytes {
        self.pong.clear();
        self.pong.extend_from_slice(dialect.prefix());
        put_message(&mut self.pong, tag::PONG, pong);
        if self.packed.capacity() < MAX_DATAGRAM_BYTES {
            self.packed.reserve(8 * MAX_DATAGRAM_BYTES);
        }
        self.packed.extend_from_slice(&self.pong);
        self.packed.extend_from_slice(messages);
        self.packed.split().freeze()
    }

    /// Takes the memory back, if last tick's datagrams have all gone.
    pub(super) fn begin_tick(&mut self, due: Instant) {
        self.is_late = due.elapsed() > Tick(1).elapsed();
        let _ = self.packed.try_reclaim(8 * MAX_DATAGRAM_BYTES);
    }
}
