//! Implements `tickback bots` and `tickback sim`, which both play a bot script and print its report.
//!
//! `bots` plays against a running server in real time. `sim` starts a server in this process and plays in virtual time.
//! Both fail if an expectation of the script fails. A bot script is a TOML file that tells test bots how to behave, and
//! its expectations are bounds on the figures of their report.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Failure, load_config, print, print_json, runtime, secret_env};
use crate::bots::{Destination, LinkChange, Report, Script, Sim, TokenIssuer};
use crate::client::{Trust, find_reachable_address};
use crate::config::{Secret, Secrets, Settings, read_text, suggest};
use crate::mode::Modes;
use crate::net::WallClock;
use crate::sans_io::LevelCache;

// The arguments that both commands take. clap would show a doc comment on a flattened struct as help text.
#[derive(clap::Args)]
struct CommonArgs {
    /// The bot script's TOML file
    script: PathBuf,
    /// Send every bot to this room
    #[arg(long)]
    room: Option<String>,
    /// Give every bot this round-trip time
    #[arg(long, value_name = "MS")]
    rtt_ms: Option<f64>,
    /// Give every bot this jitter
    #[arg(long, value_name = "MS")]
    jitter_ms: Option<f64>,
    /// Make every bot lose this share of its packets in each direction, from 0 to 1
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
pub(super) struct BotsArgs {
    #[command(flatten)]
    common: CommonArgs,
    /// The server, as HOST:PORT
    #[arg(long, value_name = "ADDR")]
    server: String,
    #[command(flatten)]
    trust: TrustArgs,
    /// Give each bot a join token signed with the key in this file [default: the first of TICKBACK_TOKEN_KEYS]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// The server id to put in the bots' join tokens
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
pub(super) struct SimArgs {
    #[command(flatten)]
    common: CommonArgs,
    /// The server's config file [default: the rooms `arena` and `duel`]
    #[arg(long, env = "TICKBACK_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// Append the verdict on every shot to this file, as JSON lines
    #[arg(long, value_name = "FILE")]
    shot_log: Option<PathBuf>,
    /// Append every match's result to this file, as JSON lines
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Record every match into this directory
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
}

/// Runs `tickback bots`, which plays the script against the server at `--server` in real time.
pub(super) fn run_bots(args: &BotsArgs, modes: &Modes) -> Result<(), Failure> {
    let script = args.common.load_script(modes)?;
    let trust = args.trust.trust()?;
    let key = match &args.key_file {
        Some(path) => Some(Secret::key_from_file(path)?),
        None => Secrets::token_keys(&Settings::default(), secret_env)?.into_iter().next(),
    };
    if key.is_none() && script.plan.bot.iter().any(|group| group.team.is_some()) {
        return Err(Failure::Input(
            "the script puts bots on teams, which only a join token can do; give --key-file".into(),
        ));
    }
    let issuer = key.map(|key| TokenIssuer { key, server_id: args.server_id.clone() });
    let report = runtime(args.threads.into())?.block_on(async {
        let server = find_reachable_address(&args.server, &trust).await.map_err(Failure::Input)?;
        let destination = Destination {
            name: args.server.clone(),
            server,
            trust,
            issuer,
            wall: WallClock::Real,
            memory: None,
            levels: LevelCache::default(),
            simulated_server: None,
        };
        Ok::<_, Failure>(destination.run(&script, args.common.seed, progress_bar(&script)).await)
    })?;
    args.common.print_report(&report)
}

/// Runs `tickback sim`, which plays the script against a simulated server in virtual time.
pub(super) fn run_sim(args: SimArgs, modes: &Modes) -> Result<(), Failure> {
    let script = args.common.load_script(modes)?;
    let config = load_config(args.config.as_deref(), modes)?;
    let missing_room_problem = |group| {
        // A room's name is `KIND` or `KIND/NAME`, and the config has a table for each kind.
        let kind = Some(script.room_of(group).split('/').next()?).filter(|kind| config.kind(kind).is_none())?;
        let hint = suggest(kind, config.kinds.iter().map(|kind| kind.name.as_str()));
        Some(format!("the config has no room {kind:?}, so give --config or --room; {hint}"))
    };
    if let Some(problem) = script.plan.bot.iter().filter(|group| group.expect.is_empty()).find_map(missing_room_problem)
    {
        return Err(Failure::Input(problem));
    }
    // A group with expectations may expect to be refused, so its missing room is mentioned only if the run fails.
    let likely_cause = script.plan.bot.iter().find_map(missing_room_problem);
    let mut sim = Sim::new(config).seed(args.common.seed);
    let server = &mut sim.config.settings.server;
    server.shot_log = args.shot_log;
    server.results = args.results;
    sim.config.settings.record.dir = args.record;
    let report = sim.run_with_progress(&script, progress_bar(&script));
    match (args.common.print_report(&report.map_err(|error| Failure::Input(error.to_string()))?), likely_cause) {
        (Err(Failure::Run(failure)), Some(cause)) => Err(Failure::Run(format!("{failure}. Also, {cause}"))),
        (outcome, _) => outcome,
    }
}

impl CommonArgs {
    /// Loads the script, and applies the flags that override its rooms and network conditions.
    fn load_script(&self, modes: &Modes) -> Result<Script, Failure> {
        let link =
            LinkChange { rtt_ms: self.rtt_ms, jitter_ms: self.jitter_ms, loss: self.loss, ..LinkChange::default() };
        link.check().map_err(|error| {
            Failure::Input(format!("--{} {}", error.path.concat().replace('_', "-"), error.problem))
        })?;
        let mut script = Script::load(&self.script, modes)?;
        script.apply_overrides(self.room.as_deref(), link);
        Ok(script)
    }

    /// Prints `report`. Returns an error that quotes the report's first failure, if it has any.
    fn print_report(&self, report: &Report) -> Result<(), Failure> {
        if self.json { print_json(report) } else { print(report) }?;
        match report.failures() {
            [] => Ok(()),
            [only] => Err(Failure::Run(only.clone())),
            [first, rest @ ..] => Err(Failure::Run(format!("{first}; and {} more", rest.len()))),
        }
    }
}

impl TrustArgs {
    /// Returns the rule by which the bots accept the server's certificate. clap ensures that exactly one of the flags
    /// is set.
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

/// Returns a function that shows the time played of `script` in a progress bar. The bar is on standard error, if that
/// is a terminal, and is cleared when the function is dropped.
pub(super) fn progress_bar(script: &Script) -> impl FnMut(Duration) + use<> {
    let total_s = script.plan.duration_s;
    let style = ProgressStyle::with_template("{bar:40} {msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
    // The bar counts tenths of a second.
    let bar = ProgressBar::new((total_s * 10.0) as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    move |time| {
        bar.set_position((time.as_secs_f64() * 10.0) as u64);
        bar.set_message(format!("{:.0} of {total_s} s", time.as_secs_f64().min(total_s)));
    }
}
