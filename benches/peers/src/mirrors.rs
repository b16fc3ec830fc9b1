//! A load that costs less to make than to serve. One real client plays in each room, and the room's other connections
//! send its very bytes, and throw away what they are sent. Each connection is touched once a frame, with no runtime.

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

pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// Each room joins this many frames after the one before.
const JOIN_FRAMES: u32 = 3;
const FRAMES_PER_SHOT: u32 = 12;

#[derive(clap::Args)]
pub struct Args {
    /// A loopback address and port, where `range` is served with the benchmark's certificate
    #[arg(long, value_parser = transport::parse_loopback)]
    server: SocketAddr,
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=256))]
    rooms: u32,
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=128))]
    room_size: u32,
    #[arg(long)]
    seconds: u32,
}

/// Prints the share of its snapshots that the average connection was sent, as the bots do.
pub fn run(args: &Args) -> Result<()> {
    let (mut rooms, started) = (Vec::new(), Instant::now());
    for frame in 0..args.seconds * 60 {
        if frame.is_multiple_of(JOIN_FRAMES) && frame / JOIN_FRAMES < args.rooms {
            rooms.push(Room::new(args, frame / JOIN_FRAMES)?);
        }
        for (number, room) in (0..).zip(&mut rooms) {
            std::thread::sleep((FRAME * frame + FRAME * number / args.rooms).saturating_sub(started.elapsed()));
            room.receive()?;
            room.play(frame)?;
            room.transmit()?;
        }
    }
    let share = |room: &Room| room.datagrams as f64 / room.started.elapsed().div_duration_f64(FRAME);
    let share = rooms.iter().map(share).sum::<f64>() / f64::from(args.rooms * args.room_size);
    println!("{}", serde_json::json!({"bots": [{"snapshot_share": share}]}));
    Ok(())
}

struct Room {
    socket: UdpSocket,
    endpoint: Endpoint,
    /// By handle, each with its stream once it has one.
    links: Vec<(Connection, Option<StreamId>)>,
    dialer: Dialer,
    driver: Driver<ArenaClient>,
    started: Instant,
    datagrams: usize,
}

impl Room {
    fn new(args: &Args, number: u32) -> Result<Room> {
        // ring has no post-quantum key exchange, which rustls warns of. The server has none either.
        #[allow(deprecated)]
        let tls = rustls::ClientConfig::builder();
        let mut tls = tls.with_root_certificates(identity::roots()?).with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.into()];
        let config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?));
        let (mut endpoint, started) = (Endpoint::new(Arc::default(), None, false, None), Instant::now());
        let connect = |_| Ok((endpoint.connect(started, config.clone(), args.server, identity::SERVER_NAME)?.1, None));
        Ok(Room {
            links: (0..args.room_size).map(connect).collect::<Result<_>>()?,
            socket: transport::listen((args.server.ip(), 0).into())?,
            dialer: Dialer::new(Request::new(format!("range/{number}")), args.server.to_string(), Duration::ZERO),
            driver: Driver::new(ArenaClient::new),
            endpoint,
            started,
            datagrams: 0,
        })
    }

    fn receive(&mut self) -> Result<()> {
        let (now, mut packet) = (Instant::now(), [0; 2048]);
        while let Ok((length, from)) = self.socket.recv_from(&mut packet) {
            let event = self.endpoint.handle(now, from, None, None, packet[..length].into(), &mut Vec::new());
            if let Some(DatagramEvent::ConnectionEvent(handle, event)) = event {
                self.links[handle.0].0.handle_event(event);
            }
        }
        for (number, (connection, stream)) in self.links.iter_mut().enumerate() {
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
                self.datagrams += 1;
                if number == 0 {
                    self.driver.handle_datagram(&datagram, now - self.started);
                }
            }
            let Some(mut stream) = stream.map(|id| connection.recv_stream(id)) else { continue };
            let mut chunks = stream.read(true)?;
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                if number == 0 {
                    self.dialer.handle_stream(&chunk.bytes, now - self.started);
                }
            }
            let _ = chunks.finalize();
        }
        Ok(())
    }

    fn play(&mut self, frame: u32) -> Result<()> {
        if self.links.iter().any(|(_, stream)| stream.is_none()) {
            return Ok(());
        }
        let (now, mut written) = (self.started.elapsed(), Vec::new());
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
        for (connection, stream) in &mut self.links {
            if let Some(id) = stream.filter(|_| !written.is_empty()) {
                connection.send_stream(id).write(&written)?;
            }
            if let Some(datagram) = &datagram {
                connection.datagrams().send(datagram.clone(), true)?;
            }
        }
        Ok(())
    }

    fn transmit(&mut self) -> Result<()> {
        let (now, mut packet) = (Instant::now(), Vec::with_capacity(2048));
        for (connection, _) in &mut self.links {
            while let Some(transmit) = connection.poll_transmit(now, 1, &mut packet) {
                self.socket.send_to(&packet[..transmit.size], transmit.destination)?;
                packet.clear();
            }
        }
        Ok(())
    }
}

/// Walks in a wide circle, and fires at the first player in the scene.
pub fn steer(arena: &mut ArenaClient, frame: u32) {
    let target = arena.scene().and_then(|scene| Some((scene.me?.eye, scene.players.first()?.position)));
    let (mut controls, turn) = (Controls::default(), frame as f32 / 40.0);
    controls.walk = [turn.cos(), turn.sin()];
    controls.aim = target.map(|(eye, [x, y, z])| Aim::towards(eye, [x, y + 0.8, z])).unwrap_or_default();
    arena.set_controls(controls);
    if frame.is_multiple_of(FRAMES_PER_SHOT) {
        let _ = arena.fire();
    }
    while arena.next_event().is_some() {}
}
