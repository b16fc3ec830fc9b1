//! A mode's room joined to its clients in memory, for unit tests. It needs no Cargo feature, runtime or config file.
//!
//! Both ends run the real protocol: the same hello, welcome, notices, clock and rejoining as over QUIC. Time moves only
//! when a test says so, a tick at a time, and matches start when it says so.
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
use crate::geometry::Level;
pub use crate::hosting::Conditions;
use crate::hosting::{About, Applicant, Conclusion, LiveRoom, Match, Remote, USUAL_CHAT_PER_MINUTE};
use crate::mode::{ClientHalf, Incompatible, Map, Mode, Outbox, Phase, SettingError, Setup, Table};
use crate::protocol::{
    Audience, ChatRefusal, CloseCode, EndReason, Goodbye, Malformed, Message, PlayerId, Role, Welcome, Winner, put,
    put_message_with,
};
use crate::rewind::Verdict;
use crate::sans_io::{Request, Status};
use crate::shots::TickVerdicts;
use crate::time::Tick;

const SEED: u64 = 7;
/// Longer than any test, so that only [`Harness::leave`] gives a slot up.
const GRACE: Duration = Duration::from_secs(86_400);
const MAX_SPECTATORS: usize = 4096;
/// Past this many that have not been taken, later ones are dropped.
const MAX_VERDICTS: usize = 1 << 16;

/// How a match ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// Why.
    pub reason: EndReason,
    /// Each player's, in order of id.
    pub scores: Vec<(PlayerId, i32)>,
    /// Each team's, from team 0.
    pub team_scores: Vec<i32>,
    /// Who has won, if anyone has.
    pub winner: Option<Winner>,
    /// The result's fields of the game's own.
    pub game: serde_json::Map<String, Value>,
}

/// One room, and clients whose half is `H`.
///
/// # Panics
///
/// A method that takes an id panics if no client has joined with it, as indexing does. A mode's panic is not caught.
pub struct Harness<H> {
    pub(crate) live: LiveRoom,
    clients: BTreeMap<PlayerId, Remote<H>>,
    level: Option<Arc<Level>>,
    max_players: usize,
    teams: u8,
    rng: Rng,
    matches: u64,
    ending: Option<Ending>,
    verdicts: Vec<Verdict>,
}

impl<H: ClientHalf> Harness<H> {
    /// A room of `mode`. `settings` serialises to the mode's own keys of a `[room.NAME]` table; `&()` gives the
    /// defaults.
    pub fn new(mode: &dyn Mode, settings: &impl Serialize) -> Result<Harness<H>, SettingError> {
        Harness::open(mode, settings, None)
    }

    /// The same, as if the table named this `map`.
    pub fn on_map(mode: &dyn Mode, settings: &impl Serialize, map: Map) -> Result<Harness<H>, SettingError> {
        Harness::open(mode, settings, Some(map))
    }

    /// Lets a client in at once, on a perfect link. A player with no `team` joins the smallest.
    pub fn join(
        &mut self,
        role: Role,
        team: Option<u8>,
        make_half: impl FnOnce(&Welcome) -> Result<H, Incompatible> + Clone + Send + 'static,
    ) -> Result<PlayerId, Goodbye> {
        let attendance = self.live.members.attendance();
        let mut applicant = Applicant { role, team, ..Applicant::default() };
        let (held, most) = if role == Role::Player {
            (attendance.players, self.max_players)
        } else {
            (attendance.spectators, MAX_SPECTATORS)
        };
        if held >= most {
            return Err(applicant.refusal());
        }
        applicant.check_team(self.teams)?;
        applicant.name = format!("client-{}", self.live.members.place(&applicant).id);
        let (player, key) = (self.live.members.place(&applicant), std::array::from_fn(|_| self.rng.next_u64() as u8));
        let request = self.level.iter().cloned().fold(Request::new(""), Request::level);
        let mut client = Remote::new(request, make_half, self.now());
        self.live.join(&player, applicant.name.into(), key, client.conditions.link().into());
        client.greet(&mut self.live, player.id);
        if let Status::Closed(goodbye) = client.driver.status() {
            self.live.hang_up(player.id);
            self.live.leave(player.id, CloseCode::LEFT);
            return Err(goodbye.clone());
        }
        self.clients.insert(player.id, client);
        Ok(player.id)
    }

    /// Drops a client's connection, with all that is in flight. It keeps its slot.
    pub fn disconnect(&mut self, id: PlayerId) {
        let now = self.now();
        self.client(id).sever(now);
        self.live.hang_up(id);
        self.live.disconnect(id, now.elapsed());
    }

    /// Brings a client back on a new connection, after dropping any that it has.
    pub fn reconnect(&mut self, id: PlayerId) {
        self.disconnect(id);
        let (now, client) = (self.now(), self.clients.get_mut(&id).expect("it has just been dropped"));
        client.dial(now);
        self.live.rejoin(id, None, client.conditions.link().into());
        client.greet(&mut self.live, id);
    }

    /// Takes a client out for good. Its id is free for the next.
    pub fn leave(&mut self, id: PlayerId) {
        self.client(id);
        self.clients.remove(&id);
        self.live.hang_up(id);
        self.live.leave(id, CloseCode::LEFT);
    }

    /// Starts a match, after ending any that is being played.
    pub fn start(&mut self) {
        self.stop(EndReason::ADMIN);
        (self.matches, self.ending) = (self.matches + 1, None);
        self.live.start(format!("match-{}", self.matches).into());
    }

    /// Ends the match from outside, as a moderator or a shutdown does. A mode that ends its own needs no call.
    pub fn stop(&mut self, reason: EndReason) {
        if self.live.is_playing() {
            let conclusion = self.live.conclude(&Match::new("".into(), 0), reason);
            self.live.stop(&conclusion);
            let Conclusion { reason, scores, team_scores, winner, fields: game, .. } = conclusion;
            self.ending = Some(Ending { reason, scores, team_scores, winner, game });
        }
    }

    /// Runs `ticks`. In each, the room ticks and then every client has a frame.
    pub fn run(&mut self, ticks: u64) {
        self.run_with(ticks, |_, _, _| {});
    }

    /// As [`run`](Self::run), and calls `play` in each client's frame: after it has taken what has come, and before its
    /// half is updated.
    pub fn run_with(&mut self, ticks: u64, mut play: impl FnMut(PlayerId, &mut H, Tick)) {
        for _ in 0..ticks {
            self.live.out.now = self.now() + 1;
            let now = self.now();
            for (&id, client) in &mut self.clients {
                client.deliver_uplink(&mut self.live, id);
            }
            if let Phase::Over(reason) = self.live.tick() {
                self.stop(reason);
            }
            let space = MAX_VERDICTS - self.verdicts.len();
            self.verdicts
                .extend(TickVerdicts::of(&mut self.live.out).drain(..).take(space).map(|(verdict, _)| verdict));
            for (&id, client) in &mut self.clients {
                client.take_downlink(&mut self.live, id, &mut self.rng);
                client.frame(now, &mut self.rng, |half| play(id, half, now));
                if let Status::Closed(goodbye) = client.driver.status() {
                    self.live.hang_up(id);
                    self.live.leave(id, goodbye.code);
                }
            }
        }
    }

    /// Gives the room a message as if from `id`, at once, and returns its answer. It can be one that no half would
    /// send.
    pub fn inject<T: Serialize + ?Sized>(&mut self, id: PlayerId, tag: u8, body: &T) -> Result<(), Malformed> {
        let mut bytes = Vec::new();
        put(&mut bytes, body);
        self.inject_bytes(id, Message { tag, body: &bytes })
    }

    /// As [`inject`](Self::inject), for a body that is already bytes, or that is meant not to decode.
    pub fn inject_bytes(&mut self, id: PlayerId, message: Message<'_>) -> Result<(), Malformed> {
        let mut framed = Vec::new();
        put_message_with(&mut framed, message.tag, |body| body.extend_from_slice(message.body));
        self.client(id);
        self.live.receive(id, &framed, self.now().elapsed())
    }

    /// Has a client say a line. The room has `chat`, at its usual rate.
    pub fn say(&mut self, id: PlayerId, audience: Audience, text: &str) -> Result<(), ChatRefusal> {
        self.client(id).driver.say(audience, text)
    }

    /// The room's last tick.
    pub fn now(&self) -> Tick {
        self.live.out.now()
    }

    /// A client's half.
    pub fn half(&mut self, id: PlayerId) -> &mut H {
        self.client(id).driver.half().expect("a client that has joined has a half")
    }

    /// A client's status. One is closed, and taken out of the room, as soon as either cannot decode what the other
    /// sent. A server would first let a few faults pass.
    pub fn status(&mut self, id: PlayerId) -> &Status {
        self.client(id).driver.status()
    }

    /// A client's link, to read or to change.
    pub fn conditions(&mut self, id: PlayerId) -> &mut Conditions {
        &mut self.client(id).conditions
    }

    /// How many bytes of events the room has sent a client, its welcome aside.
    pub fn event_bytes(&mut self, id: PlayerId) -> usize {
        self.client(id).event_bytes
    }

    /// A player's score, as the room has it.
    pub fn score(&self, id: PlayerId) -> i32 {
        assert!(self.clients.contains_key(&id), "no client of this harness has the id {id}");
        self.live.room.score(id)
    }

    /// How the last match ended, until another starts.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// The sum of all that the room has [counted](crate::mode::Outbox::count) under `name`, if it has used that name.
    pub fn counted(&self, name: &str) -> Option<u64> {
        let Outbox { counters, refusals, .. } = &self.live.out;
        counters.0.iter().chain(&refusals.0).find(|(other, _)| *other == name).map(|&(_, sum)| sum)
    }

    /// The verdicts that the room has given since the last call.
    pub fn take_verdicts(&mut self) -> Vec<Verdict> {
        std::mem::take(&mut self.verdicts)
    }

    fn open(mode: &dyn Mode, settings: &impl Serialize, map: Option<Map>) -> Result<Harness<H>, SettingError> {
        let table = serde_json::to_value(settings).map_err(|error| SettingError::new("settings", error.to_string()))?;
        let table = if table.is_null() { Value::Object(Default::default()) } else { table };
        let mut setup = Setup { table: Table::new(table), map };
        let blueprint = mode.configure(&mut setup)?;
        if let Some((path, known)) = setup.table.unknown_key() {
            return Err(SettingError::at(path, format!("unknown key; the mode has {}", known.join(", "))));
        }
        let about = About::new(&format!("{}/harness", mode.name()), mode, &blueprint, GRACE, 0);
        let mut live = LiveRoom::new((blueprint.open)(SEED), about);
        live.chat_per_minute = Some(USUAL_CHAT_PER_MINUTE);
        Ok(Harness {
            live,
            clients: BTreeMap::new(),
            level: blueprint.level,
            max_players: blueprint.max_players,
            teams: blueprint.teams,
            rng: Rng::new(SEED),
            matches: 0,
            ending: None,
            verdicts: Vec::new(),
        })
    }

    fn client(&mut self, id: PlayerId) -> &mut Remote<H> {
        self.clients.get_mut(&id).unwrap_or_else(|| panic!("no client of this harness has the id {id}"))
    }
}
