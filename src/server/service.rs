//! Assembles a running server from its config, and shuts the server down gracefully, which is called draining.
//!
//! The public `Server` runs a [`Service`] on a real socket. Simulations and tests run the same service on an in-memory
//! socket, in virtual time.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::connection_counts::ConnectionCounts;
use super::entropy::Entropy;
use super::gate::Gate;
use super::lobby::Lobby;
use super::metrics::Metrics;
use super::pacer::DownloadPacer;
use super::room::Phases;
use super::state::State;
use super::token_bucket::TokenBucket;
use super::{GOODBYE_PATIENCE, Shared, accept, until};
use crate::config::{Config, Secrets};
use crate::mode::GroundTruths;
use crate::net::quic::{Endpoint, ServerSocket, Timer};
use crate::net::{BrowserCertificates, Identity, WallClock};
use crate::output::{JsonLine, JsonLinesWriter, Results, Webhook, WhenFull};
use crate::protocol::CloseCode;
use crate::recording::{Archive, Limits};
use crate::time::Tick;

/// How long a shutdown waits for the disk to take the last writes.
const FILE_FLUSH_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a shutdown waits for the last connections to finish closing.
const ENDPOINT_CLOSE_TIMEOUT: Duration = Duration::from_millis(200);

/// The socket, clock and randomness that a server runs on, which are either real or simulated.
pub(crate) struct Platform {
    pub(crate) socket: Arc<dyn ServerSocket>,
    pub(crate) wall: WallClock,
    /// If set, the seed that makes every random choice the same in each run.
    pub(crate) seed: Option<u64>,
    /// The tick at which every room starts.
    pub(crate) first_tick: Tick,
}

impl Platform {
    /// Returns a platform with the system's clock and randomness.
    pub(crate) fn real(socket: Arc<dyn ServerSocket>) -> Platform {
        Platform { socket, wall: WallClock::Real, seed: None, first_tick: Tick(0) }
    }
}

/// A running server: the accept loop, and the task that it spawns for each connection and room. All of those tasks run
/// on the runtime that started the service.
pub(crate) struct Service {
    /// The state that all of the server's tasks share.
    pub(crate) shared: Arc<Shared>,
    endpoint: Endpoint,
    /// The task that reads the socket and wakes the rooms.
    transport_task: JoinHandle<()>,
}

impl Service {
    /// Opens the certificate and the output files, and starts to accept clients. An error names what could not be
    /// opened, and why.
    pub(crate) fn start(config: Config, secrets: &Secrets, platform: Platform) -> Result<Service, String> {
        let settings = &config.settings;
        let metrics = Metrics::new();
        let now = Instant::now();
        // A seeded simulation needs handshakes that are always the same size.
        let identity = if platform.seed.is_some() { Identity::of_fixed_size() } else { Identity::new(&settings.tls) }?;
        let browsers_have_own_certificate = settings.web.is_enabled() && !settings.web.use_tls_cert;
        let browser_certificates = browsers_have_own_certificate
            .then(|| BrowserCertificates::new(settings.web.renew_s, platform.wall))
            .transpose()?;
        // A real server drops output that the disk cannot take in time, and a simulation waits for the disk.
        let when_full = if platform.wall.is_virtual() { WhenFull::Wait } else { WhenFull::Drop };
        let shots = open_lines(settings.server.shot_log.as_deref(), "shot_log", when_full, &metrics)?;
        let file = open_lines(settings.server.results.as_deref(), "results", when_full, &metrics)?;
        let archive = settings.record.dir.as_deref().map(|dir| {
            let limits = Limits { max_bytes: settings.record.max_mb * 1_000_000, evict: settings.record.evict };
            let archive = Archive::open(dir, limits, when_full, metrics.recordings.clone());
            archive.map_err(|error| format!("cannot record into {}: {error}", dir.display()))
        });
        let archive = archive.transpose()?;
        let (state_path, state, spool) = match State::open(&config, secrets, &metrics)? {
            Some(State { path, file, ledger, spool }) => (Some(path), Some((file, ledger)), spool),
            None => (None, None, None),
        };
        // Compressing a large level takes seconds, so it is done before there is a tick to hold up.
        for blueprint in config.kinds.iter().flat_map(|kind| kind.blueprints()) {
            if let Some(level) = &blueprint.level {
                level.packed();
            }
        }
        let server_config = accept::server_config(settings, &identity, browser_certificates.as_ref())?;
        let is_timer_precise = settings.server.precise_timer && !platform.wall.is_virtual();
        let webhook = settings.webhook.url.clone().zip(secrets.webhook.as_ref()).map(|(url, secret)| {
            Webhook::start(url, secret, settings.webhook.clone(), spool, metrics.lost_writes("webhook"))
                .map_err(|error| error.to_string())
        });
        let shared = Arc::new(Shared {
            gate: Gate::new(secrets.token_keys.clone(), settings.server.id().into(), state),
            results: Results::new(file, webhook.transpose()?),
            lobby: Lobby::default(),
            connection_counts: ConnectionCounts::default(),
            truths: platform.wall.is_virtual().then(GroundTruths::default),
            wall: platform.wall,
            started: now,
            phases: Phases::default(),
            first_tick: platform.first_tick,
            entropy: Entropy::new(platform.seed),
            pacer: DownloadPacer::new(settings.limits.download_mb_per_s * 1e6, now),
            scrapes: AtomicU64::new(0),
            settled: OnceLock::new(),
            drain: watch::Sender::new(None),
            is_stop_announced: AtomicBool::new(false),
            state_path,
            // One log line a second, in bursts of up to 20.
            complaints: Mutex::new(TokenBucket::new(1.0, 20.0, now)),
            // One warning in five seconds.
            stall_warnings: Mutex::new(TokenBucket::new(0.2, 1.0, now)),
            config,
            identity,
            browser_certificates,
            metrics,
            shots,
            archive,
        });
        let make_timer = if is_timer_precise { Timer::precise } else { Timer::portable };
        let (endpoint, transport_task) = Endpoint::start(platform.socket, server_config, platform.seed, make_timer)
            .map_err(|error| format!("cannot start the network's thread: {error}"))?;
        tokio::spawn(accept::run(Arc::clone(&shared), endpoint.clone()));
        Ok(Service { shared, endpoint, transport_task })
    }

    /// Returns the UDP address that the server listens on.
    pub(crate) fn address(&self) -> std::io::Result<SocketAddr> {
        self.endpoint.local_addr()
    }

    /// Shuts the server down. The function refuses new joins, gives matches up to `grace` to end, closes every client's
    /// connection, and flushes the files and the webhook.
    pub(crate) async fn drain(self, grace: Duration) {
        let shared = &self.shared;
        shared.begin_drain(grace);
        let _ = timeout(grace + GOODBYE_PATIENCE, until(|| shared.lobby.rooms().is_empty())).await;
        let _ = timeout(GOODBYE_PATIENCE, until(|| shared.connection_counts.connections() == 0)).await;
        self.endpoint.close(CloseCode::SHUTDOWN, "the server is shutting down");
        let _ = timeout(ENDPOINT_CLOSE_TIMEOUT, self.transport_task).await;
        until(|| !shared.results.is_awaiting()).await;
        // These calls block on their writer threads, which is harmless because no room is left.
        let deadline = std::time::Instant::now() + FILE_FLUSH_TIMEOUT;
        shared.results.close(deadline);
        if let Some(shots) = &shared.shots {
            shots.close(deadline);
        }
        shared.gate.close(deadline);
    }
}

/// Builds a tokio runtime with `threads` workers. If `threads` is 1, the runtime runs on the calling thread alone.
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

/// Opens a file of JSON lines at `path`, if there is a path. `output` names the file in the metrics and in an error.
/// `when_full` says whether a line waits or is dropped when the writer's queue is full.
fn open_lines<T: JsonLine>(
    path: Option<&Path>,
    output: &'static str,
    when_full: WhenFull,
    metrics: &Metrics,
) -> Result<Option<JsonLinesWriter<T>>, String> {
    let open = |path: &Path| {
        let lines = JsonLinesWriter::open(path, when_full, metrics.lost_writes(output));
        lines.map_err(|error| format!("cannot open {} for the {}: {error}", path.display(), output.replace('_', " ")))
    };
    path.map(open).transpose()
}
