//! The [`ServerSocket`] trait, which is all that the server's transport needs from a UDP socket, and the packets that
//! pass through it.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::task::{Context, Poll};

use quinn_proto::{EcnCodepoint, Transmit};
use tokio::time::Instant;

/// A UDP socket that can be read at any time, and that wakes a task only when asked to. No method blocks.
pub(crate) trait ServerSocket: Send + Sync {
    /// Reads some of the waiting packets, and calls `handle` for each in order of arrival.
    fn receive(&self, handle: &mut dyn FnMut(IncomingPacket<'_>)) -> ReadProgress;

    /// Sends the packets of `batch` in order, until the socket's send buffer is full. Returns how many packets the
    /// socket is done with, which includes any that failed for another reason.
    fn send(&self, batch: &PacketBatch) -> usize;

    /// Returns ready if a packet may have arrived since the socket was last drained. Otherwise, the next packet wakes
    /// the task.
    fn poll_readable(&self, context: &mut Context<'_>) -> Poll<()>;

    /// Stops packets from waking the process, until the next call of [`poll_readable`](Self::poll_readable).
    fn stop_watching(&self);

    /// Returns whether the socket knows when each packet arrived. If not, a packet counts as arriving when it is read.
    fn has_timestamps(&self) -> bool;

    /// Returns the size of the socket's receive buffer, which includes the system's overhead for each packet.
    fn receive_buffer_bytes(&self) -> usize;

    /// Returns the most datagrams that one outgoing packet may hold, by segmentation offload.
    fn max_segments(&self) -> usize;

    fn local_addr(&self) -> io::Result<SocketAddr>;
}

/// Whether a read has left a socket empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReadProgress {
    Drained,
    MoreMayWait,
}

/// One UDP datagram that a socket has received.
pub(crate) struct IncomingPacket<'a> {
    pub(crate) from: SocketAddr,
    /// The address that the packet was sent to, if the socket knows it. The answer must come from the same address.
    pub(crate) local_ip: Option<IpAddr>,
    pub(crate) ecn: Option<EcnCodepoint>,
    pub(crate) arrived: Instant,
    pub(crate) bytes: &'a [u8],
}

/// Outgoing packets, whose bytes lie side by side in one buffer.
#[derive(Default)]
pub(crate) struct PacketBatch {
    /// The destination and the size of each packet.
    transmits: Vec<Transmit>,
    bytes: Vec<u8>,
}

impl PacketBatch {
    /// Adds the packet that quinn-proto has described in `transmit` and written at the start of `buffer`.
    pub(crate) fn push(&mut self, transmit: &Transmit, buffer: &[u8]) {
        self.bytes.extend_from_slice(&buffer[..transmit.size]);
        self.transmits.push(Transmit { ..*transmit });
    }

    /// Iterates over the packets, each with its bytes.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Transmit, &[u8])> {
        let mut rest = &self.bytes[..];
        self.transmits.iter().map(move |transmit| {
            let (packet, after) = rest.split_at(transmit.size);
            rest = after;
            (transmit, packet)
        })
    }

    /// Removes the first `count` packets.
    pub(super) fn remove_first(&mut self, count: usize) {
        let byte_count: usize = self.transmits.drain(..count).map(|transmit| transmit.size).sum();
        self.bytes.drain(..byte_count);
    }

    pub(crate) fn len(&self) -> usize {
        self.transmits.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.transmits.is_empty()
    }

    /// Returns the size of all the packets together.
    pub(super) fn total_bytes(&self) -> usize {
        self.bytes.len()
    }
}
