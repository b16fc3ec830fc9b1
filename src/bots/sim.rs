//! Runs the real server and a script's bots in one process, over real QUIC on a network in memory.
//!
//! Time is virtual: tokio's clock is paused and jumps to the next timer, so a run takes only as long as its
//! computation. `tickback sim`, games' tests and most of this crate's tests use [`Sim`]. A *script* is the TOML file
//! that tells test bots how to behave.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{Destination, Report, Script, TokenIssuer};
use crate::client::Trust;
use crate::config::{Config, Secret, Secrets};
use crate::net::{MemoryNet, WallClock};
use crate::sans_io::LevelCache;
use crate::server::{Platform, Service};
use crate::time::Tick;

/// The reason that a simulation could not start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SimError(String);

/// A simulation of a server and its bots in one process. The same seed gives the same report.
///
/// A production config is safe to use. The simulation binds no port, calls no webhook and reads no secret, and it
/// writes only the files that are named through these methods.
pub struct Sim {
    pub(crate) config: Config,
    seed: u64,
    /// The tick at which the server's rooms start. Tests set this to make the tick counter wrap.
    pub(crate) first_tick: Tick,
}

impl Sim {
    /// Makes a simulation of a server with this `config`.
    pub fn new(mut config: Config) -> Sim {
        let settings = &mut config.settings;
        settings.server.shot_log = None;
        settings.server.results = None;
        settings.server.state = None;
        settings.webhook.url = None;
        settings.record.dir = None;
        Sim { config, seed: 1, first_tick: Tick(0) }
    }

    /// Sets the seed of every random choice. The default is 1.
    pub fn seed(self, seed: u64) -> Sim {
        Sim { seed, ..self }
    }

    /// Appends the hit registration result of every shot to the file at `path`.
    pub fn shot_log(mut self, path: impl Into<PathBuf>) -> Sim {
        self.config.settings.server.shot_log = Some(path.into());
        self
    }

    /// Appends every match's result to this file.
    pub fn results(mut self, path: impl Into<PathBuf>) -> Sim {
        self.config.settings.server.results = Some(path.into());
        self
    }

    /// Records every match into this directory.
    pub fn record(mut self, directory: impl Into<PathBuf>) -> Sim {
        self.config.settings.record.dir = Some(directory.into());
        self
    }

    /// Plays `script` as fast as the machine can, and returns the bots' report. This starts its own tokio runtime, so
    /// do not call it from inside a runtime.
    pub fn run(self, script: &Script) -> Result<Report, SimError> {
        self.run_with_progress(script, |_| {})
    }

    /// Does the same as `run`, and calls `progress` regularly with the script's time.
    pub(crate) fn run_with_progress(self, script: &Script, progress: impl FnMut(Duration)) -> Result<Report, SimError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        runtime.map_err(|error| SimError(error.to_string()))?.block_on(async {
            let seed = self.seed;
            // Only a token can put a bot on a team.
            let with_tokens = !self.config.settings.tokens.key_files.is_empty()
                || script.plan.bot.iter().any(|group| group.team.is_some());
            let sim_server = self.start(with_tokens).map_err(SimError)?;
            let report = sim_server.destination().run(script, seed, progress).await;
            sim_server.service.drain(Duration::ZERO).await;
            Ok(report)
        })
    }

    /// Starts the server, without any bots. If `with_tokens` is set, the server requires join tokens that are signed
    /// with a fixed key. tokio's clock must be paused.
    pub(crate) fn start(self, with_tokens: bool) -> Result<SimServer, String> {
        // The text is repeated to reach the 32 bytes that a key must have.
        let key = with_tokens
            .then(|| Secret::key(&"sim".repeat(11), "sim"))
            .transpose()
            .map_err(|error| error.to_string())?;
        let net = MemoryNet::default();
        let wall = WallClock::Virtual(Instant::now());
        let platform = Platform {
            socket: net.bind_server(SimServer::ADDRESS),
            wall,
            seed: Some(self.seed),
            first_tick: self.first_tick,
        };
        let service = Service::start(
            self.config,
            &Secrets { token_keys: Vec::from_iter(key.clone()), ..Secrets::default() },
            platform,
        )?;
        let trust = Trust::fingerprint(&service.shared.identity.fingerprint()).map_err(|error| error.to_string())?;
        Ok(SimServer { service, net, trust, key })
    }
}

/// A server that is running on a network in memory.
pub(crate) struct SimServer {
    pub(crate) service: Service,
    pub(crate) net: MemoryNet,
    /// The trust setting that accepts this server's certificate.
    pub(crate) trust: Trust,
    /// The key that signs join tokens, if the server requires them.
    pub(crate) key: Option<Secret>,
}

impl SimServer {
    /// The server's address on the network in memory.
    pub(crate) const ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7777));

    /// Returns the `Destination` with which bots can play on this server.
    pub(crate) fn destination(&self) -> Destination {
        let shared = &self.service.shared;
        Destination {
            name: SimServer::ADDRESS.to_string(),
            server: SimServer::ADDRESS,
            trust: self.trust.clone(),
            issuer: self
                .key
                .clone()
                .map(|key| TokenIssuer { key, server_id: shared.config.settings.server.id().into() }),
            wall: shared.wall,
            memory: Some(self.net.clone()),
            levels: LevelCache::default(),
            simulated_server: Some(Arc::clone(shared)),
        }
    }
}
