//! The fuzz target for everything that a client decodes: the level, the welcome (the server's answer to the client's
//! hello), notices of changes in the room, pongs and each game mode's messages.
//!
//! An input picks a kind of room, and lists steps that imitate the server. Its bytes go through the real `Dialer` (the
//! client's handshake and reconnection) and `Driver` (its frame loop), and a bot then acts on them. The *stream* is the
//! reliable channel, and an *event* is a message on the stream.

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
    for (step_kind, _, bytes) in steps {
        match step_kind {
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
    /// The config of the room that the client joins.
    kind: &'static Arc<RoomKind>,
    dialer: Dialer,
    driver: Driver<Box<dyn Bot>>,
    /// The bot's instructions on how to move and aim.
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
        // These words name bot behaviours. The room `course` has a lift and a jump pad, and a room with no level is a
        // fighting game.
        let level_movement = if kind.name == "course" { "acrobat" } else { "zigzag" };
        let movement = if kind.blueprint.level.is_some() { level_movement } else { "fight" }.into();
        // The 1 is the bot's seed.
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

    /// Runs a frame `ticks` after the last, and returns the datagram and the stream's bytes that it sends. Panics if
    /// the client has closed with a reason that holds a control character.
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

    /// Sends the client `packed`, a compressed level, in pieces. Notes the level's hash for `receive_stream`.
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
        // Half a second passes, so that the dialer tries again.
        self.now = self.now + 30;
        self.dialer.handle_timeout(self.now.elapsed());
        self.dialer.handle_connected(self.now.elapsed());
        self.run_dialer_actions();
        let mut room = FuzzedRoom::new(self.kind);
        // This client is number 0 in the new room.
        room.receive_stream(0, &self.hello);
        let [_datagram, stream] = room.take_output(0);
        self.receive_stream(&stream);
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
