//! A network in memory, so that real QUIC runs under tokio's paused clock.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};

use super::socket::{Socket, deliver};
use crate::lock;

/// Like a full socket buffer, a port drops what comes past this.
const MAX_QUEUED_PACKETS: usize = 16_384;

#[derive(Clone, Debug, Default)]
pub(crate) struct MemoryNet(Arc<Mutex<BTreeMap<SocketAddr, Port>>>);

#[derive(Debug, Default)]
struct Port {
    packets: VecDeque<(SocketAddr, Vec<u8>)>,
    reader: Option<Waker>,
}

impl MemoryNet {
    pub(crate) fn bind(&self, address: SocketAddr) -> Socket {
        lock(&self.0).insert(canonical(address), Port::default());
        Arc::new(MemorySocket { net: self.clone(), address })
    }
}

#[derive(Debug)]
struct MemorySocket {
    net: MemoryNet,
    address: SocketAddr,
}

impl MemorySocket {
    /// An IPv6 socket takes IPv4 too, and gives its senders in mapped form.
    fn sees(&self, sender: SocketAddr) -> SocketAddr {
        match sender {
            SocketAddr::V4(v4) if self.address.is_ipv6() => (v4.ip().to_ipv6_mapped(), v4.port()).into(),
            _ => sender,
        }
    }
}

fn canonical(address: SocketAddr) -> SocketAddr {
    (address.ip().to_canonical(), address.port()).into()
}

impl Drop for MemorySocket {
    fn drop(&mut self) {
        let port = lock(&self.net.0).remove(&canonical(self.address));
        drop(port);
    }
}

impl AsyncUdpSocket for MemorySocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        let reader = lock(&self.net.0).get_mut(&canonical(transmit.destination)).and_then(|port| {
            if port.packets.len() < MAX_QUEUED_PACKETS {
                port.packets.push_back((self.address, transmit.contents.to_vec()));
            }
            port.reader.take()
        });
        if let Some(reader) = reader {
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
        let mut ports = lock(&self.net.0);
        let port = ports.entry(canonical(self.address)).or_default();
        let delivered = deliver(buffers, metas, || port.packets.pop_front().map(|(from, it)| (self.sees(from), it)));
        if delivered.is_pending() {
            port.reader = Some(cx.waker().clone());
        }
        delivered
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}

#[derive(Debug)]
struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
