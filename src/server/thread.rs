//! Runs a server on a thread of its own, behind the [`Server`] handle.
//!
//! `tickback serve` starts its server this way, and so does a game that hosts a match in its own process. The owner
//! needs no async runtime. A *drain* is a graceful shutdown, and a *room* is one running game. The *admin port* serves
//! HTTP for operators, such as the metrics.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Weak, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::oneshot;

use super::admin::Admin;
use super::{Platform, Service, Shared, runtime, until};
use crate::client::{Join, Trust, TrustError};
use crate::config::{Config, Secrets};
use crate::net::quic::SocketAdapter;
use crate::net::{self, Identity, ImpairedSocket, SharedImpairment};
use crate::output::{MAX_HOST_RESULTS, MatchResult};

const CERTIFICATE_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How long a stopping server waits for its runtime's worker threads.
const WORKER_SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);
/// How long [`Server::end_matches`] waits. This is longer than a result can wait for its recording.
const RESULTS_TIMEOUT: Duration = Duration::from_secs(6);
/// The longest grace period of a drain: a year, so that no deadline overflows.
const MAX_GRACE: Duration = Duration::from_secs(365 * 86_400);

/// The reason why a server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The UDP port for players could not be opened.
    #[error("cannot listen on UDP {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The admin port could not be opened.
    #[error("cannot listen on TCP {0}: {1}")]
    Admin(SocketAddr, io::Error),
    /// A secret, a certificate or a file that the config names cannot be used.
    #[error("{0}")]
    Config(String),
    /// The system refused a thread, or some other resource.
    #[error(transparent)]
    System(#[from] io::Error),
}

/// A running server. Dropping the server ends its matches at once, and waits until its clients have been told and its
/// files have been written.
#[doc(alias("listen server", "embedded server"))]
pub struct Server {
    pub(crate) shared: Arc<Shared>,
    address: SocketAddr,
    admin_address: Option<SocketAddr>,
    /// The sender that tells the thread to drain, with the grace period. It is `None` once a drain has begun.
    drain: Option<oneshot::Sender<Duration>>,
    thread: Option<JoinHandle<()>>,
}

/// The report that the server's thread sends once clients can join.
struct Started {
    shared: Arc<Shared>,
    address: SocketAddr,
    admin_address: Option<SocketAddr>,
}

impl Server {
    /// Starts a server on a thread of its own, and returns once clients can join.
    ///
    /// The server listens at the config's `server.listen`, where port 0 picks a free port. It opens the admin port only
    /// if the config names `server.admin`, and reads secrets only from the files that the config names.
    pub fn start(config: Config) -> Result<Server, StartError> {
        Server::start_behind(config, None)
    }

    /// Starts a server as [`start`](Self::start) does. If `links` is given, all traffic passes through that simulated
    /// network, which adds latency and packet loss.
    pub(crate) fn start_behind(config: Config, links: Option<SharedImpairment>) -> Result<Server, StartError> {
        let (report_start, started) = mpsc::sync_channel(1);
        let (drain, grace) = oneshot::channel();
        let threads = config.settings.server.threads;
        let run = move || {
            let serve = async {
                let (service, admin, started) = start_service(config, links)?;
                let _ = report_start.send(Ok(started));
                let shared = Arc::clone(&service.shared);
                service.drain(grace.await.unwrap_or_default()).await;
                // The admin port stays open until the final metrics have been scraped, or a wait has run out.
                until(|| admin.is_none() || shared.has_been_scraped()).await;
                drop(admin);
                Ok(())
            };
            let run_on = |runtime: Runtime| {
                let outcome = runtime.block_on(serve);
                // A worker that is stuck inside a game mode would never be joined, so the wait has a limit.
                runtime.shutdown_timeout(WORKER_SHUTDOWN_TIMEOUT);
                outcome
            };
            if let Err(error) = runtime(threads).map_err(StartError::from).and_then(run_on) {
                let _ = report_start.send(Err(error));
            }
        };
        let thread = std::thread::Builder::new().name("tickback-server".into()).spawn(run)?;
        let Started { shared, address, admin_address } = started.recv().map_err(io::Error::other)??;
        Ok(Server { shared, address, admin_address, drain: Some(drain), thread: Some(thread) })
    }

    /// Returns the UDP address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns the admin port's address, if the server has an admin port.
    pub fn admin_address(&self) -> Option<SocketAddr> {
        self.admin_address
    }

    /// Returns the SHA-256 of the server's certificate, in hex. Give it to other players, for [`Trust::fingerprint`].
    pub fn fingerprint(&self) -> String {
        self.shared.identity.fingerprint()
    }

    /// Returns the hashes that a browser needs as its `certificateHashes`: those of the current certificate and of the
    /// next. The hashes stay good for at least the config's `web.renew_s` from now. The list is empty unless browsers
    /// have a certificate of their own.
    pub fn web_fingerprints(&self) -> Vec<String> {
        self.shared.web_fingerprints()
    }

    /// Returns the settings with which a client on this machine can join `room`: the server's local address, and trust
    /// in its certificate. The call does not connect, and does not check that the room exists.
    pub fn join(&self, room: impl Into<String>) -> Result<Join, TrustError> {
        let ip = match self.address.ip() {
            IpAddr::V4(ip) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
            // A socket on `[::]` accepts IPv4 too, and not every machine has IPv6's loopback.
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            ip => ip,
        };
        Ok(Join::new(
            SocketAddr::new(ip, self.address.port()).to_string(),
            Trust::fingerprint(&self.fingerprint())?,
            room,
        ))
    }

    /// Takes the oldest match result that has not been taken, without blocking. Returns `None` if no result is waiting.
    /// If more than 256 results wait, the oldest are dropped, and the next call logs and counts them.
    pub fn next_result(&self) -> Option<MatchResult> {
        let (result, dropped) = self.shared.results.take_for_host();
        if dropped > 0 {
            self.shared.metrics.lost_writes("host").inc_by(dropped);
            tracing::error!(
                dropped,
                "only the last {MAX_HOST_RESULTS} results are kept for next_result, so older ones are lost"
            );
        }
        result
    }

    /// Begins a graceful shutdown, and returns at once. Nobody new can join, and running matches have `grace` to end. A
    /// later call can only shorten the grace period.
    pub fn drain(&mut self, grace: Duration) {
        let grace = grace.min(MAX_GRACE);
        self.shared.begin_drain(grace);
        if let Some(drain) = self.drain.take() {
            let _ = drain.send(grace);
        }
    }

    /// Ends every match at once, and returns as soon as [`next_result`](Self::next_result) has their results. The call
    /// takes a tick or two, or up to 6 s if a disk hangs. The server then goes on to stop, as after a
    /// [`drain`](Self::drain).
    pub fn end_matches(&mut self) {
        self.drain(Duration::ZERO);
        self.shared.end_matches(RESULTS_TIMEOUT);
    }

    /// Returns whether the server has finished draining. Its ports are then free, and every result has been published.
    pub fn has_stopped(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Blocks until the server has stopped. If no drain has begun, the call first ends every match at once.
    ///
    /// # Panics
    ///
    /// Panics if the server's own thread panicked. A panic in a game mode only closes that mode's room.
    pub fn wait(&mut self) {
        if self.drain.is_some() {
            self.drain(Duration::ZERO);
        }
        if let Some(Err(panic)) = self.thread.take().map(JoinHandle::join)
            && !std::thread::panicking()
        {
            std::panic::resume_unwind(panic);
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.drain(Duration::ZERO);
        self.wait();
    }
}

/// Loads the secrets, opens the ports, starts the service and logs the config's warnings. Returns the service, which
/// accepts connections and runs the rooms, the admin port's server if there is one, and the report for the `Server`.
/// `links` is an optional simulated network. Call this function inside the server's runtime.
fn start_service(
    config: Config,
    links: Option<SharedImpairment>,
) -> Result<(Service, Option<Admin>, Started), StartError> {
    let secrets = Secrets::load(&config.settings, config.environment);
    let secrets = secrets.map_err(|error| StartError::Config(error.to_string()))?;
    config
        .settings
        .refuse_keys_ignored_at_start(&config.given)
        .map_err(|error| StartError::Config(error.to_string()))?;
    let (listen, admin) = (config.settings.server.listen, config.settings.server.admin);
    let socket = match links {
        None => net::bind_server(listen),
        Some(links) => net::bind(listen).map(|socket| {
            let impaired = ImpairedSocket::with_shared_link(socket, links, RandomState::new().hash_one(0));
            Arc::new(SocketAdapter::new(impaired)) as _
        }),
    };
    let socket = socket.map_err(|error| StartError::Listen(listen, error))?;
    let listener =
        admin.map(|admin| Admin::bind(admin).map_err(|error| StartError::Admin(admin, error))).transpose()?;
    let admin_address = listener.as_ref().map(std::net::TcpListener::local_addr).transpose()?;
    // A large level takes seconds to survey and to compress, and a liveness probe must not end the process meanwhile.
    let starting_admin =
        listener.as_ref().map(|listener| Admin::serve_while_starting(listener.try_clone()?)).transpose()?;
    config.kinds.iter().for_each(|kind| kind.prepare_bots());
    let service = Service::start(config, &secrets, Platform::real(socket)).map_err(StartError::Config)?;
    drop(starting_admin);
    let shared = Arc::clone(&service.shared);
    let address = service.address()?;
    let admin =
        listener.map(|listener| Admin::serve(listener, Arc::clone(&shared), secrets.admin_token)).transpose()?;
    shared.results.enable_host_queue();
    if shared.identity.has_files() {
        let identity = Arc::downgrade(&shared.identity);
        std::thread::Builder::new().name("tickback-tls".into()).spawn(move || watch_certificate(&identity))?;
    }
    // Each kind of room has checked settings (a blueprint) for each map in its rotation.
    for kind in &shared.config.kinds {
        for blueprint in kind.blueprints() {
            let map = blueprint.map_name.as_deref().filter(|_| !kind.rotation.is_empty());
            blueprint.warnings.iter().for_each(|warning| tracing::warn!(room = kind.name, map, "{warning}"));
        }
    }
    if secrets.token_keys.is_empty() {
        tracing::warn!("no token key is configured, so this server is open to all");
    }
    Ok((service, admin, Started { shared, address, admin_address }))
}

/// Reloads the TLS certificate's files each second, until the server is dropped, so that a renewal needs no restart.
/// Polling works on every system and volume, including the symbolic links that Kubernetes swaps.
fn watch_certificate(identity: &Weak<Identity>) {
    let mut last_problem = None;
    while let Some(identity) = identity.upgrade() {
        let reloaded = identity.reload();
        match &reloaded {
            Ok(true) => tracing::info!(cert_sha256 = identity.fingerprint(), "reloaded the certificate"),
            Err(problem) if last_problem.as_ref() != Some(problem) => {
                tracing::warn!(problem, "keeping the old certificate")
            }
            _ => {}
        }
        last_problem = reloaded.err();
        drop(identity);
        std::thread::sleep(CERTIFICATE_POLL_INTERVAL);
    }
}
