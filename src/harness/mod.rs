//! A game mode's room (its server side) joined to its clients in memory, for unit tests. Each client runs a *half*,
//! which is the mode's client side. The [`Harness`] needs no Cargo feature, runtime or config file.
//!
//! The room is the same state machine that a server runs, and the clients run the real protocol: the same welcome (the
//! message that admits a client), notices of changes in the room, clock synchronisation and rejoining as over QUIC.
//! Time moves only when the test runs ticks, and a match starts only when the test starts it.
//!
//! ```
//! use tickback::arena::{Arena, ArenaClient, Controls, Deathmatch};
//! use tickback::geometry::Aim;
//! use tickback::harness::Harness;
//! use tickback::protocol::Role;
//!
//! let settings = serde_json::json!({"health": 20, "spawns": [[0, 0, 3], [0, 0, -3]]});
//! let mut harness = Harness::new(&Arena::<Deathmatch>::default(), &settings)?;
//! let shooter = harness.join(Role::Player, None, ArenaClient::new)?;
//! harness.join(Role::Player, None, ArenaClient::new)?;
//! harness.conditions(shooter).one_way_ticks = 4;
//! harness.start();
//! harness.run(60);
//!
//! let mut controls = Controls::default();
//! controls.aim = Aim::towards([0.0, 1.62, 3.0], [0.0, 1.0, -3.0]);
//! harness.half(shooter).set_controls(controls);
//! harness.half(shooter).fire().expect("the rifle is ready");
//! harness.run(20);
//! assert_eq!(harness.score(shooter), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::Rng;
use crate::mode::{ClientHalf, Incompatible, Link, Map, Mode, Outbox, SettingError, Setup, Table};
use crate::protocol::{
    Audience, ChatRefusal, CloseCode, EndReason, Goodbye, Malformed, Message, PlayerId, RejoinKey, Role, Welcome,
    Winner, put, put_message_with,
};
use crate::rewind::Verdict;
pub use crate::room::Conditions;
use crate::room::{
    Applicant, Arrival, DEFAULT_CHAT_PER_MINUTE, DownloadLimits, LocalClient, MatchOutcome, RoomConfig, RoomEvent,
    RoomMachine, ServerStatus, TickTime, WelcomeTemplate,
};
use crate::sans_io::{Request, Status};
use crate::time::Tick;

const SEED: u64 = 7;
/// How long a disconnected client keeps its slot. The time is longer than any test, so that only [`Harness::leave`]
/// gives a slot up.
const GRACE: Duration = Duration::from_secs(86_400);
const MAX_SPECTATORS: usize = 4096;
/// The most verdicts on shots that wait for the test to take them. Later verdicts are dropped.
const MAX_VERDICTS: usize = 1 << 16;

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// The reason that the match ended.
    pub reason: EndReason,
    /// Each player's score, in order of id.
    pub scores: Vec<(PlayerId, i32)>,
    /// Each team's score, from team 0.
    pub team_scores: Vec<i32>,
    /// The winner, if there is one.
    pub winner: Option<Winner>,
    /// The fields that the game has added to the result.
    pub game: serde_json::Map<String, Value>,
}

/// One room, and clients whose half is `H`.
///
/// # Panics
///
/// A method that takes an id panics if no client has joined with it, as indexing does. A mode's panic is not caught.
pub struct Harness<H> {
    pub(crate) room: RoomMachine,
    clients: BTreeMap<PlayerId, LocalClient<H>>,
    /// The source of rejoin keys and of packet loss.
    rng: Rng,
    /// How many matches have been started.
    matches: u64,
    ending: Option<Ending>,
    verdicts: Vec<Verdict>,
}

impl<H: ClientHalf> Harness<H> {
    /// Opens a room of `mode`. `settings` serialises to the mode's own keys of a `[room.NAME]` table; `&()` gives the
    /// defaults. Fails if a key is unknown or has a bad value.
    pub fn new(mode: &dyn Mode, settings: &impl Serialize) -> Result<Harness<H>, SettingError> {
        Harness::open(mode, settings, None)
    }

    /// Opens a room as [`new`](Self::new) does, as if its table named this `map`.
    pub fn on_map(mode: &dyn Mode, settings: &impl Serialize, map: Map) -> Result<Harness<H>, SettingError> {
        Harness::open(mode, settings, Some(map))
    }

    /// Lets a client in at once, on a perfect link, and returns its id. A player with no `team` joins the smallest
    /// team. `make_half` makes the client's half from its welcome. Returns the reason for the refusal if the room is
    /// full, if `team` is invalid, or if `make_half` fails.
    pub fn join(
        &mut self,
        role: Role,
        team: Option<u8>,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
    ) -> Result<PlayerId, Goodbye> {
        self.admit(Applicant { role, team, ..Applicant::default() }, make_half)
    }

    /// Lets in one client that has `count` local players, as [`join`](Self::join) does, and returns the first player's
    /// id. The room's blueprint must allow that many.
    pub fn join_local_players(
        &mut self,
        count: u8,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
    ) -> Result<PlayerId, Goodbye> {
        self.admit(Applicant { guests: count.saturating_sub(1), ..Applicant::default() }, make_half)
    }

    /// Names `applicant`, and does the work of [`join`](Self::join).
    fn admit(
        &mut self,
        mut applicant: Applicant,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
    ) -> Result<PlayerId, Goodbye> {
        applicant.check_fits(self.room.blueprint())?;
        if !self.has_a_place_for(&applicant) {
            return Err(applicant.refusal());
        }
        let id = self.room.members().place(&applicant).id;
        applicant.name = format!("client-{id}");
        applicant.account = applicant.name.as_str().into();
        let rejoin_key = std::array::from_fn(|_| self.rng.next_u64() as u8);
        let request = self.room.blueprint().level.iter().cloned().fold(Request::new(""), Request::level);
        let mut client = LocalClient::new(request, make_half, self.now());
        self.bring_in(applicant, rejoin_key, client.conditions.link());
        client.take_welcome(&mut self.room.live, id);
        if let Status::Closed(goodbye) = client.driver.status() {
            self.room.handle_leave(id, Goodbye::new(CloseCode::LEFT, ""));
            return Err(goodbye.clone());
        }
        self.clients.insert(id, client);
        Ok(id)
    }

    /// Drops a client's connection, with everything that is in flight. The client keeps its slot.
    pub fn disconnect(&mut self, id: PlayerId) {
        let now = self.now();
        self.client(id).sever(now);
        self.room.handle_disconnect(id, Goodbye::new(CloseCode::DROPPED, ""));
    }

    /// Brings a client back on a new connection, after dropping any that it has.
    pub fn reconnect(&mut self, id: PlayerId) {
        self.disconnect(id);
        let now = self.now();
        self.client(id).dial(now);
        let Some(rejoin_key) = self.room.members().get(id).map(|member| member.rejoin_key) else { return };
        let link = self.client(id).conditions.link();
        self.bring_in(Applicant { rejoin_key: Some(rejoin_key), ..Applicant::default() }, rejoin_key, link);
        if let Some(client) = self.clients.get_mut(&id) {
            client.take_welcome(&mut self.room.live, id);
        }
    }

    /// Takes a client out for good. Its id is then free for the next client.
    pub fn leave(&mut self, id: PlayerId) {
        self.client(id);
        self.clients.remove(&id);
        self.room.handle_leave(id, Goodbye::new(CloseCode::LEFT, ""));
    }

    /// Starts a match, after ending any that is being played.
    pub fn start(&mut self) {
        self.stop(EndReason::ADMIN);
        self.matches += 1;
        self.ending = None;
        self.room.start_match(format!("match-{}", self.matches).into());
    }

    /// Ends the match from outside, as a moderator or a shutdown does. A mode that ends its own match needs no call.
    pub fn stop(&mut self, reason: EndReason) {
        self.room.end_match(reason);
        self.take_room_output();
    }

    /// Runs this many `ticks`. In each tick, the room ticks and then every client runs one frame.
    pub fn run(&mut self, ticks: u64) {
        self.run_with(ticks, |_, _, _| {});
    }

    /// Runs ticks as [`run`](Self::run) does, and calls `play` in each client's frame. The call comes after the client
    /// has taken the room's messages, and before its half is updated.
    pub fn run_with(&mut self, ticks: u64, mut play: impl FnMut(PlayerId, &mut H, Tick)) {
        for _ in 0..ticks {
            let now = self.now() + 1;
            self.room.begin_tick(TickTime::simulated(now));
            for (&id, client) in &mut self.clients {
                client.deliver_uplink(&mut self.room.live, id);
            }
            // The closure stops an empty room from closing itself.
            self.room.run_tick(ServerStatus::default(), || false);
            self.take_room_output();
            for (&id, client) in &mut self.clients {
                client.take_downlink(&mut self.room.live, id, &mut self.rng);
                client.run_frame(now, &mut self.rng, |half| play(id, half, now));
                if let Status::Closed(goodbye) = client.driver.status() {
                    self.room.handle_leave(id, goodbye.clone());
                }
            }
            self.room.end_tick();
        }
    }

    /// Gives the room a message at once, as if from the client `id`, and returns whether the room could decode it. The
    /// message can be one that no half would send.
    pub fn inject<T: Serialize + ?Sized>(&mut self, id: PlayerId, tag: u8, body: &T) -> Result<(), Malformed> {
        let mut bytes = Vec::new();
        put(&mut bytes, body);
        self.inject_bytes(id, Message { tag, body: &bytes })
    }

    /// Does as [`inject`](Self::inject) does, for a body that is already encoded, or that is meant not to decode.
    pub fn inject_bytes(&mut self, id: PlayerId, message: Message<'_>) -> Result<(), Malformed> {
        let mut framed = Vec::new();
        put_message_with(&mut framed, message.tag, |body| body.extend_from_slice(message.body));
        self.client(id);
        self.room.handle_messages(id, &framed, self.now().elapsed())
    }

    /// Has a client say a line of chat. The room has `chat` on, at the default rate. An error says why the client would
    /// not send the line.
    pub fn say(&mut self, id: PlayerId, audience: Audience, text: &str) -> Result<(), ChatRefusal> {
        self.client(id).driver.say(audience, text)
    }

    /// Returns the room's last tick.
    pub fn now(&self) -> Tick {
        self.room.now()
    }

    /// Returns a client's half.
    pub fn half(&mut self, id: PlayerId) -> &mut H {
        self.client(id).driver.half().expect("a client that has joined has a half")
    }

    /// Returns a client's status. A client is closed, and taken out of the room, as soon as either side cannot decode
    /// the other's message. A server would first let a few faults pass.
    pub fn status(&mut self, id: PlayerId) -> &Status {
        self.client(id).driver.status()
    }

    /// Returns the conditions of a client's link, to read or to change.
    pub fn conditions(&mut self, id: PlayerId) -> &mut Conditions {
        &mut self.client(id).conditions
    }

    /// Returns how many bytes of events (reliable messages) the room has sent a client, not counting its welcome.
    pub fn event_bytes(&mut self, id: PlayerId) -> usize {
        self.client(id).event_bytes
    }

    /// Returns a player's score, as the room has it.
    pub fn score(&self, id: PlayerId) -> i32 {
        assert!(
            self.room.members().get(id).is_some() || self.clients.contains_key(&id),
            "no client of this harness has the id {id}"
        );
        self.room.live.room.score(id)
    }

    /// Returns how the last match ended, until another match starts.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// Returns the sum of all that the room has [counted](crate::mode::Outbox::count) under `name`, if it has used that
    /// name.
    pub fn counted(&self, name: &str) -> Option<u64> {
        let Outbox { counters, refusals, .. } = &self.room.live.out;
        counters.0.get(name).or(refusals.0.get(name)).copied()
    }

    /// Returns the verdicts that the room has given since the last call. A verdict is the result of hit registration
    /// for one pellet of a shot.
    pub fn take_verdicts(&mut self) -> Vec<Verdict> {
        std::mem::take(&mut self.verdicts)
    }

    /// Configures `mode` from `settings` and any `map`, and opens its room.
    fn open(mode: &dyn Mode, settings: &impl Serialize, map: Option<Map>) -> Result<Harness<H>, SettingError> {
        let table = serde_json::to_value(settings).map_err(|error| SettingError::new("settings", error.to_string()))?;
        let table = if table.is_null() { Value::Object(Default::default()) } else { table };
        let mut setup = Setup { table: Table::new(table), map };
        let blueprint = mode.configure(&mut setup)?;
        if let Some((path, known)) = setup.table.unknown_key() {
            return Err(SettingError::at(path, format!("unknown key; the mode has {}", known.join(", "))));
        }
        let config = RoomConfig {
            welcome: WelcomeTemplate::new(&format!("{}/harness", mode.name()), mode, &blueprint, GRACE, 0),
            maps: Arc::new(blueprint),
            schedule: None,
            bots: None,
            chat_per_minute: Some(DEFAULT_CHAT_PER_MINUTE),
            downloads: DownloadLimits::default(),
            is_recorded: false,
        };
        // A room with one map and no schedule never asks for random bytes.
        let room = RoomMachine::new(config, TickTime::simulated(Tick(0)), SEED, Box::new(|_| {}));
        Ok(Harness {
            room,
            clients: BTreeMap::new(),
            rng: Rng::new(SEED),
            matches: 0,
            ending: None,
            verdicts: Vec::new(),
        })
    }

    /// Returns whether `applicant` and its guests fit in the room. On a server, the lobby decides this.
    fn has_a_place_for(&self, applicant: &Applicant) -> bool {
        let attendance = self.room.members().attendance();
        if applicant.role == Role::Player {
            attendance.players + usize::from(applicant.guests) < self.room.blueprint().max_players
        } else {
            attendance.spectators < MAX_SPECTATORS
        }
    }

    /// Brings a client to the room. The client has a reserved place and has the level, so the room admits it at once.
    /// `rejoin_key` is the secret with which the client can later reclaim its slot.
    fn bring_in(&mut self, applicant: Applicant, rejoin_key: RejoinKey, link: Link) {
        let known_levels = self.room.blueprint().level.iter().map(|level| level.hash()).collect();
        self.room.handle_arrival(Arrival { applicant, has_reservation: true, rejoin_key, known_levels, link });
        self.take_room_output();
    }

    /// Keeps the room's verdicts, and the ending of any match. The other events concern sockets and files, so they are
    /// dropped.
    fn take_room_output(&mut self) {
        while let Some(shot) = self.room.poll_shot() {
            if self.verdicts.len() < MAX_VERDICTS {
                self.verdicts.push(shot.verdict);
            }
        }
        while let Some(event) = self.room.poll_event() {
            if let RoomEvent::MatchEnded(ended) = event {
                let MatchOutcome { reason, scores, team_scores, winner, fields: game, .. } = ended.outcome;
                self.ending = Some(Ending { reason, scores, team_scores, winner, game });
            }
        }
    }

    /// Returns the client `id`, and panics if there is none.
    fn client(&mut self, id: PlayerId) -> &mut LocalClient<H> {
        self.clients.get_mut(&id).unwrap_or_else(|| panic!("no client of this harness has the id {id}"))
    }
}
