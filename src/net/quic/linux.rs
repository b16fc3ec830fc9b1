//! The server's UDP socket on Linux. It reads many packets in one `recvmmsg`, each with the time at which the kernel
//! received it, and sends many packets in one `sendmmsg`.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::{SystemTime, UNIX_EPOCH};

use nix::libc;
use nix::sys::socket::{ControlMessage, MsgFlags, MultiHeaders, SockaddrStorage, cmsg_space, sendmmsg};
use quinn_proto::{EcnCodepoint, Transmit};
use quinn_udp::{BATCH_SIZE, RecvMeta, UdpSocketState};
use tokio::io::unix::AsyncFd;
use tokio::time::Instant;

use super::socket::{IncomingPacket, PacketBatch, ReadProgress, ServerSocket};
use crate::lock;
use crate::net::async_fd;

/// The size of one receive buffer. Receive offload can join datagrams up to the largest UDP payload, 64 KiB. The extra
/// bytes keep the starts of the buffers, which are all that a game's packets touch, in different cache sets.
const BUFFER_BYTES: usize = (1 << 16) + 192;

/// An outgoing packet and its bytes.
type Packet<'a> = (&'a Transmit, &'a [u8]);

/// A non-blocking UDP socket, which is registered with the runtime only while a task is watching it.
pub(crate) struct LinuxSocket {
    socket: Arc<UdpSocket>,
    state: UdpSocketState,
    /// [`BATCH_SIZE`] receive buffers, side by side.
    buffers: Mutex<Vec<u8>>,
    /// The registration with the runtime. While it exists, each packet wakes the process, even if no task is waiting.
    registration: Mutex<Option<AsyncFd<Arc<UdpSocket>>>>,
    /// Whether every packet so far has had a timestamp. Some sandboxes give none.
    has_timestamps: AtomicBool,
    receive_buffer_bytes: usize,
}

impl LinuxSocket {
    /// Sets `socket` up for QUIC.
    pub(crate) fn new(socket: UdpSocket) -> io::Result<LinuxSocket> {
        let state = UdpSocketState::new((&socket).into())?;
        Ok(LinuxSocket {
            receive_buffer_bytes: state.recv_buffer_size((&socket).into())?,
            socket: Arc::new(socket),
            state,
            buffers: Mutex::new(vec![0; BATCH_SIZE * BUFFER_BYTES]),
            registration: Mutex::new(None),
            has_timestamps: AtomicBool::new(true),
        })
    }

    /// Sends `packets`, which must all [share a header](shares_header), in one system call. Returns how many were sent.
    fn send_together(&self, packets: &[Packet<'_>]) -> nix::Result<usize> {
        let (first, _) = packets[0];
        let (ipv4_source, ipv6_source);
        let mut controls = Vec::with_capacity(2);
        // The kernel rejects a control buffer with any space to spare.
        let mut control_bytes = 0;
        match first.src_ip {
            Some(IpAddr::V4(ip)) => {
                let ipi_spec_dst = libc::in_addr { s_addr: u32::from_ne_bytes(ip.octets()) };
                ipv4_source = libc::in_pktinfo { ipi_ifindex: 0, ipi_spec_dst, ipi_addr: libc::in_addr { s_addr: 0 } };
                controls.push(ControlMessage::Ipv4PacketInfo(&ipv4_source));
                control_bytes += cmsg_space::<libc::in_pktinfo>();
            }
            Some(IpAddr::V6(ip)) => {
                ipv6_source = libc::in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: libc::in6_addr { s6_addr: ip.octets() } };
                controls.push(ControlMessage::Ipv6PacketInfo(&ipv6_source));
                control_bytes += cmsg_space::<libc::in6_pktinfo>();
            }
            None => {}
        }
        let ecn = first.ecn.map_or(0, |ecn| ecn as u8);
        let traffic_class = i32::from(ecn);
        if is_ipv4(first) {
            controls.push(ControlMessage::Ipv4Tos(&ecn));
            control_bytes += cmsg_space::<u8>();
        } else {
            controls.push(ControlMessage::Ipv6TClass(&traffic_class));
            control_bytes += cmsg_space::<i32>();
        }

        let contents: Vec<_> = packets.iter().map(|(_, bytes)| [IoSlice::new(bytes)]).collect();
        let addresses: Vec<_> =
            packets.iter().map(|(transmit, _)| Some(SockaddrStorage::from(transmit.destination))).collect();
        let mut headers = MultiHeaders::preallocate(packets.len(), Some(vec![0; control_bytes]));
        let sent = sendmmsg(self.socket.as_raw_fd(), &mut headers, &contents, &addresses, controls, MsgFlags::empty())?;
        Ok(sent.count())
    }

    /// Sends one packet through quinn-udp, which does segmentation offload, and works around kernels that reject some
    /// control messages.
    fn send_alone(&self, (transmit, contents): Packet<'_>) -> io::Result<()> {
        let transmit = quinn_udp::Transmit {
            destination: transmit.destination,
            ecn: transmit.ecn.and_then(|ecn| quinn_udp::EcnCodepoint::from_bits(ecn as u8)),
            contents,
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        self.state.try_send((&*self.socket).into(), &transmit)
    }
}

/// Returns whether a packet travels over IPv4, as it does to an IPv4-mapped address of a dual-stack socket.
fn is_ipv4(transmit: &Transmit) -> bool {
    transmit.destination.ip().to_canonical().is_ipv4()
}

/// Returns whether two packets are single datagrams with the same control messages, which one `sendmmsg` needs.
fn shares_header(first: &Transmit, second: &Transmit) -> bool {
    first.segment_size.or(second.segment_size).is_none()
        && first.src_ip == second.src_ip
        && first.ecn == second.ecn
        && is_ipv4(first) == is_ipv4(second)
}

impl ServerSocket for LinuxSocket {
    fn receive(&self, handle: &mut dyn FnMut(IncomingPacket<'_>)) -> ReadProgress {
        let mut buffers = lock(&self.buffers);
        let mut chunks = buffers.chunks_mut(BUFFER_BYTES);
        let mut slices: [_; BATCH_SIZE] = std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut metas = [RecvMeta::default(); BATCH_SIZE];
        let count = match self.state.recv((&*self.socket).into(), &mut slices, &mut metas) {
            Ok(count) => count,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return ReadProgress::Drained,
            // Any other error concerns one packet, and must not end the server.
            Err(_) => return ReadProgress::MoreMayWait,
        };
        // The kernel's timestamps are on the wall clock, so each one is converted through the packet's age.
        let now = Instant::now();
        let wall_now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        for (meta, buffer) in metas.iter().zip(&slices).take(count) {
            if meta.timestamp.is_none() {
                self.has_timestamps.store(false, Relaxed);
            }
            let age = wall_now.saturating_sub(meta.timestamp.unwrap_or(wall_now));
            let arrived = now.checked_sub(age).unwrap_or(now);
            let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
            // An empty datagram takes space in the socket's buffer too, so it must be counted.
            let empty = (meta.len == 0).then_some(&[][..]);
            for bytes in buffer[..meta.len].chunks(meta.stride.max(1)).chain(empty) {
                handle(IncomingPacket { from: meta.addr, local_ip: meta.dst_ip, ecn, arrived, bytes });
            }
        }
        if count < BATCH_SIZE { ReadProgress::Drained } else { ReadProgress::MoreMayWait }
    }

    fn send(&self, batch: &PacketBatch) -> usize {
        let packets: Vec<_> = batch.iter().collect();
        let mut done = 0;
        while let Some(&first) = packets.get(done) {
            let alike = packets[done..].iter().take_while(|(transmit, _)| shares_header(first.0, transmit)).count();
            if alike > 1
                && let Ok(sent @ 1..) = self.send_together(&packets[done..done + alike])
            {
                done += sent;
            } else if self.send_alone(first).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                break;
            } else {
                done += 1;
            }
        }
        done
    }

    fn poll_readable(&self, context: &mut Context<'_>) -> Poll<()> {
        let mut registration = lock(&self.registration);
        if registration.is_none() {
            *registration = async_fd::for_reading(Arc::clone(&self.socket)).ok();
        }
        // If the system has no room to register the socket, the caller reads it again and again instead.
        let Some(registered) = &*registration else { return Poll::Ready(()) };
        // The caller drains the socket next, so the readiness can be cleared now.
        registered.poll_read_ready(context).map(|readiness| _ = readiness.map(|mut ready| ready.clear_ready()))
    }

    fn stop_watching(&self) {
        *lock(&self.registration) = None;
    }

    fn has_timestamps(&self) -> bool {
        self.has_timestamps.load(Relaxed)
    }

    fn receive_buffer_bytes(&self) -> usize {
        self.receive_buffer_bytes
    }

    fn max_segments(&self) -> usize {
        self.state.max_gso_segments()
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;
    use std::time::Duration;

    use super::*;

    fn bind() -> (LinuxSocket, UdpSocket) {
        let peer = UdpSocket::bind("127.0.0.1:0").unwrap();
        peer.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        (LinuxSocket::new(UdpSocket::bind("127.0.0.1:0").unwrap()).unwrap(), peer)
    }

    /// Waits for a packet, and returns the first byte and the time of arrival of each packet that is then waiting.
    async fn drain(socket: &LinuxSocket) -> Vec<(u8, Instant)> {
        tokio::time::timeout(Duration::from_secs(30), poll_fn(|context| socket.poll_readable(context))).await.unwrap();
        let mut packets = Vec::new();
        let mut keep = |packet: IncomingPacket<'_>| packets.push((packet.bytes[0], packet.arrived));
        while socket.receive(&mut keep) == ReadProgress::MoreMayWait {}
        packets
    }

    #[tokio::test]
    async fn packets_keep_their_order_and_their_times_of_arrival_while_they_wait() {
        let (socket, peer) = bind();
        // The kernel turns its timestamps on a moment after the first socket has asked for them.
        tokio::time::sleep(Duration::from_millis(200)).await;
        for count in [1, BATCH_SIZE as u8, 100] {
            socket.stop_watching();
            (0..count).for_each(|number| _ = peer.send_to(&[number], socket.local_addr().unwrap()).unwrap());
            let sent = Instant::now();
            tokio::time::sleep(Duration::from_millis(300)).await;
            let packets = drain(&socket).await;
            assert!(packets.iter().map(|&(number, _)| number).eq(0..count));
            let is_stamped = packets.iter().all(|&(_, arrived)| arrived < sent + Duration::from_millis(150));
            assert_eq!(is_stamped, socket.has_timestamps());
        }
    }

    #[tokio::test]
    async fn an_empty_datagram_counts_as_a_packet() {
        let (socket, peer) = bind();
        peer.send_to(&[], socket.local_addr().unwrap()).unwrap();
        poll_fn(|context| socket.poll_readable(context)).await;
        let mut sizes = Vec::new();
        socket.receive(&mut |packet| sizes.push(packet.bytes.len()));
        assert_eq!(sizes, [0]);
    }

    #[test]
    fn a_batch_is_sent_in_order_from_the_addresses_that_it_names_and_past_a_bad_packet() {
        let (socket, peer) = bind();
        let (reachable, unusable) = (peer.local_addr().unwrap(), "127.0.0.1:0".parse().unwrap());
        let mut batch = PacketBatch::default();
        let hosts = [2, 2, 2, 2, 3, 1, 1];
        for (number, host) in (0..).zip(hosts) {
            let destination = if number == 2 { unusable } else { reachable };
            let (src_ip, ecn) = (Some([127, 0, 0, host].into()), Some(EcnCodepoint::Ect0));
            batch.push(&Transmit { destination, ecn, size: 1, segment_size: None, src_ip }, &[number]);
        }
        assert_eq!(socket.send(&batch), hosts.len());
        for (number, host) in (0..).zip(hosts).filter(|&(number, _)| number != 2) {
            let mut byte = [0];
            let (_, from) = peer.recv_from(&mut byte).unwrap();
            assert_eq!((byte[0], from.ip()), (number, [127, 0, 0, host].into()));
        }
    }
}
