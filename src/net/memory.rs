//! An in-memory UDP network, so that simulations and tests can run real QUIC under tokio's paused clock.
//!
//! A packet is delivered at once and in order. To add delay or loss, wrap a socket in `ImpairedSocket`.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::Instant;

use super::quic::{IncomingPacket, PacketBatch, ReadProgress, ServerSocket};
use super::socket::{Socket, deliver};
use crate::lock;

/// The most packets that wait at one port. Further packets are dropped, as they are by a full socket buffer.
const MAX_QUEUED_PACKETS: usize = 16_384;

/// A network of sockets, by address. Clones of the value share the same network.
#[derive(Clone, Debug, Default)]
pub(crate) struct MemoryNet(Arc<Mutex<BTreeMap<SocketAddr, Port>>>);

/// The receive queue of one bound address.
#[derive(Debug, Default)]
struct Port {
    packets: VecDeque<WaitingPacket>,
    /// The waker of the task that is waiting for a packet.
    reader: Option<Waker>,
}

/// A packet that has reached a port.
#[derive(Debug)]
struct WaitingPacket {
    from: SocketAddr,
    arrived: Instant,
    bytes: Vec<u8>,
}

impl MemoryNet {
    /// Returns a client's socket at `address`. The address is freed when the socket is dropped.
    pub(crate) fn bind(&self, address: SocketAddr) -> Socket {
        self.open(address)
    }

    /// Returns a server's socket at `address`. Like a real one on Linux, it knows when each packet arrived.
    pub(crate) fn bind_server(&self, address: SocketAddr) -> Arc<dyn ServerSocket> {
        self.open(address)
    }

    fn open(&self, address: SocketAddr) -> Arc<MemorySocket> {
        lock(&self.0).insert(canonical(address), Port::default());
        Arc::new(MemorySocket { net: self.clone(), address })
    }
}

/// A socket on a [`MemoryNet`]. A packet sent to an unbound address is silently lost.
#[derive(Debug)]
struct MemorySocket {
    net: MemoryNet,
    address: SocketAddr,
}

impl MemorySocket {
    /// Returns `sender` as this socket would report it. Like a real dual-stack socket, an IPv6 socket reports an IPv4
    /// sender in IPv4-mapped form.
    fn sender_address(&self, sender: SocketAddr) -> SocketAddr {
        match sender {
            SocketAddr::V4(v4) if self.address.is_ipv6() => (v4.ip().to_ipv6_mapped(), v4.port()).into(),
            _ => sender,
        }
    }

    /// Puts a packet in the queue at `destination`, and wakes the task that is waiting there.
    fn send_to(&self, destination: SocketAddr, bytes: &[u8]) {
        let reader = lock(&self.net.0).get_mut(&canonical(destination)).and_then(|port| {
            if port.packets.len() < MAX_QUEUED_PACKETS {
                port.packets.push_back(WaitingPacket {
                    from: self.address,
                    arrived: Instant::now(),
                    bytes: bytes.into(),
                });
            }
            port.reader.take()
        });
        if let Some(reader) = reader {
            reader.wake();
        }
    }

    /// Calls `access` on this socket's own port.
    fn with_port<T>(&self, access: impl FnOnce(&mut Port) -> T) -> T {
        access(lock(&self.net.0).entry(canonical(self.address)).or_default())
    }
}

/// Converts an IPv4-mapped IPv6 address to plain IPv4, so that both forms name the same port.
fn canonical(address: SocketAddr) -> SocketAddr {
    (address.ip().to_canonical(), address.port()).into()
}

impl Drop for MemorySocket {
    fn drop(&mut self) {
        // The port holds a task's waker, so the port is dropped only after the lock has been released.
        let port = lock(&self.net.0).remove(&canonical(self.address));
        drop(port);
    }
}

impl AsyncUdpSocket for MemorySocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        self.send_to(transmit.destination, transmit.contents);
        Ok(())
    }

    fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.with_port(|port| {
            let next = || port.packets.pop_front().map(|packet| (self.sender_address(packet.from), packet.bytes));
            let delivered = deliver(buffers, metas, next);
            if delivered.is_pending() {
                port.reader = Some(cx.waker().clone());
            }
            delivered
        })
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

impl ServerSocket for MemorySocket {
    fn receive(&self, handle: &mut dyn FnMut(IncomingPacket<'_>)) -> ReadProgress {
        let Some(WaitingPacket { from, arrived, bytes }) = self.with_port(|port| port.packets.pop_front()) else {
            return ReadProgress::Drained;
        };
        handle(IncomingPacket { from: self.sender_address(from), local_ip: None, ecn: None, arrived, bytes: &bytes });
        ReadProgress::MoreMayWait
    }

    fn send(&self, batch: &PacketBatch) -> usize {
        batch.iter().for_each(|(transmit, bytes)| self.send_to(transmit.destination, bytes));
        batch.len()
    }

    fn poll_readable(&self, context: &mut Context<'_>) -> Poll<()> {
        self.with_port(|port| {
            port.reader = port.packets.is_empty().then(|| context.waker().clone());
            if port.reader.is_some() { Poll::Pending } else { Poll::Ready(()) }
        })
    }

    fn stop_watching(&self) {
        self.with_port(|port| port.reader = None);
    }

    fn has_timestamps(&self) -> bool {
        true
    }

    fn receive_buffer_bytes(&self) -> usize {
        MAX_QUEUED_PACKETS * 1024
    }

    fn max_segments(&self) -> usize {
        1
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

/// A poller for a socket whose sends never block.
#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
