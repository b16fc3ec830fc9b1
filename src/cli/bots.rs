//! `tickback bots` and `tickback sim`.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Failure, load_config, print, print_json, runtime, secret_env};
use crate::bots::{Destination, Issuer, LinkChange, Report, Script, Sim};
use crate::client::{Trust, reach};
use crate::config::{Secret, Secrets, Settings, read_text, suggest};
use crate::mode::Modes;
use crate::net::WallClock;
use crate::sans_io::LevelCache;

#[derive(clap::Args)]
struct Common {
    /// The bot script
    script: PathBuf,
    /// Send every bot to this room
    #[arg(long)]
    room: Option<String>,
    /// Give every bot this round trip
    #[arg(long, value_name = "MS")]
    rtt_ms: Option<f64>,
    /// Give every bot this jitter
    #[arg(long, value_name = "MS")]
    jitter_ms: Option<f64>,
    /// Give every bot this share of packets lost each way, from 0 to 1
    #[arg(long, value_name = "SHARE")]
    loss: Option<f64>,
    /// The seed of every random choice
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct RealArgs {
    #[command(flatten)]
    common: Common,
    /// The server, as HOST:PORT
    #[arg(long, value_name = "ADDR")]
    server: String,
    #[command(flatten)]
    trust: TrustArgs,
    /// Give each bot a join token signed with the key in this file [default: the first of TICKBACK_TOKEN_KEYS]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// The server that those tokens are for
    #[arg(long, env = "TICKBACK_SERVER_ID", default_value = "tickback", value_name = "ID")]
    server_id: String,
    /// How many threads run the bots
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    threads: u8,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct TrustArgs {
    /// Accept only the certificate with this fingerprint, as the server prints it
    #[arg(long, value_name = "HEX")]
    cert_sha256: Option<String>,
    /// Accept certificates signed by an authority in this PEM file
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Accept any certificate
    #[arg(long)]
    insecure: bool,
}

#[derive(clap::Args)]
pub(super) struct VirtualArgs {
    #[command(flatten)]
    common: Common,
    /// The server's config file [default: the rooms `arena` and `duel`]
    #[arg(long, env = "TICKBACK_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Append every verdict to this file, as JSON lines
    #[arg(long, value_name = "FILE")]
    shot_log: Option<PathBuf>,
    /// Append every match's result to this file, as JSON lines
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Record every match into this directory
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

pub(super) fn run_real(args: &RealArgs, modes: &Modes) -> Result<(), Failure> {
    let (script, trust) = (args.common.script(modes)?, args.trust.trust()?);
    let key = match &args.key_file {
        Some(path) => Some(Secret::key_from_file(path)?),
        None => Secrets::token_keys(&Settings::default(), secret_env)?.into_iter().next(),
    };
    if key.is_none() && script.plan.bot.iter().any(|group| group.team.is_some()) {
        return Err(Failure::Input(
            "the script puts bots on teams, which only a join token can do; give --key-file".into(),
        ));
    }
    let issuer = key.map(|key| Issuer { key, server_id: args.server_id.clone() });
    let report = runtime(args.threads.into())?.block_on(async {
        let (name, server) = (args.server.clone(), reach(&args.server, &trust).await.map_err(Failure::Input)?);
        let destination = Destination {
            name,
            server,
            trust,
            issuer,
            wall: WallClock::Real,
            memory: None,
            levels: LevelCache::default(),
            simulated_server: None,
        };
        Ok::<_, Failure>(destination.run(&script, args.common.seed, progress(&script)).await)
    })?;
    args.common.finish(&report)
}

pub(super) fn run_virtual(args: VirtualArgs, modes: &Modes) -> Result<(), Failure> {
    let (script, config) = (args.common.script(modes)?, load_config(args.config.as_deref(), modes)?);
    let lacks_room = |group| {
        let kind = Some(script.room_of(group).split('/').next()?).filter(|kind| config.kind(kind).is_none())?;
        let hint = suggest(kind, config.kinds.iter().map(|kind| kind.name.as_str()));
        Some(format!("the config has no room {kind:?}, so give --config or --room; {hint}"))
    };
    if let Some(problem) = script.plan.bot.iter().filter(|group| group.expect.is_empty()).find_map(lacks_room) {
        return Err(Failure::Input(problem));
    }
    // A group may expect to be refused.
    let likely_cause = script.plan.bot.iter().find_map(lacks_room);
    let mut sim = Sim::new(config).seed(args.common.seed);
    let server = &mut sim.config.settings.server;
    (server.shot_log, server.results) = (args.shot_log, args.results);
    sim.config.settings.record.dir = args.record;
    let report = sim.run_with_progress(&script, progress(&script));
    match (args.common.finish(&report.map_err(|error| Failure::Input(error.to_string()))?), likely_cause) {
        (Err(Failure::Run(failure)), Some(cause)) => Err(Failure::Run(format!("{failure}. Also, {cause}"))),
        (outcome, _) => outcome,
    }
}

impl Common {
    fn script(&self, modes: &Modes) -> Result<Script, Failure> {
        let link =
            LinkChange { rtt_ms: self.rtt_ms, jitter_ms: self.jitter_ms, loss: self.loss, ..LinkChange::default() };
        link.check().map_err(|error| {
            Failure::Input(format!("--{} {}", error.path.concat().replace('_', "-"), error.problem))
        })?;
        let mut script = Script::load(&self.script, modes)?;
        script.overrule(self.room.as_deref(), link);
        Ok(script)
    }

    fn finish(&self, report: &Report) -> Result<(), Failure> {
        if self.json { print_json(report) } else { print(report) }?;
        match report.failures() {
            [] => Ok(()),
            [only] => Err(Failure::Run(only.clone())),
            [first, rest @ ..] => Err(Failure::Run(format!("{first}; and {} more", rest.len()))),
        }
    }
}

impl TrustArgs {
    fn trust(&self) -> Result<Trust, Failure> {
        let trust = match (&self.cert_sha256, &self.ca) {
            (Some(hex), _) => Trust::fingerprint(hex).map_err(|error| format!("--cert-sha256: {error}")),
            (_, Some(path)) => {
                Trust::authority(read_text(path)?.as_bytes()).map_err(|error| format!("{}: {error}", path.display()))
            }
            _ => Trust::insecure().map_err(|error| error.to_string()),
        };
        trust.map_err(Failure::Input)
    }
}

/// A bar on standard error, if that is a terminal, which is cleared when the closure is dropped.
pub(super) fn progress(script: &Script) -> impl FnMut(Duration) + use<> {
    let total_s = script.plan.duration_s;
    let style = ProgressStyle::with_template("{bar:40} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new((total_s * 10.0) as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    move |time| {
        bar.set_position((time.as_secs_f64() * 10.0) as u64);
        bar.set_message(format!("{:.0} of {total_s} s", time.as_secs_f64().min(total_s)));
    }
}
