//! A network simulator beneath QUIC, which adds delay, jitter, loss, duplicates and a bandwidth limit in both
//! directions.
//!
//! Bots, tests, the browser demo and clients that ask for a poor link wrap their socket in an [`ImpairedSocket`].

use std::collections::BTreeMap;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use indexmap::IndexMap;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::{Instant, Sleep};

use super::Socket;
use super::socket::deliver;
use crate::{Rng, lock};

/// The most packets that one direction holds. Further packets are dropped.
const MAX_PACKETS_IN_FLIGHT: usize = 4096;
/// A link with limited bandwidth drops a packet that would have to queue for longer than this.
const MAX_QUEUEING: Duration = Duration::from_millis(250);
/// The most reads of the wrapped socket in one poll.
const MAX_READS_PER_POLL: usize = 64;
/// The most peers that can have an impairment of their own.
const MAX_PEERS: usize = 256;
/// The bytes of IPv4 and UDP headers, which count against the bandwidth limit.
const IP_AND_UDP_HEADER_BYTES: usize = 28;

/// The conditions of a simulated link. The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Impairment {
    /// The added round-trip time. Each direction gets half.
    pub(crate) rtt_ms: f64,
    /// The width of the range over which each packet's delay varies, uniformly around the mean.
    pub(crate) jitter_ms: f64,
    /// The fraction of packets that are lost in each direction, from 0 to 1.
    pub(crate) loss: f64,
    /// The fraction of packets that are delivered twice, from 0 to 1.
    pub(crate) duplicate: f64,
    /// The mean number of packets in a burst of losses. At 1 or less, each loss is independent.
    pub(crate) burst: f64,
    /// The bandwidth in each direction. 0 means no limit.
    pub(crate) kbit_per_s: f64,
    /// An extra delay on everything that this end sends, including its acknowledgements.
    pub(crate) hold_ms: f64,
}

/// A handle to link conditions that several sockets can share, and that can be changed while the sockets are in use.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedImpairment(Arc<Mutex<LinkTable>>);

/// The link conditions for each peer.
#[derive(Debug, Default)]
struct LinkTable {
    /// The conditions for every peer that is not in `peers`.
    default_link: Impairment,
    /// The peers that have conditions of their own, with the most recently changed last.
    peers: IndexMap<SocketAddr, Impairment>,
}

impl SharedImpairment {
    /// Sets the conditions for every peer that has none of its own.
    pub(crate) fn set(&self, link: Impairment) {
        lock(&self.0).default_link = link;
    }

    /// Sets the conditions for `peer` alone. Only the [`MAX_PEERS`] most recently set peers are remembered.
    pub(crate) fn set_for(&self, peer: SocketAddr, link: Impairment) {
        let peers = &mut lock(&self.0).peers;
        peers.shift_remove(&peer);
        peers.insert(peer, link);
        if peers.len() > MAX_PEERS {
            peers.shift_remove_index(0);
        }
    }

    /// Returns the conditions of `peer`, or the default conditions if `peer` has none of its own.
    fn get(&self, peer: SocketAddr) -> Impairment {
        let links = lock(&self.0);
        links.peers.get(&peer).copied().unwrap_or(links.default_link)
    }

    /// Returns whether no peer's link is impaired.
    fn is_perfect(&self) -> bool {
        let links = lock(&self.0);
        links.peers.values().chain([&links.default_link]).all(|link| *link == Impairment::default())
    }
}

/// The packets that are in flight in one direction of the link.
#[derive(Debug)]
struct PacketQueue {
    rng: Rng,
    /// Each packet's peer and bytes, ordered by delivery time and then by order of sending.
    packets: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    /// The number of packets queued so far, which breaks ties in `packets`.
    sent: u64,
    /// Whether the previous packet was lost.
    is_in_loss_burst: bool,
    /// The time at which the bandwidth limit lets the next packet start.
    pipe_free_at: Instant,
}

impl PacketQueue {
    fn new(seed: u64) -> PacketQueue {
        PacketQueue {
            rng: Rng::new(seed),
            packets: BTreeMap::new(),
            sent: 0,
            is_in_loss_burst: false,
            pipe_free_at: Instant::now(),
        }
    }

    /// Drops `packet`, or schedules one or two copies of it for delivery, as `link` dictates. `extra_ms` is added to
    /// the delay.
    fn push(&mut self, link: &Impairment, extra_ms: f64, peer: SocketAddr, packet: &[u8]) {
        let now = Instant::now();
        if self.is_lost(link) || self.pipe_free_at > now + MAX_QUEUEING || self.packets.len() >= MAX_PACKETS_IN_FLIGHT {
            return;
        }
        let ms = |ms: f64| Duration::from_secs_f64(ms.max(0.0) / 1000.0);
        let transmission_ms = if link.kbit_per_s > 0.0 {
            (packet.len() + IP_AND_UDP_HEADER_BYTES) as f64 * 8.0 / link.kbit_per_s
        } else {
            0.0
        };
        self.pipe_free_at = self.pipe_free_at.max(now) + ms(transmission_ms);
        let copies = if self.random_unit() < link.duplicate { 2 } else { 1 };
        for _ in 0..copies {
            let delay = ms(link.rtt_ms / 2.0 + extra_ms + (self.random_unit() - 0.5) * link.jitter_ms);
            self.sent += 1;
            self.packets.insert((self.pipe_free_at + delay, self.sent), (peer, packet.to_vec()));
        }
    }

    /// Decides whether the next packet is lost. Bursts follow a two-state Markov chain (the Gilbert model), in which
    /// the mean length of a burst is `link.burst` and the overall fraction of loss is `link.loss`.
    fn is_lost(&mut self, link: &Impairment) -> bool {
        let loss_probability = match (link.burst > 1.0 && link.loss > 0.0 && link.loss < 1.0, self.is_in_loss_burst) {
            (false, _) => link.loss,
            (true, true) => 1.0 - 1.0 / link.burst,
            (true, false) => link.loss / (link.burst * (1.0 - link.loss)),
        };
        self.is_in_loss_burst = self.random_unit() < loss_probability;
        self.is_in_loss_burst
    }

    /// Returns a random number from 0 up to but not including 1.
    fn random_unit(&mut self) -> f64 {
        self.rng.unit().into()
    }

    /// Returns the delivery time of the next packet, or `None` if the queue is empty.
    fn next_due(&self) -> Option<Instant> {
        self.packets.first_key_value().map(|(&(due, _), _)| due)
    }

    /// Removes and returns the next packet and its peer, if the packet is due by `now`.
    fn pop_due(&mut self, now: Instant) -> Option<(SocketAddr, Vec<u8>)> {
        self.packets.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}

/// The mutable state of an [`ImpairedSocket`].
#[derive(Debug)]
struct State {
    link: SharedImpairment,
    outgoing: PacketQueue,
    incoming: PacketQueue,
    /// The time until which all packets are held.
    frozen_until: Option<Instant>,
    /// A timer that wakes the reader when the next packet is due.
    timer: Pin<Box<Sleep>>,
    /// The waker of the task that reads the socket.
    reader: Option<Waker>,
}

impl State {
    /// Returns whether packets can bypass the queues: the link is perfect, not frozen, and holds no packets.
    fn is_transparent(&self) -> bool {
        self.link.is_perfect()
            && self.frozen_until.is_none()
            && self.outgoing.next_due().or(self.incoming.next_due()).is_none()
    }
}

/// A socket behind a simulated link, whose conditions can be changed while the socket is in use.
///
/// The task that reads the socket drives both directions, so delayed outgoing packets leave only while the socket is
/// polled.
#[derive(Debug)]
pub(crate) struct ImpairedSocket {
    inner: Socket,
    state: Mutex<State>,
}

impl ImpairedSocket {
    /// Wraps `inner` in a link of its own. `seed` fixes the link's random choices.
    pub(crate) fn new(inner: Socket, link: Impairment, seed: u64) -> Arc<ImpairedSocket> {
        let shared = SharedImpairment::default();
        shared.set(link);
        ImpairedSocket::with_shared_link(inner, shared, seed)
    }

    /// Wraps `inner` in a link whose conditions other sockets may share. `seed` fixes the link's random choices.
    pub(crate) fn with_shared_link(inner: Socket, link: SharedImpairment, seed: u64) -> Arc<ImpairedSocket> {
        let mut rng = Rng::new(seed);
        let timer = Box::pin(tokio::time::sleep(Duration::ZERO));
        let (outgoing, incoming) = (PacketQueue::new(rng.next_u64()), PacketQueue::new(rng.next_u64()));
        Arc::new(ImpairedSocket {
            inner,
            state: Mutex::new(State { link, outgoing, incoming, frozen_until: None, timer, reader: None }),
        })
    }

    /// Changes the conditions for every peer that has none of its own, on every socket that shares the link.
    pub(crate) fn set(&self, link: Impairment) {
        lock(&self.state).link.set(link);
    }

    /// Holds every packet in both directions until `thaw`, as a paused process would.
    pub(crate) fn freeze_until(&self, thaw: Instant) {
        lock(&self.state).frozen_until = Some(thaw);
    }

    /// Returns whether every outgoing packet has left the simulated link.
    pub(crate) fn is_flushed(&self) -> bool {
        lock(&self.state).outgoing.next_due().is_none()
    }

    /// Moves the packets that the wrapped socket has received into the incoming queue. If the limit on reads is
    /// reached, the task is woken to read the rest. `buffers` and `metas` serve only as scratch space.
    fn read_inner_socket(
        &self,
        state: &mut State,
        cx: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) {
        for _ in 0..MAX_READS_PER_POLL {
            let Poll::Ready(result) = self.inner.poll_recv(cx, buffers, metas) else { return };
            for (buffer, meta) in buffers.iter().zip(&*metas).take(result.unwrap_or(0)) {
                for packet in buffer[..meta.len].chunks(meta.stride.max(1)) {
                    state.incoming.push(&state.link.get(meta.addr), 0.0, meta.addr, packet);
                }
            }
        }
        cx.waker().wake_by_ref();
    }
}

impl AsyncUdpSocket for ImpairedSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Arc::clone(&self.inner).create_io_poller()
    }

    /// Queues a packet on the simulated link, and wakes the reading task if that packet is the next to leave. A packet
    /// that the link loses still counts as sent.
    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        let state = &mut *lock(&self.state);
        if state.is_transparent() {
            return self.inner.try_send(transmit);
        }
        let due_before = state.outgoing.next_due();
        let link = state.link.get(transmit.destination);
        state.outgoing.push(&link, link.hold_ms, transmit.destination, transmit.contents);
        if state.outgoing.next_due() != due_before
            && let Some(reader) = state.reader.take()
        {
            reader.wake();
        }
        Ok(())
    }

    /// Sends the outgoing packets that are due, and returns the incoming packets that are due. If there are none to
    /// return, sets the timer for the next packet or for the end of a freeze.
    fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let state = &mut *lock(&self.state);
        state.reader = Some(cx.waker().clone());
        if state.is_transparent() {
            return self.inner.poll_recv(cx, buffers, metas);
        }
        self.read_inner_socket(state, cx, buffers, metas);
        let now = Instant::now();
        state.frozen_until.take_if(|thaw| *thaw <= now);
        if state.frozen_until.is_none() {
            while let Some((destination, contents)) = state.outgoing.pop_due(now) {
                // A full buffer loses the packet, as it would further along a real path.
                let _ = self.inner.try_send(&Transmit {
                    destination,
                    ecn: None,
                    contents: &contents,
                    segment_size: None,
                    src_ip: None,
                });
            }
            if let ready @ Poll::Ready(_) = deliver(buffers, metas, || state.incoming.pop_due(now)) {
                return ready;
            }
        }
        if let Some(next) =
            state.frozen_until.or([state.outgoing.next_due(), state.incoming.next_due()].into_iter().flatten().min())
        {
            state.timer.as_mut().reset(next);
            if state.timer.as_mut().poll(cx).is_ready() {
                cx.waker().wake_by_ref();
            }
        }
        Poll::Pending
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.inner.local_addr()
    }

    fn max_receive_segments(&self) -> usize {
        self.inner.max_receive_segments()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peer_whose_link_was_set_longest_ago_is_forgotten_first() {
        let links = SharedImpairment::default();
        let peer = |port: usize| SocketAddr::from(([127, 0, 0, 1], port as u16));
        let slow = Impairment { rtt_ms: 100.0, ..Impairment::default() };
        for port in (0..MAX_PEERS).chain([0, MAX_PEERS]) {
            links.set_for(peer(port), slow);
        }
        assert_eq!([0, 1, 2, MAX_PEERS].map(|port| links.get(peer(port)) == slow), [true, false, true, true]);
    }

    /// Sends 4,000 packets at once, and returns the number and the delay in milliseconds of each packet that arrives.
    fn deliveries(link: Impairment) -> Vec<(u16, f64)> {
        let (mut queue, start) = (PacketQueue::new(1), Instant::now());
        (0..4000u16).for_each(|n| queue.push(&link, 0.0, ([127, 0, 0, 1], 1).into(), &n.to_le_bytes()));
        let arrival = |((due, _), (_, packet)): ((Instant, _), (_, Vec<u8>))| {
            (u16::from_le_bytes([packet[0], packet[1]]), (due - start).as_secs_f64() * 1000.0)
        };
        queue.packets.into_iter().map(arrival).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn each_way_takes_half_the_round_trip_give_or_take_half_the_jitter() {
        let packets = deliveries(Impairment { rtt_ms: 150.0, jitter_ms: 20.0, loss: 0.05, ..Impairment::default() });
        assert!((3750..3850).contains(&packets.len()) && !packets.is_sorted_by_key(|&(n, _)| n));
        assert!((65.0..65.1).contains(&packets[0].1) && (84.9..85.0).contains(&packets.last().unwrap().1));
    }

    #[tokio::test(start_paused = true)]
    async fn bursts_keep_the_share_of_loss_and_have_their_mean_length() {
        let packets = deliveries(Impairment { loss: 0.2, burst: 4.0, ..Impairment::default() });
        let (lost, runs) = (4000 - packets.len(), packets.windows(2).filter(|pair| pair[1].0 != pair[0].0 + 1).count());
        assert!((680..920).contains(&lost) && (3.4..4.6).contains(&(lost as f64 / runs as f64)), "{lost} {runs}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_narrow_pipe_passes_its_rate_and_drops_the_rest() {
        // 30 bytes with headers take 1 ms at 240 kbit/s.
        assert_eq!(deliveries(Impairment { kbit_per_s: 240.0, ..Impairment::default() }).len(), 251);
    }
}
