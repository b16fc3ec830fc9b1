//! `tickback serve`.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::time::timeout;

use super::{Failure, env, load_config, logging, print, runtime, secret_env, signals};
use crate::config::{DEFAULT_ADMIN, Settings};
use crate::mode::Modes;
use crate::server::agones::Agones;
use crate::server::{Server, StartError, until};

/// The most that a drain spends on goodbyes, recordings and files.
const DRAIN_OVERHEAD: Duration = Duration::from_secs(15);
const ANNOUNCE_PATIENCE: Duration = Duration::from_secs(1);

/// Flags beat environment variables, which beat the file.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The config file [default: the rooms `arena` and `duel`]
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
    /// Keep bans and spent tokens in this file, so that they survive a restart
    #[arg(long, env = "TICKBACK_STATE", value_name = "FILE")]
    state: Option<PathBuf>,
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
        server.state = self.state.or(server.state.take());
        server.id = self.server_id.unwrap_or(std::mem::take(&mut server.id));
        server.threads = self.threads.unwrap_or(server.threads);
        server.drain_s = self.drain_s.unwrap_or(server.drain_s);
        settings.record.dir = self.record.or(settings.record.dir.take());
        settings.check().map_err(|error| Failure::Input(format!("a flag or variable is out of range: {error}")))
    }
}

pub(super) fn run(args: Args, modes: &Modes) -> Result<(), Failure> {
    // First of all, since a large level takes seconds to load and an unheard SIGHUP is fatal.
    let runtime = runtime(1)?;
    let mut hangups = runtime.block_on(async { signals::hangups() })?;
    let mut config = load_config(args.config.as_deref(), modes)?;
    args.overrule(&mut config.settings)?;
    config.environment = secret_env;
    let (agones_port, stop) = (agones_port()?, signals::first_stop()?);
    let mut server = Server::start(config)?;
    let shared = Arc::clone(&server.shared);
    logging::count_lost_lines(shared.metrics.lost("log"));
    announce(&server)?;
    let agones = agones_port.map(|port| Agones::start(Arc::clone(&shared), port.get())).transpose()?;
    let reopen = async {
        loop {
            signals::any(&mut hangups).await;
            shared.reopen_files();
        }
    };
    let serve = async {
        match &agones {
            Some(agones) => tokio::select! {
                _ = stop => {}
                () = agones.overdue() => tracing::warn!("Agones sent no SIGTERM in time, so the server stops itself"),
            },
            None => _ = stop.await,
        }
        drain(&mut server).await
    };
    let has_stopped = runtime.block_on(async {
        tokio::select! {
            has_stopped = serve => has_stopped,
            never = reopen => never,
        }
    });
    if let Some(agones) = agones {
        agones.finish();
    }
    if !has_stopped {
        // To drop it would be to wait for it.
        std::mem::forget(server);
        let room = shared.stuck_room().map(|room| format!(": the room {room} has stopped ticking"));
        return Err(Failure::Run(format!("the drain did not finish in time{}", room.unwrap_or_default())));
    }
    server.wait();
    tracing::info!("stopped");
    Ok(())
}

/// Returns false if it has taken longer than it can, as when a mode never returns from a tick.
async fn drain(server: &mut Server) -> bool {
    let settings = &server.shared.config.settings;
    let (grace_s, waits_s) = (settings.server.drain_s, settings.webhook.drain_s + settings.server.scrape_wait_s);
    tracing::info!(grace_s, "draining; signal again to exit at once");
    server.drain(Duration::from_secs_f64(grace_s));
    timeout(Duration::from_secs_f64(grace_s + waits_s) + DRAIN_OVERHEAD, until(|| server.has_stopped())).await.is_ok()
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
    let (mut text, (tell, printed)) =
        (format!("listen {listen}\nadmin {admin}\ncert-sha256 {}\n", server.fingerprint()), mpsc::channel());
    let for_browsers = server.web_fingerprints().join(",");
    if !for_browsers.is_empty() {
        text += &format!("web-cert-sha256 {for_browsers}\n");
    }
    // On a thread, since standard output too may be a pipe that is already full.
    std::thread::Builder::new().name("tickback-announce".into()).spawn(move || {
        logging::flush(ANNOUNCE_PATIENCE / 2);
        tell.send(print(text)).is_ok()
    })?;
    printed.recv_timeout(ANNOUNCE_PATIENCE).unwrap_or(Ok(()))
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
