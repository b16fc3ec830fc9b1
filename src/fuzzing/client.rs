//! The fuzz target for everything that a client decodes: the level, the welcome, notices, pongs and each mode's
//! messages.
//!
//! An input is a list of steps by a room. Its bytes go through the real dialer and driver, and a bot then acts on them.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::server::FuzzedRoom;
use super::{MODES, parse, step, ticks_in};
use crate::config::RoomKind;
use crate::geometry::Level;
use crate::mode::{Bot, Incompatible, Orders};
use crate::protocol::{CloseCode, Goodbye, LevelPiece, Messages, Welcome};
use crate::sans_io::{Action, Delivery, Dialer, Driver, Request, Status};
use crate::time::Tick;

/// Plays `input` into a bot, and returns how many datagrams and events were accepted.
pub fn client(input: &[u8]) -> usize {
    let (kind, steps) = parse(input);
    let mut client = FuzzedClient::new(kind);
    for (what, _, bytes) in steps {
        match what {
            step::TICK => drop(client.frame(ticks_in(bytes))),
            step::DATAGRAM => client.receive_datagram(bytes),
            step::STREAM => client.receive_stream(bytes),
            step::LEVEL => client.receive_level(bytes),
            step::DROP => client.rejoin(),
            _ => {}
        }
    }
    client.accepted
}

/// A bot's dialer and driver, with the fuzzer as their transport.
pub(super) struct FuzzedClient {
    kind: &'static Arc<RoomKind>,
    dialer: Dialer,
    driver: Driver<Box<dyn Bot>>,
    orders: Orders,
    /// The hash of the level that the client has been sent.
    sent_level: Option<[u8; 32]>,
    now: Tick,
    /// The last hello that the dialer has written.
    pub(super) hello: Vec<u8>,
    /// How many datagrams and events the client has accepted.
    pub(super) accepted: usize,
}

impl FuzzedClient {
    /// Returns a client that has sent its hello, and has the room's level.
    pub(super) fn new(kind: &'static Arc<RoomKind>) -> FuzzedClient {
        let request = Request::new(&kind.name).name("ada").token("a.b.c");
        let request = kind.blueprint.level.iter().cloned().fold(request, Request::level);
        let on_a_level = if kind.name == "course" { "acrobat" } else { "zigzag" };
        let movement = if kind.blueprint.level.is_some() { on_a_level } else { "fight" }.into();
        let make_bot = |welcome: &Welcome| MODES.get(&welcome.mode).ok_or(Incompatible::new("no"))?.bot(welcome, 1);
        let mut client = FuzzedClient {
            kind,
            dialer: Dialer::new(request, "the fuzzer", Tick(0).elapsed()),
            driver: Driver::new(make_bot),
            orders: Orders { movement, aim: "center".into(), effects: true, ..Orders::default() },
            sent_level: None,
            now: Tick(0),
            hello: Vec::new(),
            accepted: 0,
        };
        client.dialer.handle_connected(client.now.elapsed());
        client.run_dialer_actions();
        client
    }

    /// Runs a frame `ticks` after the last, and returns the datagram and the stream's bytes that it sends.
    pub(super) fn frame(&mut self, ticks: u64) -> [Vec<u8>; 2] {
        self.now = self.now + ticks;
        if let Status::Closed(goodbye) = self.driver.update(self.now.elapsed()) {
            assert!(!goodbye.reason.chars().any(char::is_control));
        }
        if let Some(bot) = self.driver.half() {
            bot.act(&self.orders, self.now.elapsed());
        }
        let mut stream = Vec::new();
        self.driver.poll_stream(|bytes| {
            stream.extend_from_slice(bytes);
            bytes.len()
        });
        [self.driver.poll_datagram().unwrap_or_default(), stream]
    }

    /// Gives the client a datagram from the room.
    pub(super) fn receive_datagram(&mut self, datagram: &[u8]) {
        self.accepted += usize::from(self.driver.take_datagram(datagram, self.now.elapsed()).is_some());
    }

    /// Gives the client the next `piece` of the stream.
    ///
    /// A hostile server can give the hash of any bytes, and a fuzzer cannot. So if the piece has the hash of the room's
    /// level, the hash of the level that was sent replaces it.
    pub(super) fn receive_stream(&mut self, piece: &[u8]) {
        let mut piece = piece.to_vec();
        if let Some((level, sent)) = self.kind.blueprint.level.as_ref().zip(self.sent_level)
            && let Some(at) = piece.windows(sent.len()).position(|bytes| bytes == level.hash())
        {
            piece[at..at + sent.len()].copy_from_slice(&sent);
        }
        self.dialer.handle_stream(&piece, self.now.elapsed());
        self.run_dialer_actions();
    }

    /// Sends the client `packed` as the pieces of a level.
    pub(super) fn receive_level(&mut self, packed: &[u8]) {
        for offset in (0..packed.len()).step_by(LevelPiece::MAX_BYTES) {
            let mut message = Vec::new();
            LevelPiece::cut(packed, offset, LevelPiece::MAX_BYTES).put(&mut message);
            self.receive_stream(&message);
        }
        self.sent_level = Some(Sha256::digest(Level::unpack(packed).unwrap_or_default()).into());
    }

    /// Drops the connection, and has an honest room welcome the client back.
    fn rejoin(&mut self) {
        self.dialer.handle_lost(Goodbye::new(CloseCode::DROPPED, ""), self.now.elapsed());
        self.now = self.now + 30;
        self.dialer.handle_timeout(self.now.elapsed());
        self.dialer.handle_connected(self.now.elapsed());
        self.run_dialer_actions();
        let mut room = FuzzedRoom::new(self.kind);
        room.receive_stream(0, &self.hello);
        self.receive_stream(&room.take_output(0)[1]);
    }

    /// Carries out the dialer's actions: keeps its hello, and passes its deliveries to the driver.
    fn run_dialer_actions(&mut self) {
        while let Some(action) = self.dialer.poll_action() {
            match action {
                Action::Write(hello) => self.hello = hello,
                Action::Deliver(delivery) => {
                    let events =
                        if let Delivery::Events(events) = &delivery { Messages::new(events).count() } else { 1 };
                    self.driver.handle_delivery(delivery);
                    self.accepted += if *self.driver.status() == Status::Joined { events } else { 0 };
                }
                Action::Dial | Action::Close(_) => {}
            }
        }
    }
}
