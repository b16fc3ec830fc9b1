//! `tickback serve`.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::{Failure, env, load_config, print, runtime, signals};
use crate::config::{DEFAULT_ADMIN, Settings};
use crate::mode::Modes;
use crate::server::agones::Agones;
use crate::server::{Server, StartError};

/// Flags beat environment variables, which beat the file.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The config file [default: one room of each built-in mode]
    #[arg(long, env = "TICKBACK_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// The UDP address for players [default: [::]:7777]
    #[arg(long, env = "TICKBACK_LISTEN", value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The HTTP address for health, metrics and moderation [default: 127.0.0.1:7780]
    #[arg(long, env = "TICKBACK_ADMIN", value_name = "ADDR")]
    admin: Option<SocketAddr>,
    /// Append every verdict to this file, as JSON lines
    #[arg(long, env = "TICKBACK_SHOT_LOG", value_name = "FILE")]
    shot_log: Option<PathBuf>,
    /// Append every match's result to this file, as JSON lines
    #[arg(long, env = "TICKBACK_RESULTS", value_name = "FILE")]
    results: Option<PathBuf>,
    /// Record every match into this directory
    #[arg(long, env = "TICKBACK_RECORD", value_name = "DIR")]
    record: Option<PathBuf>,
    /// The name that join tokens must give as their `aud` [default: tickback]
    #[arg(long, env = "TICKBACK_SERVER_ID", value_name = "ID")]
    server_id: Option<String>,
    /// How many threads run rooms and connections [default: 1]
    #[arg(long, env = "TICKBACK_THREADS", value_name = "N")]
    threads: Option<usize>,
    /// How long matches may go on after SIGTERM [default: 3]
    #[arg(long, env = "TICKBACK_DRAIN_S", value_name = "SECONDS")]
    drain_s: Option<f64>,
}

impl Args {
    fn overrule(self, settings: &mut Settings) -> Result<(), Failure> {
        let server = &mut settings.server;
        server.listen = self.listen.unwrap_or(server.listen);
        server.admin = self.admin.or(server.admin).or(Some(DEFAULT_ADMIN));
        server.shot_log = self.shot_log.or(server.shot_log.take());
        server.results = self.results.or(server.results.take());
        server.id = self.server_id.unwrap_or(std::mem::take(&mut server.id));
        server.threads = self.threads.unwrap_or(server.threads);
        server.drain_s = self.drain_s.unwrap_or(server.drain_s);
        settings.record.dir = self.record.or(settings.record.dir.take());
        settings.check().map_err(|error| Failure::Input(format!("a flag or variable is out of range: {error}")))
    }
}

pub(super) fn run(args: Args, modes: &Modes) -> Result<(), Failure> {
    let mut config = load_config(args.config.as_deref(), modes)?;
    args.overrule(&mut config.settings)?;
    config.environment = env;
    let (agones_port, stop) = (agones_port()?, signals::first_signal()?);
    let grace = Duration::from_secs_f64(config.settings.server.drain_s);
    let mut server = Server::start(config)?;
    announce(&server)?;
    let agones = agones_port.map(|port| Agones::start(Arc::clone(&server.shared), port.get())).transpose()?;
    runtime(1)?.block_on(async {
        match &agones {
            Some(agones) => tokio::select! {
                _ = stop => {}
                () = agones.overdue() => tracing::warn!("Agones sent no SIGTERM in time, so the server stops itself"),
            },
            None => _ = stop.await,
        }
    });
    tracing::info!(grace_s = grace.as_secs_f64(), "draining; signal again to exit at once");
    server.drain(grace);
    server.wait();
    agones.into_iter().for_each(Agones::finish);
    tracing::info!("stopped");
    Ok(())
}

/// Agones sets this in every game server's container, and nothing else does.
fn agones_port() -> Result<Option<NonZeroU16>, Failure> {
    let wrong = |port: &str| Failure::Input(format!("AGONES_SDK_HTTP_PORT is {port:?}, and must be from 1 to 65535"));
    env("AGONES_SDK_HTTP_PORT").map(|port| port.trim().parse().map_err(|_| wrong(&port))).transpose()
}

fn announce(server: &Server) -> Result<(), Failure> {
    let (listen, admin) = (server.address(), server.admin_address().unwrap_or(DEFAULT_ADMIN));
    let rooms = Vec::from_iter(server.shared.config.kinds.iter().map(|kind| kind.name.as_str()));
    tracing::info!(%listen, %admin, rooms = rooms.join(","), "serving");
    print(format!("listen {listen}\nadmin {admin}\ncert-sha256 {}\n", server.fingerprint()))
}

impl From<StartError> for Failure {
    fn from(error: StartError) -> Failure {
        match error {
            StartError::Listen(..) => Failure::Run(format!("{error}; choose another with --listen")),
            StartError::Admin(..) => Failure::Run(format!("{error}; choose another with --admin")),
            StartError::Config(problem) => Failure::Input(problem),
            StartError::System(error) => error.into(),
        }
    }
}
