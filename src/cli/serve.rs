//! Implements `tickback serve`, which runs the server until it is asked to stop.
//!
//! The command loads the config, applies flags and environment variables, starts the server and prints its addresses.
//! SIGHUP makes the server reopen its files. SIGTERM or SIGINT starts a drain, in which running matches get a short
//! time to finish. Under Agones, the Kubernetes game server host, the command also reports to the sidecar.

use std::net::SocketAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::time::timeout;

use super::signals::Urgency;
use super::{Failure, load_config, logging, non_empty_env, print, runtime, secret_env, signals};
use crate::config::{Config, DEFAULT_ADMIN, MAX_WEBHOOK_DRAIN_S, StateLocation};
use crate::json::given_value;
use crate::mode::Modes;
use crate::protocol::text;
use crate::server::agones::Agones;
use crate::server::{Server, StartError, until};

/// The longest time that a drain may spend on closing connections and finishing recordings and files.
const DRAIN_OVERHEAD: Duration = Duration::from_secs(15);
/// How long the process waits after a second signal for the results of the matches that the signal ends.
const LAST_RESULTS_TIMEOUT: Duration = Duration::from_secs(1);
/// How long the start waits for the server's addresses to be printed.
const ANNOUNCE_TIMEOUT: Duration = Duration::from_secs(1);
/// Each config key that names a secret's file, with the environment variable that replaces the file.
const SECRET_VARIABLES: [(&str, &str); 3] = [
    ("server.admin_token_file", "TICKBACK_ADMIN_TOKEN"),
    ("tokens.key_files", "TICKBACK_TOKEN_KEYS"),
    ("webhook.secret_file", "TICKBACK_WEBHOOK_SECRET"),
];

/// A flag overrides its environment variable, and both override the config file.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The config file [default: the rooms `arena` and `duel`]
    #[arg(long, env = "TICKBACK_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    // This help is not a doc comment, because rustdoc would take `[::]` for a link.
    #[arg(long, env = "TICKBACK_LISTEN", value_name = "ADDR")]
    #[arg(help = "The UDP address for players [default: [::]:7777]")]
    listen: Option<SocketAddr>,
    /// The HTTP address for health, metrics and moderation [default: 127.0.0.1:7780]
    #[arg(long, env = "TICKBACK_ADMIN", value_name = "ADDR")]
    admin: Option<SocketAddr>,
    /// Append the verdict on every shot to this file, as JSON lines
    #[arg(long, env = "TICKBACK_SHOT_LOG", value_name = "FILE")]
    shot_log: Option<PathBuf>,
    /// Append every match's result to this file, as JSON lines
    #[arg(long, env = "TICKBACK_RESULTS", value_name = "FILE")]
    results: Option<PathBuf>,
    /// The file for bans and spent tokens, with undelivered results beside it. `:memory:` keeps nothing across a
    /// restart [default: in the user's state folder, if there are tokens, an admin token or a webhook]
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
    /// Replaces the settings of `config` with the flags and variables that are set, and fills in the defaults that only
    /// `serve` has. Each replaced key of the file is logged, since an override is easy to miss in a container.
    fn override_config(self, config: &mut Config) -> Result<(), Failure> {
        let mut settings = config.settings.clone();
        let server = &mut settings.server;
        let overrides = Overrides { config };
        overrides.apply("server.listen", "listen", self.listen, &mut server.listen);
        overrides.apply("server.admin", "admin", self.admin, &mut server.admin);
        overrides.apply("server.shot_log", "shot-log", self.shot_log, &mut server.shot_log);
        overrides.apply("server.results", "results", self.results, &mut server.results);
        overrides.apply("server.state", "state", self.state.map(StateLocation::from), &mut server.state);
        overrides.apply("server.id", "server-id", self.server_id, &mut server.id);
        overrides.apply("server.threads", "threads", self.threads, &mut server.threads);
        overrides.apply("server.drain_s", "drain-s", self.drain_s, &mut server.drain_s);
        overrides.apply("record.dir", "record", self.record, &mut settings.record.dir);
        server.admin.get_or_insert(DEFAULT_ADMIN);
        server.state.get_or_insert(StateLocation::UserFolder);
        config.settings = settings;

        // The server reads the secrets' variables itself, as it starts.
        config.environment = secret_env;
        for (key, variable) in SECRET_VARIABLES {
            if secret_env(variable).is_some() {
                config.warn_of_override(key, variable);
            }
        }
        config.settings.check().map_err(|error| Failure::Input(format!("a flag or variable is out of range: {error}")))
    }
}

/// Applies flags to settings, and logs each flag that replaces a key of the config's file.
struct Overrides<'a> {
    config: &'a Config,
}

impl Overrides<'_> {
    /// Stores `value` in `setting`, if there is a value. `key` is the setting's name in the config. `flag` is the
    /// flag's name without its leading dashes, from which the name of its environment variable follows.
    fn apply<T>(&self, key: &str, flag: &str, value: Option<impl Into<T>>, setting: &mut T) {
        let Some(value) = value else { return };
        let variable = format!("TICKBACK_{}", flag.to_uppercase().replace('-', "_"));
        self.config.warn_of_override(key, &format!("--{flag} or {variable}"));
        *setting = value.into();
    }
}

/// Runs the server until a signal or Agones stops it. Fails if the server cannot start, or if the drain does not finish
/// in time.
pub(super) fn run(args: Args, modes: &Modes) -> Result<(), Failure> {
    // Listen for SIGHUP first. A large level takes seconds to load, and an unhandled SIGHUP kills the process.
    let runtime = runtime(1)?;
    let mut hangups = runtime.block_on(async { signals::hangup_signals() })?;
    let mut config = load_config(args.config.as_deref(), modes)?;
    args.override_config(&mut config)?;
    let agones_port = agones_port()?;
    if agones_port.is_some() {
        lift_webhook_retry_limits(&mut config);
    }
    let (stop, exit_hook) = signals::listen(signals::stop_signals)?;
    let heartbeat_interval = Duration::from_secs_f64(config.settings.agones.interval_s);
    let mut server = match agones_port {
        Some(port) => Agones::report_health_during(port.get(), heartbeat_interval, || Server::start(config)),
        None => Server::start(config),
    }?;
    let shared = Arc::clone(&server.shared);
    let exiting = Arc::clone(&shared);
    exit_hook.set(move || exiting.end_matches(LAST_RESULTS_TIMEOUT));
    logging::count_lost_lines(shared.metrics.lost_writes("log"));
    announce(&server)?;
    let agones = agones_port.map(|port| Agones::start(Arc::clone(&shared), port.get())).transpose()?;
    let reopen = async {
        loop {
            signals::wait_for_any(&mut hangups).await;
            shared.reopen_files();
        }
    };
    let serve = async {
        let urgency = match &agones {
            Some(agones) => tokio::select! {
                urgency = stop => urgency.ok(),
                () = agones.sigterm_timed_out() => {
                    tracing::warn!("Agones sent no SIGTERM in time, so the server stops itself");
                    None
                }
            },
            None => stop.await.ok(),
        };
        drain(&mut server, urgency.unwrap_or(Urgency::Drain)).await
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
        // Dropping the server would wait for its stuck thread.
        std::mem::forget(server);
        let room = shared.stuck_room().map(|room| format!(": the room {room} has stopped ticking"));
        return Err(Failure::Run(format!("the drain did not finish in time{}", room.unwrap_or_default())));
    }
    server.wait();
    tracing::info!("stopped");
    Ok(())
}

/// Lifts each limit on the retries of the webhook, which delivers match results, that the config does not set. Under
/// Agones a pod's disk is deleted with the pod, so a result that was saved for the next start would be lost.
fn lift_webhook_retry_limits(config: &mut Config) {
    let webhook = &mut config.settings.webhook;
    if given_value(&config.given, "webhook.attempts").is_none() {
        webhook.attempts = u32::MAX;
    }
    if given_value(&config.given, "webhook.drain_s").is_none() {
        webhook.drain_s = MAX_WEBHOOK_DRAIN_S;
    }
}

/// Drains `server` and waits for it to stop. Returns false if the server takes longer than a drain can take, as when a
/// mode never returns from a tick.
async fn drain(server: &mut Server, urgency: Urgency) -> bool {
    let settings = &server.shared.config.settings;
    let grace_s = if urgency == Urgency::Immediate { 0.0 } else { settings.server.drain_s };
    let waits_s = settings.webhook.drain_s + settings.server.scrape_wait_s;
    tracing::info!(grace_s, "draining; signal again to exit at once");
    server.drain(Duration::from_secs_f64(grace_s));
    timeout(Duration::from_secs_f64(grace_s + waits_s) + DRAIN_OVERHEAD, until(|| server.has_stopped())).await.is_ok()
}

/// Returns the port of the Agones sidecar, or `None` outside Agones. Agones sets this variable in every game server's
/// container, and nothing else sets it.
fn agones_port() -> Result<Option<NonZeroU16>, Failure> {
    let invalid = |port: &str| Failure::Input(format!("AGONES_SDK_HTTP_PORT is {port:?}, and must be from 1 to 65535"));
    non_empty_env("AGONES_SDK_HTTP_PORT").map(|port| port.trim().parse().map_err(|_| invalid(&port))).transpose()
}

/// Prints the server's addresses, its certificates' fingerprints and its state file, one to a line, for scripts to
/// read. Waits at most `ANNOUNCE_TIMEOUT` for standard output, and then carries on.
fn announce(server: &Server) -> Result<(), Failure> {
    let (listen, admin) = (server.address(), server.admin_address().unwrap_or(DEFAULT_ADMIN));
    let rooms = Vec::from_iter(server.shared.config.kinds.iter().map(|kind| kind.name.as_str()));
    tracing::info!(%listen, %admin, rooms = rooms.join(","), "serving");
    let mut text = format!("listen {listen}\nadmin {admin}\ncert-sha256 {}\n", server.fingerprint());
    let web_fingerprints = server.web_fingerprints().join(",");
    if !web_fingerprints.is_empty() {
        text += &format!("web-cert-sha256 {web_fingerprints}\n");
    }
    if let Some(path) = &server.shared.state_path {
        let path = text::clean(&path.display().to_string(), 4096);
        tracing::info!(file = path, "bans, spent tokens and undelivered results are kept on disk");
        text += &format!("state {path}\n");
    }
    let (printed_tx, printed) = mpsc::channel();
    // Print from another thread, since standard output may be a full pipe that would block.
    std::thread::Builder::new().name("tickback-announce".into()).spawn(move || {
        logging::flush(ANNOUNCE_TIMEOUT / 2);
        printed_tx.send(print(text)).is_ok()
    })?;
    printed.recv_timeout(ANNOUNCE_TIMEOUT).unwrap_or(Ok(()))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arena::ArenaClient;
    use crate::client::{Client, Status};

    /// Closing a console on Windows asks for an immediate stop, and the process is killed 5 s later.
    #[test]
    fn an_immediate_stop_does_not_wait_for_the_drains_time() {
        let config = "[server]\nlisten = '127.0.0.1:0'\ndrain_s = 3600";
        let mut server = Server::start(Config::parse(config, &crate::cli::built_in()).unwrap()).unwrap();
        let mut player = Client::connect(server.join("arena/final").unwrap(), ArenaClient::new).unwrap();
        let stopped = async {
            while *player.update() == Status::Connecting {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            timeout(Duration::from_secs(60), drain(&mut server, Urgency::Immediate)).await
        };
        assert_eq!(runtime(1).unwrap().block_on(stopped), Ok(true));
        assert_eq!(server.next_result().unwrap().reason, "shutdown");
    }
}
