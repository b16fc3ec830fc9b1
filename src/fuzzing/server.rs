//! The fuzz target for everything that a server decodes: hellos (each client's first message), framing, pings and each
//! game mode's messages.
//!
//! An input picks a kind of room, and lists steps by three clients. Its bytes go through a real `RoomMachine` (a room's
//! logic, with no I/O), whose ticks then act on them. A client's *stream* is its reliable channel.

use std::sync::Arc;
use std::time::Duration;

use super::{parse, step, ticks_in};
use crate::config::RoomKind;
use crate::mode::Link;
use crate::protocol::{
    CloseCode, Goodbye, Hello, MODE_DATAGRAM_BYTES, Malformed, Messages, PlayerId, Reassembler, RejoinKey, Role,
    put_message, tag,
};
use crate::room::{
    Applicant, Arrival, DEFAULT_CHAT_PER_MINUTE, DownloadLimits, Member, RoomConfig, RoomEvent, RoomMachine, Schedule,
    ServerStatus, TickTime, WelcomeTemplate,
};
use crate::time::Tick;

/// The role of each of the three clients. A client is named by its index here.
pub(super) const ROLES: [Role; 3] = [Role::Player, Role::Player, Role::Spectator];
/// The limit on the body of a client's stream message.
const MESSAGE_BYTES: usize = 8192;
/// The state of every client's connection, which loses nothing.
const LINK: Link =
    Link { rtt: Duration::from_millis(30), datagram_bytes: MODE_DATAGRAM_BYTES, backlog_bytes: 0, missed: 0 };

/// Plays `input` into a room, and returns how many messages were accepted.
pub fn server(input: &[u8]) -> usize {
    let (kind, steps) = parse(input);
    let mut room = FuzzedRoom::new(kind);
    for (step_kind, client, bytes) in steps {
        let client = client % ROLES.len();
        match step_kind {
            step::TICK => {
                room.tick(ticks_in(bytes));
                (0..ROLES.len()).for_each(|client| drop(room.take_output(client)));
            }
            step::DATAGRAM => room.receive_messages(client, bytes),
            step::STREAM => room.receive_stream(client, bytes),
            step::DROP => room.toggle_connection(client),
            step::LEAVE => room.leave(client),
            _ => {}
        }
    }
    room.accepted
}

/// A room machine, with the fuzzer in place of the server's sockets and clock.
pub(super) struct FuzzedRoom {
    room: RoomMachine,
    /// The id of each client, or `None` while the client is not in the room.
    ids: [Option<PlayerId>; ROLES.len()],
    /// For each client, the buffer that turns pieces of its stream into whole messages.
    streams: [Reassembler; ROLES.len()],
    /// How many messages the room has accepted.
    pub(super) accepted: usize,
}

impl FuzzedRoom {
    /// Opens a room, with the config `kind`, that records its matches, and starts each match as soon as it can.
    pub(super) fn new(kind: &Arc<RoomKind>) -> FuzzedRoom {
        let min_players = kind.blueprint.min_players;
        let config = RoomConfig {
            welcome: WelcomeTemplate::new(&kind.name, &*kind.mode, &kind.blueprint, kind.grace, 0),
            maps: Arc::clone(kind) as _,
            schedule: Some(Schedule { min_players, wait: None, intermission: Some(Duration::ZERO) }),
            bots: None,
            chat_per_minute: Some(DEFAULT_CHAT_PER_MINUTE),
            downloads: DownloadLimits::default(),
            is_recorded: true,
        };
        FuzzedRoom {
            // The room opens at tick 1000, with the seed 1 and a constant source of random bytes.
            room: RoomMachine::new(config, TickTime::simulated(Tick(1000)), 1, Box::new(|bytes| bytes.fill(1))),
            ids: Default::default(),
            streams: ROLES.map(|_| Reassembler::new(MESSAGE_BYTES)),
            accepted: 0,
        }
    }

    /// Runs the tick that comes `ticks` after the last. Discards the room's reports, except to forget the id of each
    /// client that has left.
    pub(super) fn tick(&mut self, ticks: u64) {
        self.room.begin_tick(TickTime::simulated(self.room.now() + ticks));
        // The closure stops an empty room from closing itself.
        self.room.run_tick(ServerStatus::default(), || false);
        while self.room.poll_shot().is_some() {}
        while let Some(event) = self.room.poll_event() {
            if let RoomEvent::Left { id } = event {
                self.ids = self.ids.map(|held| held.filter(|&held| held != id));
            }
        }
    }

    /// Returns the room's datagram and stream bytes for `client`. Both are empty if the room has no output for the
    /// client. Panics unless they are whole messages, and the datagram is within its size limit.
    pub(super) fn take_output(&mut self, client: usize) -> [Vec<u8>; 2] {
        let Some(transmit) = self.ids[client].and_then(|id| self.room.poll_transmit(id)) else {
            return Default::default();
        };
        assert!(transmit.datagram.len() <= MODE_DATAGRAM_BYTES);
        let mut datagram = Vec::new();
        put_message(&mut datagram, tag::PONG, &transmit.pong.expect("the link allows a datagram in every tick"));
        datagram.append(transmit.datagram);
        let sent = [datagram, std::mem::take(transmit.stream)];
        assert!(sent.iter().flat_map(|bytes| Messages::new(bytes)).all(|message| message.is_ok()));
        sent
    }

    /// Takes the next `piece` of the stream from `client`. Its first message must be a hello, or else the client
    /// leaves.
    pub(super) fn receive_stream(&mut self, client: usize, piece: &[u8]) {
        self.streams[client].push(piece);
        loop {
            match self.streams[client].next().map(|whole| whole.map(<[u8]>::to_vec)) {
                Ok(Some(whole)) if self.ids[client].is_some() => self.receive_messages(client, &whole),
                Ok(Some(whole)) if self.admit(client, &whole).is_ok() => self.accepted += 1,
                Ok(None) => return,
                _ => return self.leave(client),
            }
        }
    }

    /// Gives the room a datagram or whole stream messages from `client`, if that client is connected.
    pub(super) fn receive_messages(&mut self, client: usize, messages: &[u8]) {
        if let Some(id) = self.ids[client].filter(|&id| self.is_connected(id))
            && self.room.handle_messages(id, messages, self.room.now().elapsed()).is_ok()
        {
            self.accepted += Messages::new(messages).count();
        }
    }

    /// Drops the connection of `client`, or brings the client back if it has dropped.
    pub(super) fn toggle_connection(&mut self, client: usize) {
        let Some(id) = self.ids[client] else { return };
        if self.is_connected(id) {
            self.room.handle_disconnect(id, Goodbye::new(CloseCode::DROPPED, ""));
        } else {
            self.bring_in(client, Applicant { rejoin_key: Some(rejoin_key_of(client)), ..Applicant::default() });
        }
    }

    /// Takes `client` out of the room for good. Its stream starts afresh, so it can send another hello.
    pub(super) fn leave(&mut self, client: usize) {
        self.streams[client] = Reassembler::new(MESSAGE_BYTES);
        if let Some(id) = self.ids[client].take() {
            self.room.handle_leave(id, Goodbye::new(CloseCode::LEFT, ""));
        }
    }

    fn is_connected(&self, id: PlayerId) -> bool {
        self.room.members().get(id).is_some_and(Member::is_connected)
    }

    /// Lets `client` in, if the message `whole` is a valid hello.
    fn admit(&mut self, client: usize, whole: &[u8]) -> Result<(), Goodbye> {
        let name = Hello::decode(Messages::new(whole).next().ok_or(Malformed)??)?.name;
        assert!(name.len() <= 64 && !name.chars().any(char::is_control));
        let account = name.as_str().into();
        self.bring_in(client, Applicant { name, account, role: ROLES[client], ..Applicant::default() });
        Ok(())
    }

    /// Brings `client` to the room as `applicant`, with a reserved place and no need to download the level, and notes
    /// the id that the client gets.
    fn bring_in(&mut self, client: usize, applicant: Applicant) {
        let known_levels = self.room.blueprint().level.iter().map(|level| level.hash()).collect();
        let rejoin_key = rejoin_key_of(client);
        self.room.handle_arrival(Arrival { applicant, has_reservation: true, rejoin_key, known_levels, link: LINK });
        while let Some(event) = self.room.poll_event() {
            if let RoomEvent::Admitted { id, .. } = event {
                self.ids[client] = Some(id);
            }
        }
    }
}

/// Returns the fixed secret with which `client` reclaims its slot after a dropped connection.
fn rejoin_key_of(client: usize) -> RejoinKey {
    [client as u8; 16]
}
