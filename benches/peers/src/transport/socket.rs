//! Opens the benchmarks' UDP sockets, in the same way for every transport. All are non-blocking, and on loopback.

use std::net::{SocketAddr, UdpSocket};

use anyhow::{Context, Result, ensure};
use socket2::SockRef;

/// Linux's default buffer holds about 256 small packets, which is less than one tick's worth.
const SERVER_RECEIVE_BUFFER_BYTES: usize = 4 << 20;

/// Parses an address, and refuses any but loopback, since the benchmarks' servers authenticate nobody.
pub fn parse_loopback(text: &str) -> Result<SocketAddr> {
    let address: SocketAddr = text.parse()?;
    ensure!(address.ip().is_loopback(), "not a loopback address; use 127.0.0.1:PORT");
    Ok(address)
}

/// Returns a socket at `address` with a receive buffer that is large enough for many peers.
pub fn listen(address: SocketAddr) -> Result<UdpSocket> {
    let socket = bind(address)?;
    SockRef::from(&socket).set_recv_buffer_size(SERVER_RECEIVE_BUFFER_BYTES)?;
    Ok(socket)
}

/// Returns a socket on a free port of the same interface as `server`.
pub fn for_client_of(server: SocketAddr) -> Result<UdpSocket> {
    bind(SocketAddr::new(server.ip(), 0))
}

/// Returns a loopback address whose port was free a moment ago.
pub fn free_address() -> Result<SocketAddr> {
    Ok(bind(([127, 0, 0, 1], 0).into())?.local_addr()?)
}

fn bind(address: SocketAddr) -> Result<UdpSocket> {
    let socket = UdpSocket::bind(address).with_context(|| format!("cannot bind {address}"))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}
