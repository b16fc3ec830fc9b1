//! A server's socket that measures what it sends. Like some hosts, it claims segmentation offload and then loses every
//! batch.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::Instant;

use crate::bots::SimServer;
use crate::client::Trust;
use crate::config::{Config, Secrets};
use crate::net::{MemoryNet, Socket, WallClock};
use crate::server::{Platform, Service};
use crate::time::Tick;

/// A socket that notes its largest packet, and loses and counts every batch of packets.
#[derive(Debug)]
pub(super) struct Tap {
    inner: Socket,
    pub(super) largest_bytes: AtomicUsize,
    pub(super) lost_batches: AtomicUsize,
}

/// Starts a server in virtual time whose socket is a [`Tap`].
pub(super) fn tapped(config: Config) -> (SimServer, Arc<Tap>) {
    let net = MemoryNet::default();
    let tap = Arc::new(Tap { inner: net.bind(SimServer::ADDRESS), largest_bytes: 0.into(), lost_batches: 0.into() });
    let (service, trust) = serve(config, Arc::clone(&tap) as _, WallClock::Virtual(Instant::now()));
    (SimServer { service, net, trust, key: None }, tap)
}

/// Starts a server on `socket`, and returns it with the trust that a client needs.
pub(super) fn serve(config: Config, socket: Socket, wall: WallClock) -> (Service, Trust) {
    let platform = Platform { socket, wall, seed: Some(1), first_tick: Tick(0) };
    let service = Service::start(config, &Secrets::default(), platform).unwrap();
    let trust = Trust::fingerprint(&service.shared.identity.fingerprint()).unwrap();
    (service, trust)
}

impl AsyncUdpSocket for Tap {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Arc::clone(&self.inner).create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        if transmit.segment_size.is_some() {
            self.lost_batches.fetch_add(1, Relaxed);
            return Ok(());
        }
        self.largest_bytes.fetch_max(transmit.contents.len(), Relaxed);
        self.inner.try_send(transmit)
    }

    fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.inner.poll_recv(cx, buffers, metas)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.inner.local_addr()
    }

    fn max_transmit_segments(&self) -> usize {
        10
    }
}
