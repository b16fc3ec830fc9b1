//! A bare QUIC client on the network in memory, which sends whatever a test likes.

use std::cell::Cell;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use quinn::{Connection, ReadError, RecvStream, SendStream};

use crate::bots::SimServer;
use crate::client::Trust;
use crate::net::{self, Socket, goodbye_of};
use crate::protocol::{Goodbye, Hello, MAX_STREAM_MESSAGE_BYTES, Message, Messages, Notice, Reassembler, tag};

/// Returns a socket on a fresh port of `ip`.
pub(super) fn socket(sim_server: &SimServer, ip: &str) -> Socket {
    thread_local!(static PORT: Cell<u16> = const { Cell::new(10_000) });
    let port = PORT.replace(PORT.get().checked_add(1).unwrap_or(10_000));
    sim_server.net.bind(SocketAddr::new(ip.parse::<IpAddr>().unwrap(), port))
}

/// Completes QUIC's handshake from `ip`, and sends no hello.
pub(super) async fn dial(sim_server: &SimServer, ip: &str) -> Result<Connection, Goodbye> {
    dial_on(socket(sim_server, ip), sim_server.trust.clone()).await
}

pub(super) async fn dial_on(socket: Socket, trust: Trust) -> Result<Connection, Goodbye> {
    dial_with(socket, trust, 256 * 1024).await
}

/// Connects with a window that lets the server send `window_bytes` on the stream ahead of what has been read.
pub(super) async fn dial_with(socket: Socket, trust: Trust, window_bytes: u32) -> Result<Connection, Goodbye> {
    dial_tuned(socket, trust, |transport| _ = transport.stream_receive_window(window_bytes.into())).await
}

/// Connects after `tune` has changed QUIC's settings.
pub(super) async fn dial_tuned(
    socket: Socket,
    trust: Trust,
    tune: impl FnOnce(&mut quinn::TransportConfig),
) -> Result<Connection, Goodbye> {
    let mut transport = net::transport_config(Duration::from_secs(60));
    tune(&mut transport);
    // An honest client's packets hold no oversized datagram, and its queue no burst.
    transport.initial_mtu(1400).datagram_send_buffer_size(64 * 1024).keep_alive_interval(Some(Duration::from_secs(1)));
    let mut config = trust.client_config().unwrap();
    config.transport_config(Arc::new(transport));
    let endpoint = net::endpoint(socket, None).unwrap();
    endpoint.connect_with(config, SimServer::ADDRESS, "localhost").unwrap().await.map_err(|error| goodbye_of(&error))
}

/// Returns the bytes of a hello for `room`.
pub(super) fn hello(room: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    Hello { room: room.into(), name: "raw".into(), ..Hello::default() }.put(&mut bytes);
    bytes
}

/// A connection with an open stream, and no protocol logic.
#[derive(Debug)]
pub(super) struct Raw {
    pub(super) connection: Connection,
    pub(super) stream: SendStream,
    reading: RecvStream,
    reassembler: Reassembler,
}

impl Raw {
    /// Joins `room` from the loopback address.
    pub(super) async fn join(sim_server: &SimServer, room: &str) -> Result<Raw, Goodbye> {
        Raw::join_from(sim_server, "127.0.0.2", room).await
    }

    pub(super) async fn join_from(sim_server: &SimServer, ip: &str, room: &str) -> Result<Raw, Goodbye> {
        Raw::greet(dial(sim_server, ip).await?, &hello(room)).await
    }

    /// Sends `first` on a new stream, and waits to be welcomed.
    pub(super) async fn greet(connection: Connection, first: &[u8]) -> Result<Raw, Goodbye> {
        let mut raw = Raw::open(connection, first).await?;
        raw.read(tag::WELCOME).await?;
        Ok(raw)
    }

    /// Sends `first` on a new stream, and waits for nothing.
    pub(super) async fn open(connection: Connection, first: &[u8]) -> Result<Raw, Goodbye> {
        let (mut stream, reading) = connection.open_bi().await.map_err(|error| goodbye_of(&error))?;
        // If this fails, the next read says why.
        let _ = stream.write_all(first).await;
        Ok(Raw { connection, stream, reading, reassembler: Reassembler::new(MAX_STREAM_MESSAGE_BYTES) })
    }

    /// Returns the body of the next stream message with the tag `wanted`, or the goodbye if that comes first.
    pub(super) async fn read(&mut self, wanted: u8) -> Result<Vec<u8>, Goodbye> {
        loop {
            while let Some(whole) = self.reassembler.next().unwrap() {
                match Messages::new(whole).next().unwrap().unwrap() {
                    message @ Message { tag: tag::GOODBYE, .. } => return Err(message.decode_whole().unwrap()),
                    message if message.tag == wanted => return Ok(message.body.to_vec()),
                    _ => {}
                }
            }
            match self.reading.read_chunk(usize::MAX, true).await {
                Ok(Some(chunk)) => self.reassembler.push(&chunk.bytes),
                Err(ReadError::ConnectionLost(error)) => return Err(goodbye_of(&error)),
                _ => return Err(goodbye_of(&self.connection.closed().await)),
            }
        }
    }

    /// Reads until a notice for which `is_wanted` is true, and returns that notice.
    pub(super) async fn read_notice(&mut self, is_wanted: impl Fn(&Notice) -> bool) -> Notice {
        loop {
            let body = self.read(tag::NOTICE).await.unwrap();
            let notice = Message { tag: tag::NOTICE, body: &body }.decode_whole().unwrap();
            if is_wanted(&notice) {
                return notice;
            }
        }
    }

    /// Reads until a match starts, and returns the match's id.
    pub(super) async fn read_match_id(&mut self) -> String {
        match self.read_notice(|notice| matches!(notice, Notice::MatchStarted(_))).await {
            Notice::MatchStarted(id) => id,
            _ => unreachable!(),
        }
    }

    /// Reads until the server says why it is over.
    pub(super) async fn goodbye(&mut self) -> Goodbye {
        self.read(tag::GOODBYE).await.unwrap_err()
    }

    pub(super) fn datagram(&self, bytes: &[u8]) {
        self.connection.send_datagram(bytes.to_vec().into()).unwrap();
    }

    pub(super) fn is_open(&self) -> bool {
        self.connection.close_reason().is_none()
    }
}

/// Waits for the server to close `connection`.
pub(super) async fn closed(connection: &Connection) -> Goodbye {
    goodbye_of(&connection.closed().await)
}
