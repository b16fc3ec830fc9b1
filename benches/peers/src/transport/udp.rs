//! The transport benchmark's server and client for plain UDP, which is the least that any transport can cost.
//! There is no encryption and no acknowledgement, and each side wakes once per tick.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use anyhow::{Context, Result};

use super::clients::Client;
use super::socket;
use super::workload::{INPUT, TICK_HZ, Tally, snapshot, ticks};

const BUFFER_BYTES: usize = 1500;
/// The server forgets a client that has been silent for this many ticks.
const TIMEOUT_TICKS: u32 = 5 * TICK_HZ;

/// A client, as the server sees it.
#[derive(Default)]
struct Peer {
    /// The number of inputs received.
    inputs: u32,
    silent_ticks: u32,
}

/// Sends a snapshot in every tick to each address that sends inputs to `socket`, for the time `lifetime`.
pub fn serve(socket: &UdpSocket, lifetime: Duration) -> Result<()> {
    let mut peers = HashMap::<SocketAddr, Peer>::new();
    let mut buffer = [0; BUFFER_BYTES];
    for _ in ticks(lifetime) {
        while let Some((_, address)) = unless_blocked(socket.recv_from(&mut buffer))? {
            let peer = peers.entry(address).or_default();
            peer.inputs += 1;
            peer.silent_ticks = 0;
        }
        peers.retain(|_, peer| peer.silent_ticks < TIMEOUT_TICKS);
        for (address, peer) in &mut peers {
            peer.silent_ticks += 1;
            unless_blocked(socket.send_to(&snapshot(peer.inputs), address))?;
        }
    }
    Ok(())
}

/// A client with its own socket.
pub struct UdpClient {
    socket: UdpSocket,
    tally: Tally,
}

impl Client for UdpClient {
    async fn connect(server: SocketAddr, _id: u32) -> Result<Self> {
        let socket = socket::for_client_of(server)?;
        socket.connect(server)?;
        Ok(Self { socket, tally: Tally::default() })
    }

    fn tick(&mut self) -> Result<Tally> {
        let mut buffer = [0; BUFFER_BYTES];
        while let Some(length) = unless_blocked(self.socket.recv(&mut buffer)).context("cannot reach the server")? {
            self.tally.count(&buffer[..length]);
        }
        unless_blocked(self.socket.send(INPUT))?;
        Ok(self.tally)
    }
}

/// Turns the error of a non-blocking call that would have blocked into `None`.
fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}
