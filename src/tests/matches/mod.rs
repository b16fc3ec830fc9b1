//! Tests of whole matches, from the matchmaker's token to the result, on a real server in virtual time.
//!
//! This file has the fixtures that the tests share: a [`Venue`] is the server, a [`Guest`] is a client, and [`Honour`]
//! is a mode that does whatever its players say.

mod chat;
mod endings;
mod filling;
mod five_a_side;
mod life;
mod rejoin;
mod rollback;
mod rotation;
mod tokens;

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::bots::{Sim, SimServer};
use crate::client::{Client, Join, Status};
use crate::config::Config;
use crate::mode::{Blueprint, ClientHalf, Mode, Outbox, Phase, Room, SettingError, Setup, Uplink};
use crate::net::{ImpairedSocket, Impairment};
use crate::protocol::{CloseCode, EndReason, Goodbye, Malformed, Message, Notice, Player, PlayerId, put_message_with};
use crate::server::{Claims, Command, sign};
use crate::time::Clock;

/// The tags of the messages with which a player of [`Honour`] scores, ends the match, or makes the room panic.
const SCORE: u8 = 100;
const FINISH: u8 = 101;
const PANIC: u8 = 102;

/// A mode of two teams of two, whose players say when they score, when the match ends and when the room panics.
#[derive(Default)]
struct Honour {
    scores: BTreeMap<PlayerId, i32>,
    finished: bool,
}

impl Mode for Honour {
    fn name(&self) -> &str {
        "honour"
    }

    fn configure(&self, _: &mut Setup) -> Result<Blueprint, SettingError> {
        Ok(Blueprint::new(4, |_| Honour::default()).teams(2))
    }
}

impl Room for Honour {
    fn join(&mut self, _: &Player, _: &mut Outbox) {}

    fn leave(&mut self, id: PlayerId, _: &mut Outbox) {
        self.scores.remove(&id);
    }

    fn start(&mut self, _: &mut Outbox) {
        self.scores.clear();
    }

    fn receive(&mut self, from: PlayerId, message: Message<'_>, _: &mut Outbox) -> Result<(), Malformed> {
        match message.tag {
            SCORE => *self.scores.entry(from).or_default() += message.decode::<i32>()?,
            FINISH => self.finished = true,
            _ => panic!("as the test asked"),
        }
        Ok(())
    }

    fn tick(&mut self, _: &mut Outbox) -> Phase {
        if std::mem::take(&mut self.finished) { Phase::Over(EndReason::LIMIT) } else { Phase::Playing }
    }

    fn allows_chat(&mut self, chat: &crate::protocol::Chat) -> bool {
        !chat.text.contains("cheat")
    }

    fn score(&self, id: PlayerId) -> i32 {
        self.scores.get(&id).copied().unwrap_or(0)
    }
}

/// The client half of [`Honour`]. It sends the messages that a test queues, and keeps every notice.
#[derive(Default)]
struct Voice {
    /// The tag and the body of each message that is waiting to be sent.
    unsent: Vec<(u8, Vec<u8>)>,
    notices: Vec<Notice>,
}

impl ClientHalf for Voice {
    fn receive(&mut self, _: Message<'_>) -> Result<(), Malformed> {
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) {
        self.notices.push(notice.clone());
    }

    fn change_map(&mut self, _: &crate::protocol::Welcome) -> Result<(), crate::mode::Incompatible> {
        Ok(())
    }

    fn update(&mut self, _: &Clock, uplink: &mut Uplink) {
        self.unsent.drain(..).for_each(|(tag, body)| put_message_with(&mut uplink.stream, tag, |out| out.extend(body)));
    }
}

async fn wait(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

/// A server that needs tokens, and its results file.
struct Venue {
    sim_server: SimServer,
    results: NamedTempFile,
}

impl Venue {
    /// Starts a server with one kind of room, `honour`. `config` starts inside the table of that room.
    fn new(config: &str) -> Venue {
        Venue::of(&format!("[room.honour]\n{config}"))
    }

    /// Starts a server with this whole `config`.
    fn of(config: &str) -> Venue {
        let config = Config::parse(config, &crate::cli::built_in().with(Honour::default())).unwrap();
        let results = NamedTempFile::new().unwrap();
        Venue { sim_server: Sim::new(config).results(results.path()).start(true).unwrap(), results }
    }

    /// Returns the claims of a unique token that is good for a minute.
    fn claims(&self, account: &str, room: &str) -> Claims {
        let shared = &self.sim_server.service.shared;
        Claims::new(account, room, shared.config.settings.server.id(), shared.wall.now_s() + 60, next_number().into())
    }

    fn sign(&self, claims: &Claims) -> String {
        sign(claims, self.sim_server.key.as_ref().unwrap()).unwrap()
    }

    fn join(&self, room: &str) -> Join {
        Join::new(SimServer::ADDRESS.to_string(), self.sim_server.trust.clone(), room)
    }

    /// Returns a socket on a fresh port, with a link that a test can make worse.
    fn socket(&self) -> Arc<ImpairedSocket> {
        let socket = self.sim_server.net.bind((Ipv4Addr::new(127, 2, 0, 1), next_number()).into());
        ImpairedSocket::new(socket, Impairment::default(), 1)
    }

    /// Connects, and returns once the server has had time to answer.
    async fn connect(&self, join: Join) -> Guest {
        let ((client, link), socket) = (Client::without_thread(join, |_| Ok(Voice::default())), self.socket());
        tokio::spawn(link.run(Arc::clone(&socket) as _, SimServer::ADDRESS, Some(next_number().into())));
        let client = Arc::new(Mutex::new(client));
        let held = Arc::downgrade(&client);
        tokio::spawn(async move {
            while held.upgrade().map(|client| _ = client.lock().unwrap().update()).is_some() {
                wait(0.02).await;
            }
        });
        wait(0.25).await;
        Guest { client, socket }
    }

    /// Connects with a token that has these `claims`.
    async fn present(&self, claims: &Claims) -> Guest {
        self.connect(self.join("").token(self.sign(claims))).await
    }

    /// Puts `account` on `team` in the room `honour/final`.
    async fn enter(&self, account: &str, team: u8) -> Guest {
        let guest = self.present(&Claims { team: Some(team), ..self.claims(account, "honour/final") }).await;
        assert_eq!(guest.status(), Status::Joined);
        guest
    }

    fn rooms(&self) -> usize {
        self.sim_server.service.shared.lobby.rooms().len()
    }

    /// Removes `account` from the first room, as a moderator does.
    async fn kick(&self, account: &str, reason: &str) {
        let (room, goodbye) =
            (&self.sim_server.service.shared.lobby.rooms()[0], Goodbye::new(CloseCode::KICKED, reason));
        assert_eq!(room.ask(|reply| Command::Remove(account.into(), goodbye, reply)).await, Some(1));
        wait(0.25).await;
    }

    /// Shuts down, and returns every result.
    async fn finish(self) -> Vec<Value> {
        self.drain(0.0).await
    }

    /// Shuts down, giving matches `grace_s` to end, and returns every result.
    async fn drain(self, grace_s: f64) -> Vec<Value> {
        self.sim_server.service.drain(Duration::from_secs_f64(grace_s)).await;
        wait(0.25).await;
        let lines = std::fs::read_to_string(self.results).unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Returns a number that this test has not had before, for a port, a seed or a token id.
fn next_number() -> u16 {
    thread_local!(static NEXT: AtomicU16 = const { AtomicU16::new(1024) });
    NEXT.with(|next| next.fetch_add(1, Relaxed))
}

/// Returns each result as `[reason, [[account, team, score, left], ...]]`.
fn summary(results: &[Value]) -> Value {
    let row = |player: &Value| json!([player["account"], player["team"], player["score"], player["left"]]);
    let rows = |result: &Value| result["players"].as_array().unwrap().iter().map(row).collect::<Value>();
    results.iter().map(|result| json!([result["reason"], rows(result)])).collect()
}

/// A client whose frame loop runs by itself. Dropping it leaves the room.
struct Guest {
    client: Arc<Mutex<Client<Voice>>>,
    socket: Arc<ImpairedSocket>,
}

impl Guest {
    fn status(&self) -> Status {
        self.client.lock().unwrap().status().clone()
    }

    #[track_caller]
    fn goodbye(&self) -> Goodbye {
        let Status::Closed(goodbye) = self.status() else { panic!("it is {:?}", self.status()) };
        goodbye
    }

    fn player(&self) -> Player {
        self.client.lock().unwrap().welcome().unwrap().player.clone()
    }

    fn notices(&self) -> Vec<Notice> {
        self.client.lock().unwrap().half().unwrap().notices.clone()
    }

    fn has_started(&self) -> bool {
        self.notices().iter().any(|notice| matches!(notice, Notice::MatchStarted(_)))
    }

    /// Sends the mode a message with `tag` and `points`, and waits for the room to act on it.
    async fn say(&self, tag: u8, points: i32) {
        self.client.lock().unwrap().half().unwrap().unsent.push((tag, postcard::to_stdvec(&points).unwrap()));
        wait(0.25).await;
    }

    async fn leave(self) {
        drop(self);
        wait(0.25).await;
    }

    /// Closes the connection with no goodbye, and comes back after `seconds`.
    async fn drop_for(&self, seconds: u64) {
        self.client.lock().unwrap().sever(Duration::from_secs(seconds));
        wait(0.25).await;
    }

    /// Makes the client's link lose this `share` of its packets.
    fn lose(&self, share: f64) {
        self.socket.set(Impairment { loss: share, ..Impairment::default() });
    }
}
