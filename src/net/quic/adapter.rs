//! Lets the server run on one of quinn's own sockets: a real socket on a system other than Linux, or a socket behind a
//! simulated link. Such a socket has no timestamps, so the server reads it as packets arrive.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use quinn::AsyncUdpSocket;
use quinn::udp::{self, RecvMeta};
use quinn_proto::EcnCodepoint;
use tokio::time::Instant;

use super::socket::{IncomingPacket, PacketBatch, ReadProgress, ServerSocket};
use crate::lock;

/// The largest UDP payload, which also bounds the datagrams that receive offload joins into one buffer.
const BUFFER_BYTES: usize = 1 << 16;

/// A [`ServerSocket`] that is made of one of quinn's sockets.
pub(crate) struct SocketAdapter {
    inner: Arc<dyn AsyncUdpSocket>,
    readiness: Arc<Readiness>,
    buffer: Mutex<Vec<u8>>,
}

/// The waker that the inner socket is given. Any task may read the socket, but a packet must always wake the one task
/// that is watching it.
struct Readiness {
    is_ready: AtomicBool,
    watcher: Mutex<Waker>,
}

impl Wake for Readiness {
    fn wake(self: Arc<Self>) {
        self.is_ready.store(true, SeqCst);
        lock(&self.watcher).wake_by_ref();
    }
}

impl SocketAdapter {
    pub(crate) fn new(inner: Arc<dyn AsyncUdpSocket>) -> SocketAdapter {
        let readiness = Readiness { is_ready: AtomicBool::new(true), watcher: Mutex::new(Waker::noop().clone()) };
        SocketAdapter { inner, readiness: Arc::new(readiness), buffer: Mutex::new(vec![0; BUFFER_BYTES]) }
    }
}

impl ServerSocket for SocketAdapter {
    fn receive(&self, handle: &mut dyn FnMut(IncomingPacket<'_>)) -> ReadProgress {
        let mut buffer = lock(&self.buffer);
        let mut metas = [RecvMeta::default()];
        let waker = Waker::from(Arc::clone(&self.readiness));
        self.readiness.is_ready.store(false, SeqCst);
        let context = &mut Context::from_waker(&waker);
        let Poll::Ready(result) = self.inner.poll_recv(context, &mut [IoSliceMut::new(&mut buffer)], &mut metas) else {
            return ReadProgress::Drained;
        };
        self.readiness.is_ready.store(true, SeqCst);
        // An error concerns one packet, and must not end the server.
        for meta in metas.iter().take(result.unwrap_or(0)) {
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            for bytes in buffer[..meta.len].chunks(meta.stride.max(1)) {
                handle(IncomingPacket { from: meta.addr, local_ip: meta.dst_ip, ecn, arrived: Instant::now(), bytes });
            }
        }
        ReadProgress::MoreMayWait
    }

    fn send(&self, batch: &PacketBatch) -> usize {
        for (index, (transmit, contents)) in batch.iter().enumerate() {
            let sent = self.inner.try_send(&udp::Transmit {
                destination: transmit.destination,
                ecn: transmit.ecn.and_then(|ecn| udp::EcnCodepoint::from_bits(ecn as u8)),
                contents,
                segment_size: transmit.segment_size,
                src_ip: transmit.src_ip,
            });
            if sent.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                return index;
            }
        }
        batch.len()
    }

    fn poll_readable(&self, context: &mut Context<'_>) -> Poll<()> {
        lock(&self.readiness.watcher).clone_from(context.waker());
        if self.readiness.is_ready.load(SeqCst) { Poll::Ready(()) } else { Poll::Pending }
    }

    fn stop_watching(&self) {}

    fn has_timestamps(&self) -> bool {
        false
    }

    /// Returns no limit. The size only decides how long packets may wait, and on this socket they never do.
    fn receive_buffer_bytes(&self) -> usize {
        usize::MAX
    }

    fn max_segments(&self) -> usize {
        self.inner.max_transmit_segments()
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.inner.local_addr()
    }
}
