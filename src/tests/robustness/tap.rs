//! A server's socket that measures what it sends. Like some hosts, it claims segmentation offload and then loses every
//! batch.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};

use tokio::time::Instant;

use crate::bots::SimServer;
use crate::client::Trust;
use crate::config::{Config, Secrets};
use crate::net::quic::{IncomingPacket, PacketBatch, ReadProgress, ServerSocket};
use crate::net::{MemoryNet, WallClock};
use crate::server::{Platform, Service};
use crate::time::Tick;

/// A socket that notes its largest packet, and loses and counts every batch of packets.
pub(super) struct Tap {
    inner: Arc<dyn ServerSocket>,
    pub(super) largest_bytes: AtomicUsize,
    pub(super) lost_batches: AtomicUsize,
}

/// Starts a server in virtual time whose socket is a [`Tap`].
pub(super) fn tapped(config: Config) -> (SimServer, Arc<Tap>) {
    let net = MemoryNet::default();
    let tap =
        Arc::new(Tap { inner: net.bind_server(SimServer::ADDRESS), largest_bytes: 0.into(), lost_batches: 0.into() });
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
        self.inner.receive(handle)
    }

    fn send(&self, batch: &PacketBatch) -> usize {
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
        self.inner.receive_buffer_bytes()
    }

    fn max_segments(&self) -> usize {
        10
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.inner.local_addr()
    }
}
