//! A server's socket in memory that measures how it is used, and has the limits of a real one. Its receive buffer is as
//! small as Linux's usual one. Like some hosts, it claims segmentation offload and then loses every such packet.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::bots::SimServer;
use crate::client::Trust;
use crate::config::{Config, Secrets};
use crate::lock;
use crate::net::quic::{IncomingPacket, PacketBatch, ReadProgress, ServerSocket};
use crate::net::{MemoryNet, WallClock};
use crate::server::{Platform, Service};
use crate::time::Tick;

/// The buffer that Linux grants by default, which is twice its usual limit of 208 kB, and what a small packet takes of
/// it.
const BUFFER_BYTES: usize = 2 * 212_992;
const PACKET_OVERHEAD_BYTES: usize = 1000;

/// The socket, and what it has measured.
pub(super) struct Tap {
    inner: Arc<dyn ServerSocket>,
    /// The packets that fitted the receive buffer, each with its sender and its time of arrival.
    buffered: Mutex<VecDeque<(SocketAddr, Instant, Vec<u8>)>>,
    /// Each moment at which the socket was read. The server reads it whenever it wakes.
    wake_ups: Mutex<BTreeSet<Instant>>,
    pub(super) largest_bytes: AtomicUsize,
    pub(super) lost_batches: AtomicUsize,
    pub(super) send_calls: AtomicUsize,
    /// The packets that the receive buffer had no room for.
    pub(super) overflowed: AtomicUsize,
    pub(super) is_send_buffer_full: AtomicBool,
}

impl Tap {
    /// Lets `seconds` pass, and returns how often the server woke in each second, on average.
    pub(super) async fn wake_ups_per_s(&self, seconds: u64) -> usize {
        lock(&self.wake_ups).clear();
        sleep(Duration::from_secs(seconds)).await;
        lock(&self.wake_ups).len().div_ceil(seconds as usize)
    }

    /// Moves the packets that have come since the last read into the buffer, as far as they fit.
    fn fill_buffer(&self, buffered: &mut VecDeque<(SocketAddr, Instant, Vec<u8>)>) {
        let mut used_bytes = 0;
        let mut keep = |packet: IncomingPacket<'_>| {
            used_bytes += packet.bytes.len() + PACKET_OVERHEAD_BYTES;
            if used_bytes <= BUFFER_BYTES {
                buffered.push_back((packet.from, packet.arrived, packet.bytes.to_vec()));
            } else {
                self.overflowed.fetch_add(1, Relaxed);
            }
        };
        while self.inner.receive(&mut keep) == ReadProgress::MoreMayWait {}
    }
}

/// Starts a server in virtual time whose socket is a [`Tap`].
pub(super) fn tapped(config: Config) -> (SimServer, Arc<Tap>) {
    let net = MemoryNet::default();
    let tap = Arc::new(Tap {
        inner: net.bind_server(SimServer::ADDRESS),
        buffered: Mutex::default(),
        wake_ups: Mutex::default(),
        largest_bytes: 0.into(),
        lost_batches: 0.into(),
        send_calls: 0.into(),
        overflowed: 0.into(),
        is_send_buffer_full: false.into(),
    });
    let (service, trust) = serve(config, Arc::clone(&tap) as _, WallClock::Virtual(Instant::now()));
    (SimServer { service, net, trust, key: None }, tap)
}

/// Starts a server on `socket`, and returns it with the trust that a client needs.
pub(super) fn serve(config: Config, socket: Arc<dyn ServerSocket>, wall: WallClock) -> (Service, Trust) {
    let platform = Platform { socket, wall, seed: Some(1), first_tick: Tick(0) };
    let service = Service::start(config, &Secrets::default(), platform).unwrap();
    let trust = Trust::fingerprint(&service.shared.identity.fingerprint()).unwrap();
    (service, trust)
}

impl ServerSocket for Tap {
    fn receive(&self, handle: &mut dyn FnMut(IncomingPacket<'_>)) -> ReadProgress {
        lock(&self.wake_ups).insert(Instant::now());
        let mut buffered = lock(&self.buffered);
        if buffered.is_empty() {
            self.fill_buffer(&mut buffered);
        }
        let Some((from, arrived, bytes)) = buffered.pop_front() else { return ReadProgress::Drained };
        handle(IncomingPacket { from, local_ip: None, ecn: None, arrived, bytes: &bytes });
        ReadProgress::MoreMayWait
    }

    fn send(&self, batch: &PacketBatch) -> usize {
        if self.is_send_buffer_full.load(Relaxed) {
            return 0;
        }
        self.send_calls.fetch_add(1, Relaxed);
        let mut passed = PacketBatch::default();
        for (transmit, bytes) in batch.iter() {
            if transmit.segment_size.is_some() {
                self.lost_batches.fetch_add(1, Relaxed);
            } else {
                self.largest_bytes.fetch_max(bytes.len(), Relaxed);
                passed.push(transmit, bytes);
            }
        }
        self.inner.send(&passed);
        batch.len()
    }

    fn poll_readable(&self, context: &mut Context<'_>) -> Poll<()> {
        self.inner.poll_readable(context)
    }

    fn stop_watching(&self) {
        self.inner.stop_watching();
    }

    fn has_timestamps(&self) -> bool {
        true
    }

    fn receive_buffer_bytes(&self) -> usize {
        BUFFER_BYTES
    }

    fn max_segments(&self) -> usize {
        10
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.inner.local_addr()
    }
}
