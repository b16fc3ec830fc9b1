//! The server, for a game that hosts its own matches. `tickback serve` is built on the same call.
//!
//! ```
//! use tickback::arena::{Arena, Deathmatch};
//! use tickback::config::Config;
//! use tickback::mode::Modes;
//! use tickback::server::Server;
//!
//! let modes = Modes::default().with(Arena::<Deathmatch>::default());
//! let server = Server::start(Config::parse("server.listen = '127.0.0.1:0'", &modes)?)?;
//! println!("join {} with the fingerprint {}", server.address(), server.fingerprint());
//! while let Some(result) = server.next_result() {
//!     println!("{} has ended", result.match_id);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It takes no signals, reads no arguments or variables, and installs no logger. It logs through `tracing`, which is
//! silent unless the game has a subscriber. `examples/host.rs` hosts and joins in one process.

mod accept;
mod admin;
mod admission;
pub(crate) mod agones;
mod bucket;
mod census;
mod connection;
mod download;
mod entropy;
mod gate;
mod ledger;
mod lobby;
mod metrics;
mod pacer;
mod room;
mod service;
mod state;
mod thread;
mod token;
mod web;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use self::bucket::Bucket;
use self::census::Census;
use self::entropy::Entropy;
use self::gate::Gate;
use self::lobby::Lobby;
use self::metrics::Metrics;
use self::pacer::Pacer;
#[cfg(test)]
pub(crate) use self::room::Command;
use self::room::RoomHandle;
pub(crate) use self::service::{Platform, Service, runtime};
#[cfg(any(fuzzing, test))]
pub(crate) use self::state::entries_of_state_file;
pub use self::thread::{Server, StartError};
pub(crate) use self::token::{Claims, sign};
#[cfg(test)]
pub(crate) use self::web::closing;
use crate::config::Config;
use crate::hosting::Applicant;
pub use crate::hosting::Standing;
use crate::mode::GroundTruths;
use crate::net::{Identity, Renewing, WallClock};
pub use crate::output::MatchResult;
use crate::output::{Lines, Results, ShotLine, wait_until};
use crate::recording::Archive;
use crate::sans_io::Ticket;
use crate::time::Tick;

/// How long a goodbye may take to arrive before its connection is closed regardless.
const GOODBYE_PATIENCE: Duration = Duration::from_millis(1500);
const STUCK_AFTER: Duration = Duration::from_secs(5);
const DRAIN_POLL: Duration = Duration::from_millis(10);

/// What every task of one server shares.
pub(crate) struct Shared {
    pub(crate) config: Config,
    pub(crate) identity: Arc<Identity>,
    /// The browsers' certificate, if they have one of their own.
    renewing: Option<Arc<Renewing>>,
    pub(crate) metrics: Metrics,
    pub(crate) lobby: Lobby,
    pub(crate) results: Results,
    pub(crate) wall: WallClock,
    pub(crate) census: Census,
    /// Only a simulation keeps them.
    pub(crate) truths: Option<GroundTruths>,
    /// The state file, if the server has one.
    pub(crate) state_path: Option<PathBuf>,
    gate: Gate,
    shots: Option<Lines<ShotLine>>,
    archive: Option<Archive>,
    started: Instant,
    first_tick: Tick,
    pub(crate) entropy: Entropy,
    pacer: Pacer,
    scrapes: AtomicU64,
    /// Once the metrics will change no more: since when, and how many scrapes had begun by then.
    settled: OnceLock<(Instant, u64)>,
    /// Once a drain has begun, when the last matches must end.
    drain: watch::Sender<Option<Instant>>,
    /// Whether the server is about to stop, though its drain has not begun.
    is_stop_announced: AtomicBool,
    /// Rations the log lines that clients can cause.
    complaints: Mutex<Bucket>,
    stall_warnings: Mutex<Bucket>,
}

impl Shared {
    pub(crate) fn web_fingerprints(&self) -> Vec<String> {
        self.renewing.as_deref().map(Renewing::fingerprints).unwrap_or_default()
    }

    /// Where the client with this ticket is connected from, if it is.
    pub(crate) async fn locate(&self, ticket: Ticket) -> Option<SocketAddr> {
        let room = self.lobby.rooms().into_iter().find(|room| *room.name == ticket.room)?;
        let applicant = Applicant { key: Some(ticket.key), ..Applicant::default() };
        room.ask(|reply| room::Command::Locate(applicant, reply)).await?
    }

    pub(crate) fn drain_deadline(&self) -> Option<Instant> {
        *self.drain.borrow()
    }

    /// Stops joins, and has every match end within `grace`. A drain that is under way can only be hastened.
    fn begin_drain(&self, grace: Duration) {
        let deadline = Instant::now() + grace;
        self.drain.send_modify(|earlier| *earlier = Some(earlier.map_or(deadline, |earlier| earlier.min(deadline))));
    }

    /// Says that the server is about to stop, so that no player who leaves from now on forfeits.
    pub(crate) fn announce_stop(&self) {
        self.is_stop_announced.store(true, SeqCst);
    }

    fn is_stopping(&self) -> bool {
        self.drain_deadline().is_some() || self.is_stop_announced.load(SeqCst)
    }

    /// Stops joins and ends every match at once. It blocks until their results are saved, or for `patience` at most.
    pub(crate) fn end_matches(&self, patience: Duration) {
        self.begin_drain(Duration::ZERO);
        // A room has handed over its result by the time that it is gone, so the order of these reads matters.
        let is_done = || self.lobby.rooms().is_empty() && self.results.is_saved();
        wait_until(Some(std::time::Instant::now() + patience), is_done);
    }

    fn uptime_at(&self, instant: Instant) -> Duration {
        instant.duration_since(self.started)
    }

    /// A room that has not ticked for five seconds, if there is one.
    pub(crate) fn stuck_room(&self) -> Option<Arc<str>> {
        self.lobby.rooms().iter().find(|room| self.is_stuck(room)).map(|room| Arc::clone(&room.name))
    }

    fn is_stuck(&self, room: &RoomHandle) -> bool {
        room.ticked_at().is_some_and(|at| self.started.elapsed() > at + STUCK_AFTER)
    }

    /// Has the shot log and the results file opened again by their names.
    pub(crate) fn reopen_files(&self) {
        if let Some(shots) = &self.shots {
            shots.reopen();
        }
        self.results.reopen();
    }

    /// Whether the last metrics have been scraped, or waited for long enough. Ask only once they will change no more.
    fn has_been_scraped(&self) -> bool {
        let &(since, scrapes) = self.settled.get_or_init(|| (Instant::now(), self.scrapes.load(SeqCst)));
        self.scrapes.load(SeqCst) > scrapes
            || since.elapsed().as_secs_f64() >= self.config.settings.server.scrape_wait_s
    }

    /// The metrics, with their gauges brought up to date.
    pub(crate) fn scrape(&self) -> String {
        self.scrapes.fetch_add(1, SeqCst);
        let (metrics, rooms) = (&self.metrics, self.lobby.rooms());
        metrics.rooms.set(rooms.len() as i64);
        metrics.players.set(rooms.iter().map(|room| room.players() as i64).sum());
        metrics.spectators.set(rooms.iter().map(|room| room.spectators() as i64).sum());
        metrics.connections.set(self.census.connections() as i64);
        metrics.encode()
    }

    /// Whether a line about a client may be logged now. The rest are counted in the metrics.
    fn may_complain(&self) -> bool {
        self.complaints.try_lock().is_ok_and(|mut bucket| bucket.take(Instant::now()))
    }
}

pub(crate) async fn until(done: impl Fn() -> bool) {
    while !done() {
        sleep(DRAIN_POLL).await;
    }
}
