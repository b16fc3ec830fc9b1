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
//! The server handles no signals, reads no arguments or environment variables, and installs no logger. It logs through
//! `tracing`, which is silent unless the game has a subscriber. `examples/host.rs` hosts and joins in one process.

mod accept;
mod admin;
mod admission;
pub(crate) mod agones;
mod connection;
mod connection_counts;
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
mod token_bucket;
mod web;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use self::connection_counts::ConnectionCounts;
use self::entropy::Entropy;
use self::gate::Gate;
use self::lobby::Lobby;
use self::metrics::Metrics;
use self::pacer::DownloadPacer;
#[cfg(test)]
pub(crate) use self::room::Command;
use self::room::{Phases, RoomHandle};
pub(crate) use self::service::{Platform, Service, runtime};
#[cfg(any(fuzzing, test))]
pub(crate) use self::state::entries_of_state_file;
pub use self::thread::{Server, StartError};
pub(crate) use self::token::{Claims, sign};
use self::token_bucket::TokenBucket;
#[cfg(test)]
pub(crate) use self::web::close_session_frame;
use crate::config::Config;
use crate::mode::GroundTruths;
use crate::net::{BrowserCertificates, Identity, WallClock};
pub use crate::output::MatchResult;
use crate::output::{JsonLinesWriter, Results, ShotLine, wait_until};
use crate::recording::Archive;
use crate::room::Applicant;
pub use crate::room::Standing;
use crate::sans_io::Ticket;
use crate::time::Tick;

/// How long a goodbye (the last message, with the reason for a close) may take to arrive before its connection is
/// closed regardless.
const GOODBYE_PATIENCE: Duration = Duration::from_millis(1500);
/// A room that has not ticked for this long counts as stuck.
const STUCK_AFTER: Duration = Duration::from_secs(5);
/// How often [`until`] checks its condition.
const DRAIN_POLL: Duration = Duration::from_millis(10);

/// The state that every task of one server shares.
pub(crate) struct Shared {
    pub(crate) config: Config,
    /// The server's TLS certificate and key.
    pub(crate) identity: Arc<Identity>,
    /// The browsers' certificate, if they have one of their own.
    browser_certificates: Option<Arc<BrowserCertificates>>,
    pub(crate) metrics: Metrics,
    /// The list of open rooms.
    pub(crate) lobby: Lobby,
    /// The publisher of match results.
    pub(crate) results: Results,
    pub(crate) wall: WallClock,
    pub(crate) connection_counts: ConnectionCounts,
    /// Each room's true history, against which the bots of `tickback sim` check their shots. A real server has none.
    pub(crate) truths: Option<GroundTruths>,
    /// The state file, which keeps bans and spent join tokens across restarts, if the server has one.
    pub(crate) state_path: Option<PathBuf>,
    /// The checks of join tokens and bans.
    gate: Gate,
    /// The shot log, if the server writes one.
    shots: Option<JsonLinesWriter<ShotLine>>,
    /// The store of recordings, if the server records matches.
    archive: Option<Archive>,
    /// When the server started. An *uptime* is a time since this instant.
    started: Instant,
    /// The offsets within a tick at which the rooms run.
    phases: Phases,
    /// The number of each room's first tick.
    first_tick: Tick,
    pub(crate) entropy: Entropy,
    /// The rate limit that all level downloads share.
    pacer: DownloadPacer,
    /// How many scrapes of the metrics have begun.
    scrapes: AtomicU64,
    /// The time at which the metrics became final during a shutdown, and how many scrapes had begun by then.
    settled: OnceLock<(Instant, u64)>,
    /// The time by which the last matches must end, once a drain has begun. A *drain* is a graceful shutdown.
    drain: watch::Sender<Option<Instant>>,
    /// Whether the server is about to stop, though its drain has not begun.
    is_stop_announced: AtomicBool,
    /// The rate limit on the log lines that clients can cause.
    complaints: Mutex<TokenBucket>,
    /// The rate limit on warnings that a room has skipped ticks.
    stall_warnings: Mutex<TokenBucket>,
}

impl Shared {
    /// Returns the fingerprints of the browsers' certificates, if browsers have certificates of their own.
    pub(crate) fn web_fingerprints(&self) -> Vec<String> {
        self.browser_certificates.as_deref().map(BrowserCertificates::fingerprints).unwrap_or_default()
    }

    /// Returns the address of the client that holds `ticket`, if that client is connected. A ticket names one slot in
    /// one room.
    pub(crate) async fn locate(&self, ticket: Ticket) -> Option<SocketAddr> {
        let room = self.lobby.rooms().into_iter().find(|room| *room.name == ticket.room)?;
        let applicant = Applicant { rejoin_key: Some(ticket.key), ..Applicant::default() };
        room.ask(|reply| room::Command::Locate(applicant, reply)).await?
    }

    /// Returns the time by which every match must end, if a drain has begun.
    pub(crate) fn drain_deadline(&self) -> Option<Instant> {
        *self.drain.borrow()
    }

    /// Stops joins, and has every match end within `grace`. A drain that is under way can only be hastened.
    fn begin_drain(&self, grace: Duration) {
        let deadline = Instant::now() + grace;
        self.drain.send_modify(|earlier| *earlier = Some(earlier.map_or(deadline, |earlier| earlier.min(deadline))));
        for room in self.lobby.rooms() {
            room.announce_news();
        }
    }

    /// Says that the server is about to stop, so that no player who leaves from now on forfeits.
    pub(crate) fn announce_stop(&self) {
        self.is_stop_announced.store(true, SeqCst);
    }

    /// Returns whether the server is draining, or has announced that it will stop.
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

    /// Returns how long after the server's start `instant` is.
    fn uptime_at(&self, instant: Instant) -> Duration {
        instant.duration_since(self.started)
    }

    /// Returns the name of a room that has not ticked for five seconds, if there is one.
    pub(crate) fn stuck_room(&self) -> Option<Arc<str>> {
        self.lobby.rooms().iter().find(|room| self.is_stuck(room)).map(|room| Arc::clone(&room.name))
    }

    /// Returns whether `room` has not ticked for [`STUCK_AFTER`].
    fn is_stuck(&self, room: &RoomHandle) -> bool {
        room.ticked_at().is_some_and(|at| self.started.elapsed() > at + STUCK_AFTER)
    }

    /// Opens the shot log and the results file again by their names, as log rotation needs.
    pub(crate) fn reopen_files(&self) {
        if let Some(shots) = &self.shots {
            shots.reopen();
        }
        self.results.reopen();
    }

    /// Returns whether the final metrics have been scraped, or have waited long enough for a scrape. The first call
    /// marks the metrics as final.
    fn has_been_scraped(&self) -> bool {
        let &(since, scrapes) = self.settled.get_or_init(|| (Instant::now(), self.scrapes.load(SeqCst)));
        self.scrapes.load(SeqCst) > scrapes
            || since.elapsed().as_secs_f64() >= self.config.settings.server.scrape_wait_s
    }

    /// Returns the text of the metrics, with their gauges brought up to date.
    pub(crate) fn scrape(&self) -> String {
        self.scrapes.fetch_add(1, SeqCst);
        let (metrics, rooms) = (&self.metrics, self.lobby.rooms());
        metrics.rooms.set(rooms.len() as i64);
        metrics.players.set(rooms.iter().map(|room| room.players() as i64).sum());
        metrics.spectators.set(rooms.iter().map(|room| room.spectators() as i64).sum());
        metrics.connections.set(self.connection_counts.connections() as i64);
        metrics.encode()
    }

    /// Returns whether a line about a client may be logged now, and uses up one line of the allowance if so.
    fn may_log_about_client(&self) -> bool {
        self.complaints.try_lock().is_ok_and(|mut bucket| bucket.try_take(Instant::now()))
    }
}

/// Waits until `done` returns true.
pub(crate) async fn until(done: impl Fn() -> bool) {
    while !done() {
        sleep(DRAIN_POLL).await;
    }
}
