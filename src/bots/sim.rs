//! The real server and real bots over real QUIC, in memory and in virtual time.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{Destination, Issuer, Report, Script};
use crate::client::Trust;
use crate::config::{Config, Secret, Secrets};
use crate::net::{MemoryNet, WallClock};
use crate::sans_io::LevelCache;
use crate::server::{Platform, Service};
use crate::time::Tick;

/// A simulation that could not start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SimError(String);

/// A server and its bots in one process. The same seed gives the same report.
///
/// It is safe to give it a production config: it binds no port, calls no webhook, reads no secret, and writes only the
/// files that are named here.
pub struct Sim {
    pub(crate) config: Config,
    seed: u64,
    pub(crate) first_tick: Tick,
}

impl Sim {
    /// A simulation of a server with this config.
    pub fn new(mut config: Config) -> Sim {
        let settings = &mut config.settings;
        (settings.server.shot_log, settings.server.results, settings.webhook.url) = (None, None, None);
        (settings.record.dir, settings.server.state) = (None, None);
        Sim { config, seed: 1, first_tick: Tick(0) }
    }

    /// The seed of every random choice. The default is 1.
    pub fn seed(self, seed: u64) -> Sim {
        Sim { seed, ..self }
    }

    /// Appends every verdict to this file.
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

    /// Plays `script` as fast as the machine can. It runs a runtime of its own, so call it from outside any.
    pub fn run(self, script: &Script) -> Result<Report, SimError> {
        self.run_with_progress(script, |_| {})
    }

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

    /// Starts the server. tokio's clock must be paused.
    pub(crate) fn start(self, with_tokens: bool) -> Result<SimServer, String> {
        let key = with_tokens
            .then(|| Secret::key(&"sim".repeat(11), "sim"))
            .transpose()
            .map_err(|error| error.to_string())?;
        let (net, wall) = (MemoryNet::default(), WallClock::Virtual(Instant::now()));
        let platform =
            Platform { socket: net.bind(SimServer::ADDRESS), wall, seed: Some(self.seed), first_tick: self.first_tick };
        let service = Service::start(
            self.config,
            &Secrets { token_keys: Vec::from_iter(key.clone()), ..Secrets::default() },
            platform,
        )?;
        let trust = Trust::fingerprint(&service.shared.identity.fingerprint()).map_err(|error| error.to_string())?;
        Ok(SimServer { service, net, trust, key })
    }
}

/// A running server on a network in memory.
pub(crate) struct SimServer {
    pub(crate) service: Service,
    pub(crate) net: MemoryNet,
    pub(crate) trust: Trust,
    pub(crate) key: Option<Secret>,
}

impl SimServer {
    pub(crate) const ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7777));

    pub(crate) fn destination(&self) -> Destination {
        let shared = &self.service.shared;
        Destination {
            name: SimServer::ADDRESS.to_string(),
            server: SimServer::ADDRESS,
            trust: self.trust.clone(),
            issuer: self.key.clone().map(|key| Issuer { key, server_id: shared.config.settings.server.id().into() }),
            wall: shared.wall,
            memory: Some(self.net.clone()),
            levels: LevelCache::default(),
            simulated_server: Some(Arc::clone(shared)),
        }
    }
}
