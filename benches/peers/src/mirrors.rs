//! Loads a tickback server with clients that cost less to run than to serve, so that one core can saturate another.
//!
//! One real client plays in each room. The room's other connections are its mirrors: they send the same bytes as the
//! real client, and discard what they receive. Each connection is driven once a frame, with no async runtime.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use bytes::Bytes;
use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls;
use quinn_proto::{ClientConfig, Connection, ConnectionHandle, DatagramEvent, Dir, Endpoint, Event, StreamId};
use tickback::arena::{ArenaClient, Controls};
use tickback::geometry::Aim;
use tickback::protocol::ALPN;
use tickback::sans_io::{Action, Dialer, Driver, Request, Status};

use crate::transport::{self, identity};

/// The length of a client's frame at 60 Hz.
pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// Each room joins this many frames after the previous room.
const FRAMES_BETWEEN_JOINS: u32 = 3;
const FRAMES_PER_SHOT: u32 = 12;
/// How slowly a client turns its walking direction.
const FRAMES_PER_RADIAN: f32 = 40.0;
const MAX_PACKET_BYTES: usize = 2048;
/// The index of the real client's connection in each room.
const REAL_CLIENT: usize = 0;

/// The arguments of the `mirrors` command.
#[derive(clap::Args)]
pub struct Args {
    /// A loopback address and port, where `range` is served with the benchmark's certificate
    #[arg(long, value_parser = transport::parse_loopback)]
    server: SocketAddr,
    /// How many rooms to fill
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=256))]
    rooms: u32,
    /// How many connections each room gets
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=128))]
    room_size: u32,
    /// How long to play
    #[arg(long)]
    seconds: u32,
}

/// Plays the load, and prints the share of its snapshots that the average connection received.
/// The output has the JSON form of `tickback bots`.
pub fn run(args: &Args) -> Result<()> {
    let mut rooms = Vec::new();
    let started = Instant::now();
    for frame in 0..args.seconds * 60 {
        if frame.is_multiple_of(FRAMES_BETWEEN_JOINS) && frame / FRAMES_BETWEEN_JOINS < args.rooms {
            rooms.push(Room::new(args, frame / FRAMES_BETWEEN_JOINS)?);
        }
        for (number, room) in (0..).zip(&mut rooms) {
            // The rooms take their turns at even intervals within the frame.
            std::thread::sleep((FRAME * frame + FRAME * number / args.rooms).saturating_sub(started.elapsed()));
            room.receive()?;
            room.play(frame)?;
            room.transmit()?;
        }
    }
    let datagrams_per_frame =
        |room: &Room| room.datagrams_received as f64 / room.started.elapsed().div_duration_f64(FRAME);
    let share = rooms.iter().map(datagrams_per_frame).sum::<f64>() / f64::from(args.rooms * args.room_size);
    println!("{}", serde_json::json!({"bots": [{"snapshot_share": share}]}));
    Ok(())
}

/// The real client of one room and its mirrors, which share one socket.
struct Room {
    socket: UdpSocket,
    endpoint: Endpoint,
    /// The connections, indexed by their handles. Each has its reliable stream once its handshake is done.
    connections: Vec<(Connection, Option<StreamId>)>,
    /// The real client's handshake and reliable messages.
    dialer: Dialer,
    /// The real client's game state.
    driver: Driver<ArenaClient>,
    started: Instant,
    /// The total over all the connections.
    datagrams_received: usize,
}

impl Room {
    /// Starts the handshakes of every connection to the room `range/NUMBER`.
    fn new(args: &Args, number: u32) -> Result<Room> {
        // rustls warns that ring has no post-quantum key exchange. The server has no such exchange either.
        #[allow(deprecated)]
        let tls = rustls::ClientConfig::builder();
        let mut tls = tls.with_root_certificates(identity::roots()?).with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.into()];
        let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?));
        let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
        let started = Instant::now();
        let connect = |_| Ok((endpoint.connect(started, config.clone(), args.server, identity::SERVER_NAME)?.1, None));
        Ok(Room {
            connections: (0..args.room_size).map(connect).collect::<Result<_>>()?,
            socket: transport::listen((args.server.ip(), 0).into())?,
            dialer: Dialer::new(Request::new(format!("range/{number}")), args.server.to_string(), Duration::ZERO),
            driver: Driver::new(ArenaClient::new),
            endpoint,
            started,
            datagrams_received: 0,
        })
    }

    /// Reads every waiting packet, and passes the real client's datagrams and stream data on to that client.
    fn receive(&mut self) -> Result<()> {
        let now = Instant::now();
        let mut packet = [0; MAX_PACKET_BYTES];
        while let Ok((length, from)) = self.socket.recv_from(&mut packet) {
            let event = self.endpoint.handle(now, from, None, None, packet[..length].into(), &mut Vec::new());
            if let Some(DatagramEvent::ConnectionEvent(handle, event)) = event {
                self.connections[handle.0].0.handle_event(event);
            }
        }
        for (number, (connection, stream)) in self.connections.iter_mut().enumerate() {
            connection.handle_timeout(now);
            while let Some(event) = connection.poll_endpoint_events() {
                if let Some(answer) = self.endpoint.handle_event(ConnectionHandle(number), event) {
                    connection.handle_event(answer);
                }
            }
            while let Some(event) = connection.poll() {
                match event {
                    Event::Connected => *stream = connection.streams().open(Dir::Bi),
                    Event::ConnectionLost { reason } => bail!("{reason}"),
                    _ => {}
                }
            }
            while let Some(datagram) = connection.datagrams().recv() {
                self.datagrams_received += 1;
                if number == REAL_CLIENT {
                    self.driver.handle_datagram(&datagram, now - self.started);
                }
            }
            let Some(mut stream) = stream.map(|id| connection.recv_stream(id)) else { continue };
            let mut chunks = stream.read(true)?;
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                if number == REAL_CLIENT {
                    self.dialer.handle_stream(&chunk.bytes, now - self.started);
                }
            }
            let _ = chunks.finalize();
        }
        Ok(())
    }

    /// Runs one frame of the real client, and queues its output on every connection.
    /// Does nothing until all the connections have finished their handshakes.
    fn play(&mut self, frame: u32) -> Result<()> {
        if self.connections.iter().any(|(_, stream)| stream.is_none()) {
            return Ok(());
        }
        let now = self.started.elapsed();
        let mut written = Vec::new();
        while let Some(action) = self.dialer.poll_action() {
            match action {
                Action::Dial => self.dialer.handle_connected(now),
                Action::Write(bytes) => written.extend(bytes),
                Action::Deliver(delivery) => self.driver.handle_delivery(delivery),
                Action::Close(code) => bail!("the client gave up: {code}"),
            }
        }
        if let Some(arena) = self.driver.half() {
            steer(arena, frame);
        }
        if let Status::Closed(goodbye) = self.driver.update(now) {
            bail!("{goodbye}");
        }
        let datagram = self.driver.poll_datagram().map(Bytes::from);
        for (connection, stream) in &mut self.connections {
            if let Some(id) = stream.filter(|_| !written.is_empty()) {
                connection.send_stream(id).write(&written)?;
            }
            if let Some(datagram) = &datagram {
                connection.datagrams().send(datagram.clone(), true)?;
            }
        }
        Ok(())
    }

    /// Sends the packets that the connections have ready.
    fn transmit(&mut self) -> Result<()> {
        let now = Instant::now();
        let mut packet = Vec::with_capacity(MAX_PACKET_BYTES);
        for (connection, _) in &mut self.connections {
            while let Some(transmit) = connection.poll_transmit(now, 1, &mut packet) {
                self.socket.send_to(&packet[..transmit.size], transmit.destination)?;
                packet.clear();
            }
        }
        Ok(())
    }
}

/// Sets the controls for `frame`, to walk in a wide circle and fire at the first player in the scene.
/// It also drains the client's events, as a game would.
pub fn steer(arena: &mut ArenaClient, frame: u32) {
    let target = arena.scene().and_then(|scene| Some((scene.me?.eye, scene.players.first()?.position)));
    let heading = frame as f32 / FRAMES_PER_RADIAN;
    let mut controls = Controls::default();
    controls.walk = [heading.cos(), heading.sin()];
    controls.aim = target.map(|(eye, [x, y, z])| Aim::towards(eye, [x, y + 0.8, z])).unwrap_or_default();
    arena.set_controls(controls);
    if frame.is_multiple_of(FRAMES_PER_SHOT) {
        let _ = arena.fire();
    }
    while arena.next_event().is_some() {}
}
