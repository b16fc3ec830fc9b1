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
mod state;
mod thread;
mod token;
mod web;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use quinn::Endpoint;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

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
use self::state::StateFile;
#[cfg(any(fuzzing, test))]
pub(crate) use self::state::entries_of_state_file;
pub use self::thread::{Server, StartError};
pub(crate) use self::token::{Claims, sign};
#[cfg(test)]
pub(crate) use self::web::closing;
use crate::config::{Config, Secrets};
use crate::hosting::Applicant;
pub use crate::hosting::Standing;
use crate::mode::Truths;
use crate::net::{self, Identity, Renewing, Socket, WallClock};
pub use crate::output::MatchResult;
use crate::output::{Line, Lines, Results, ShotLine, Webhook, WhenFull};
use crate::protocol::CloseCode;
use crate::recording::{Archive, Limits};
use crate::sans_io::Ticket;
use crate::time::Tick;

/// How long a goodbye may take to arrive before its connection is closed regardless.
const GOODBYE_PATIENCE: Duration = Duration::from_millis(1500);
const STUCK_AFTER: Duration = Duration::from_secs(5);
/// How long a shutdown waits for a disk.
const FILES_PATIENCE: Duration = Duration::from_secs(5);
const DRAIN_POLL: Duration = Duration::from_millis(10);

/// What a server runs on: real, or simulated.
pub(crate) struct Platform {
    pub(crate) socket: Socket,
    pub(crate) wall: WallClock,
    /// With one, every random choice repeats.
    pub(crate) seed: Option<u64>,
    /// Every room's first tick.
    pub(crate) first_tick: Tick,
}

impl Platform {
    pub(crate) fn real(socket: Socket) -> Platform {
        Platform { socket, wall: WallClock::Real, seed: None, first_tick: Tick(0) }
    }
}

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
    pub(crate) truths: Option<Truths>,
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

/// The accept loop, and through it a task for each connection and each room, on the runtime that started it.
pub(crate) struct Service {
    pub(crate) shared: Arc<Shared>,
    endpoint: Endpoint,
    accepting: JoinHandle<()>,
}

impl Service {
    /// Starts to accept clients. An error names what could not be opened, and why.
    pub(crate) fn start(config: Config, secrets: &Secrets, platform: Platform) -> Result<Service, String> {
        let (settings, metrics, now) = (&config.settings, Metrics::new(), Instant::now());
        let identity = if platform.seed.is_some() { Identity::of_fixed_size() } else { Identity::new(&settings.tls) }?;
        let has_own = settings.web.is_on() && !settings.web.use_tls_cert;
        let renewing = has_own.then(|| Renewing::new(settings.web.renew_s, platform.wall)).transpose()?;
        let when_full = if platform.wall.is_virtual() { WhenFull::Wait } else { WhenFull::Drop };
        let webhook = settings.webhook.url.clone().zip(secrets.webhook.as_ref()).map(|(url, secret)| {
            Webhook::start(url, secret, settings.webhook.clone(), metrics.lost("webhook"))
                .map_err(|error| error.to_string())
        });
        let shots = open_lines(settings.server.shot_log.as_deref(), "shot_log", when_full, &metrics)?;
        let file = open_lines(settings.server.results.as_deref(), "results", when_full, &metrics)?;
        let archive = settings.record.dir.as_deref().map(|dir| {
            let limits = Limits { max_bytes: settings.record.max_mb * 1_000_000, evict: settings.record.evict };
            let archive = Archive::open(dir, limits, when_full, metrics.recordings.clone());
            archive.map_err(|error| format!("cannot record into {}: {error}", dir.display()))
        });
        let archive = archive.transpose()?;
        let state = settings.server.state.as_deref().map(|path| {
            let state = StateFile::open(path, metrics.lost("state"));
            state.map_err(|error| format!("cannot keep bans and spent tokens in {}: {error}", path.display()))
        });
        let state = state.transpose()?;
        // This takes seconds for a large level, so it is done before there is a tick to hold up.
        config
            .kinds
            .iter()
            .flat_map(|kind| kind.blueprints())
            .flat_map(|it| &it.level)
            .for_each(|level| _ = level.packed());
        let server_config = accept::server_config(settings, &identity, renewing.as_ref())?;
        let endpoint =
            net::endpoint(platform.socket, Some(server_config), platform.seed).map_err(|error| error.to_string())?;
        let shared = Arc::new(Shared {
            gate: Gate::new(secrets.token_keys.clone(), settings.server.id.clone(), state),
            results: Results::new(file, webhook.transpose()?),
            lobby: Lobby::default(),
            census: Census::default(),
            truths: platform.wall.is_virtual().then(Truths::default),
            wall: platform.wall,
            started: now,
            first_tick: platform.first_tick,
            entropy: Entropy::new(platform.seed),
            pacer: Pacer::new(settings.limits.download_mb_per_s * 1e6, now),
            scrapes: AtomicU64::new(0),
            settled: OnceLock::new(),
            drain: watch::Sender::new(None),
            complaints: Mutex::new(Bucket::new(1.0, 20.0, now)),
            stall_warnings: Mutex::new(Bucket::new(0.2, 1.0, now)),
            config,
            identity,
            renewing,
            metrics,
            shots,
            archive,
        });
        let accepting = tokio::spawn(accept::run(Arc::clone(&shared), endpoint.clone()));
        Ok(Service { shared, endpoint, accepting })
    }

    pub(crate) fn address(&self) -> std::io::Result<SocketAddr> {
        self.endpoint.local_addr()
    }

    /// Stops joins, lets matches end for up to `grace`, says goodbye to every client, and flushes the files.
    pub(crate) async fn drain(self, grace: Duration) {
        let shared = &self.shared;
        shared.begin_drain(grace);
        let _ = timeout(grace + GOODBYE_PATIENCE, until(|| shared.lobby.rooms().is_empty())).await;
        let _ = timeout(GOODBYE_PATIENCE, until(|| shared.census.connections() == 0)).await;
        self.accepting.abort();
        self.endpoint.close(CloseCode::SHUTDOWN.0.into(), b"the server is shutting down");
        let _ = timeout(Duration::from_millis(200), self.endpoint.wait_idle()).await;
        until(|| !shared.results.is_awaiting()).await;
        // These wait for their threads, which holds up nothing now that no room is left.
        let deadline = std::time::Instant::now() + FILES_PATIENCE;
        shared.results.close(deadline);
        if let Some(shots) = &shared.shots {
            shots.close(deadline);
        }
        shared.gate.close(deadline);
    }
}

/// A runtime on this thread alone, or on `threads` workers.
pub(crate) fn runtime(threads: usize) -> std::io::Result<tokio::runtime::Runtime> {
    if threads == 1 {
        return tokio::runtime::Builder::new_current_thread().enable_all().build();
    }
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name("tickback-worker")
        .enable_all()
        .build()
}

pub(crate) async fn until(done: impl Fn() -> bool) {
    while !done() {
        sleep(DRAIN_POLL).await;
    }
}

fn open_lines<T: Line>(
    path: Option<&Path>,
    what: &'static str,
    when_full: WhenFull,
    metrics: &Metrics,
) -> Result<Option<Lines<T>>, String> {
    let open = |path: &Path| {
        let lines = Lines::open(path, when_full, metrics.lost(what));
        lines.map_err(|error| format!("cannot open {} for the {}: {error}", path.display(), what.replace('_', " ")))
    };
    path.map(open).transpose()
}
