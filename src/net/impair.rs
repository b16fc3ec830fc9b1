//! A bad link, beneath QUIC: delay, jitter, loss, duplicates and a narrow pipe, in both directions.

use std::collections::BTreeMap;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::{Instant, Sleep};

use super::Socket;
use super::socket::deliver;
use crate::{Rng, lock};

const MAX_PACKETS_IN_FLIGHT: usize = 4096;
/// A narrow pipe drops a packet that would wait longer than this for its turn.
const MAX_QUEUEING: Duration = Duration::from_millis(250);
/// The most reads of the socket beneath in one poll.
const MAX_READS: usize = 64;
const MAX_PEERS: usize = 256;

/// The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Impairment {
    pub(crate) rtt_ms: f64,
    pub(crate) jitter_ms: f64,
    pub(crate) loss: f64,
    pub(crate) duplicate: f64,
    /// The mean length of a run of losses. Up to 1, each loss is independent.
    pub(crate) burst: f64,
    /// 0 is no limit.
    pub(crate) kbit_per_s: f64,
    /// Added to what this end sends, its acknowledgements included.
    pub(crate) hold_ms: f64,
}

/// An impairment that several sockets may have, and that can be changed under them.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedImpairment(Arc<Mutex<Links>>);

#[derive(Debug, Default)]
struct Links {
    usual: Impairment,
    /// Those that have one of their own, the last changed first.
    peers: Vec<(SocketAddr, Impairment)>,
}

impl SharedImpairment {
    pub(crate) fn set(&self, link: Impairment) {
        lock(&self.0).usual = link;
    }

    /// For one peer alone. The last 256 are remembered.
    pub(crate) fn set_for(&self, peer: SocketAddr, link: Impairment) {
        let peers = &mut lock(&self.0).peers;
        peers.retain(|&(other, _)| other != peer);
        peers.insert(0, (peer, link));
        peers.truncate(MAX_PEERS);
    }

    fn get(&self, peer: SocketAddr) -> Impairment {
        let links = lock(&self.0);
        links.peers.iter().find(|&&(other, _)| other == peer).map_or(links.usual, |&(_, link)| link)
    }

    fn is_perfect(&self) -> bool {
        let links = lock(&self.0);
        links.peers.iter().map(|(_, link)| link).chain([&links.usual]).all(|link| *link == Impairment::default())
    }
}

/// One direction of the link.
#[derive(Debug)]
struct Lane {
    rng: Rng,
    /// By when each is due, and then in order of sending.
    packets: BTreeMap<(Instant, u64), (SocketAddr, Vec<u8>)>,
    sent: u64,
    losing: bool,
    pipe_free_at: Instant,
}

impl Lane {
    fn new(seed: u64) -> Lane {
        Lane { rng: Rng::new(seed), packets: BTreeMap::new(), sent: 0, losing: false, pipe_free_at: Instant::now() }
    }

    fn push(&mut self, link: &Impairment, extra_ms: f64, peer: SocketAddr, packet: &[u8]) {
        let now = Instant::now();
        if self.is_lost(link) || self.pipe_free_at > now + MAX_QUEUEING || self.packets.len() >= MAX_PACKETS_IN_FLIGHT {
            return;
        }
        let ms = |ms: f64| Duration::from_secs_f64(ms.max(0.0) / 1000.0);
        let on_the_wire = if link.kbit_per_s > 0.0 { (packet.len() + 28) as f64 * 8.0 / link.kbit_per_s } else { 0.0 };
        self.pipe_free_at = self.pipe_free_at.max(now) + ms(on_the_wire);
        for _ in 0..=u8::from(self.chance() < link.duplicate) {
            let delay = ms(link.rtt_ms / 2.0 + extra_ms + (self.chance() - 0.5) * link.jitter_ms);
            self.sent += 1;
            self.packets.insert((self.pipe_free_at + delay, self.sent), (peer, packet.to_vec()));
        }
    }

    /// A two-state chain whose runs of loss have the mean length `burst`, and whose share of loss is `loss`.
    fn is_lost(&mut self, link: &Impairment) -> bool {
        let odds = match (link.burst > 1.0 && link.loss > 0.0 && link.loss < 1.0, self.losing) {
            (false, _) => link.loss,
            (true, true) => 1.0 - 1.0 / link.burst,
            (true, false) => link.loss / (link.burst * (1.0 - link.loss)),
        };
        self.losing = self.chance() < odds;
        self.losing
    }

    fn chance(&mut self) -> f64 {
        self.rng.unit().into()
    }

    fn due(&self) -> Option<Instant> {
        self.packets.first_key_value().map(|(&(due, _), _)| due)
    }

    fn pop_due(&mut self, now: Instant) -> Option<(SocketAddr, Vec<u8>)> {
        self.packets.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}

#[derive(Debug)]
struct State {
    link: SharedImpairment,
    up: Lane,
    down: Lane,
    frozen_until: Option<Instant>,
    alarm: Pin<Box<Sleep>>,
    reader: Option<Waker>,
}

impl State {
    fn is_transparent(&self) -> bool {
        self.link.is_perfect() && self.frozen_until.is_none() && self.up.due().or(self.down.due()).is_none()
    }
}

/// A socket behind a link that can be changed while it is in use. Its reader drives both directions.
#[derive(Debug)]
pub(crate) struct Impaired {
    inner: Socket,
    state: Mutex<State>,
}

impl Impaired {
    pub(crate) fn new(inner: Socket, link: Impairment, seed: u64) -> Arc<Impaired> {
        let shared = SharedImpairment::default();
        shared.set(link);
        Impaired::sharing(inner, shared, seed)
    }

    pub(crate) fn sharing(inner: Socket, link: SharedImpairment, seed: u64) -> Arc<Impaired> {
        let (mut rng, alarm) = (Rng::new(seed), Box::pin(tokio::time::sleep(Duration::ZERO)));
        let (up, down) = (Lane::new(rng.next_u64()), Lane::new(rng.next_u64()));
        Arc::new(Impaired {
            inner,
            state: Mutex::new(State { link, up, down, frozen_until: None, alarm, reader: None }),
        })
    }

    pub(crate) fn set(&self, link: Impairment) {
        lock(&self.state).link.set(link);
    }

    /// Holds every packet, as a paused process would.
    pub(crate) fn freeze_until(&self, thaw: Instant) {
        lock(&self.state).frozen_until = Some(thaw);
    }

    /// Whether all that was sent has left.
    pub(crate) fn is_flushed(&self) -> bool {
        lock(&self.state).up.due().is_none()
    }

    fn pull(&self, state: &mut State, cx: &mut Context<'_>, buffers: &mut [IoSliceMut<'_>], metas: &mut [RecvMeta]) {
        for _ in 0..MAX_READS {
            let Poll::Ready(result) = self.inner.poll_recv(cx, buffers, metas) else { return };
            for (buffer, meta) in buffers.iter().zip(&*metas).take(result.unwrap_or(0)) {
                for packet in buffer[..meta.len].chunks(meta.stride.max(1)) {
                    state.down.push(&state.link.get(meta.addr), 0.0, meta.addr, packet);
                }
            }
        }
        cx.waker().wake_by_ref();
    }
}

impl AsyncUdpSocket for Impaired {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Arc::clone(&self.inner).create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        let state = &mut *lock(&self.state);
        if state.is_transparent() {
            return self.inner.try_send(transmit);
        }
        let (before, link) = (state.up.due(), state.link.get(transmit.destination));
        state.up.push(&link, link.hold_ms, transmit.destination, transmit.contents);
        if state.up.due() != before
            && let Some(reader) = state.reader.take()
        {
            reader.wake();
        }
        Ok(())
    }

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
        self.pull(state, cx, buffers, metas);
        let now = Instant::now();
        state.frozen_until.take_if(|thaw| *thaw <= now);
        if state.frozen_until.is_none() {
            while let Some((destination, contents)) = state.up.pop_due(now) {
                // A full buffer loses the packet, as it would further along a real path.
                let _ = self.inner.try_send(&Transmit {
                    destination,
                    ecn: None,
                    contents: &contents,
                    segment_size: None,
                    src_ip: None,
                });
            }
            if let ready @ Poll::Ready(_) = deliver(buffers, metas, || state.down.pop_due(now)) {
                return ready;
            }
        }
        if let Some(next) = state.frozen_until.or([state.up.due(), state.down.due()].into_iter().flatten().min()) {
            state.alarm.as_mut().reset(next);
            if state.alarm.as_mut().poll(cx).is_ready() {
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

    /// The number and delay in ms of each packet that comes through, of 4,000 sent at once.
    fn through(link: Impairment) -> Vec<(u16, f64)> {
        let (mut lane, start) = (Lane::new(1), Instant::now());
        (0..4000u16).for_each(|n| lane.push(&link, 0.0, ([127, 0, 0, 1], 1).into(), &n.to_le_bytes()));
        let arrival = |((due, _), (_, packet)): ((Instant, _), (_, Vec<u8>))| {
            (u16::from_le_bytes([packet[0], packet[1]]), (due - start).as_secs_f64() * 1000.0)
        };
        lane.packets.into_iter().map(arrival).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn each_way_takes_half_the_round_trip_give_or_take_half_the_jitter() {
        let packets = through(Impairment { rtt_ms: 150.0, jitter_ms: 20.0, loss: 0.05, ..Impairment::default() });
        assert!((3750..3850).contains(&packets.len()) && !packets.is_sorted_by_key(|&(n, _)| n));
        assert!((65.0..65.1).contains(&packets[0].1) && (84.9..85.0).contains(&packets.last().unwrap().1));
    }

    #[tokio::test(start_paused = true)]
    async fn bursts_keep_the_share_of_loss_and_have_their_mean_length() {
        let packets = through(Impairment { loss: 0.2, burst: 4.0, ..Impairment::default() });
        let (lost, runs) = (4000 - packets.len(), packets.windows(2).filter(|pair| pair[1].0 != pair[0].0 + 1).count());
        assert!((680..920).contains(&lost) && (3.4..4.6).contains(&(lost as f64 / runs as f64)), "{lost} {runs}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_narrow_pipe_passes_its_rate_and_drops_the_rest() {
        // 30 bytes with headers take 1 ms at 240 kbit/s.
        assert_eq!(through(Impairment { kbit_per_s: 240.0, ..Impairment::default() }).len(), 251);
    }
}
