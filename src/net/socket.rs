//! Binds real UDP sockets for the server and the client, and creates a client's QUIC endpoint on any kind of
//! socket.

use std::io::{self, IoSliceMut};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::task::Poll;

use quinn::udp::RecvMeta;
use quinn::{AsyncUdpSocket, Endpoint, Runtime, TokioRuntime};
use socket2::{Domain, Type};

use super::transport::endpoint_config;

/// The size requested for the send and receive buffers, which is enough for one tick's packets from thousands of
/// clients. The system may grant less.
const BUFFER_BYTES: usize = 4 << 20;

/// A socket that QUIC can run on: real, in-memory, or wrapped in a simulated poor link.
pub(crate) type Socket = Arc<dyn AsyncUdpSocket>;

/// Binds the server's socket to `address`. `[::]` accepts IPv4 as well as IPv6, and accepts IPv4 alone on a machine
/// without IPv6. Only on Linux does the socket have timestamps, which let its packets wait for a tick.
#[cfg(feature = "server")]
pub(crate) fn bind_server(address: SocketAddr) -> io::Result<Arc<dyn super::quic::ServerSocket>> {
    #[cfg(target_os = "linux")]
    return Ok(Arc::new(super::quic::LinuxSocket::new(with_ipv4_fallback(address, open)?)?));
    #[cfg(not(target_os = "linux"))]
    Ok(Arc::new(super::quic::SocketAdapter::new(bind(address)?)))
}

/// Binds `address` with quinn's standard socket for tokio.
pub(crate) fn bind(address: SocketAddr) -> io::Result<Socket> {
    TokioRuntime.wrap_udp_socket(with_ipv4_fallback(address, open)?)
}

/// Binds a client's socket to a free port from which `server` can be reached. If the server is on loopback, the socket
/// binds to loopback too, so no other machine can reach the socket.
pub(crate) fn bind_towards(server: SocketAddr) -> io::Result<Socket> {
    bind(match server {
        SocketAddr::V4(v4) if v4.ip().is_loopback() => (Ipv4Addr::LOCALHOST, 0).into(),
        SocketAddr::V6(v6) if v6.ip().is_loopback() => (Ipv6Addr::LOCALHOST, 0).into(),
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    })
}

/// Creates a client's QUIC endpoint on `socket`. With a `seed`, QUIC's own random choices are the same in every run.
pub(crate) fn endpoint(socket: Socket, seed: Option<u64>) -> io::Result<Endpoint> {
    Endpoint::new_with_abstract_socket(endpoint_config(seed), None, socket, Arc::new(TokioRuntime))
}

/// Calls `open` with `address`. If the address is `[::]` and the machine appears to lack IPv6, tries again with
/// `0.0.0.0`.
fn with_ipv4_fallback<S>(address: SocketAddr, open: impl Fn(SocketAddr) -> io::Result<S>) -> io::Result<S> {
    open(address).or_else(|error| {
        let lacks_ipv6 = !matches!(error.kind(), io::ErrorKind::AddrInUse | io::ErrorKind::PermissionDenied);
        if address.ip() == Ipv6Addr::UNSPECIFIED && lacks_ipv6 {
            open((Ipv4Addr::UNSPECIFIED, address.port()).into())
        } else {
            Err(error)
        }
    })
}

/// Opens a UDP socket at `address` with large buffers. An IPv6 socket is dual-stack.
fn open(address: SocketAddr) -> io::Result<std::net::UdpSocket> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    let _ = socket.set_recv_buffer_size(BUFFER_BYTES);
    let _ = socket.set_send_buffer_size(BUFFER_BYTES);
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// Fills quinn's receive buffers with the packets that `next` returns, for a simulated socket. Returns the number of
/// packets, or `Pending` if there were none. The caller must arrange its own wake-up.
pub(super) fn deliver(
    buffers: &mut [IoSliceMut<'_>],
    metas: &mut [RecvMeta],
    next: impl FnMut() -> Option<(SocketAddr, Vec<u8>)>,
) -> Poll<io::Result<usize>> {
    let mut count = 0;
    for ((buffer, meta), (addr, packet)) in buffers.iter_mut().zip(metas).zip(std::iter::from_fn(next)) {
        let len = packet.len().min(buffer.len());
        buffer[..len].copy_from_slice(&packet[..len]);
        *meta = RecvMeta { addr, len, stride: len, ecn: None, dst_ip: None };
        count += 1;
    }
    if count == 0 { Poll::Pending } else { Poll::Ready(Ok(count)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_without_ipv6_listens_on_ipv4_and_a_port_in_use_stays_an_error() {
        let host =
            |kind| move |address: SocketAddr| if address.is_ipv4() { Ok(address) } else { Err(io::Error::from(kind)) };
        let any = "[::]:7777".parse().unwrap();
        assert_eq!(with_ipv4_fallback(any, host(io::ErrorKind::Unsupported)).unwrap().to_string(), "0.0.0.0:7777");
        assert!(with_ipv4_fallback(any, host(io::ErrorKind::AddrInUse)).is_err());
        assert!(with_ipv4_fallback("[::1]:7777".parse().unwrap(), host(io::ErrorKind::Unsupported)).is_err());
    }
}
