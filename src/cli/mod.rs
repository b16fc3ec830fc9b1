//! The `tickback` command line.
//!
//! This file parses the arguments, starts logging, runs one command and turns its outcome into an exit code. Each
//! command has its own submodule. A program with game modes of its own gets every command by calling [`run`].
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     // Add yours: `tickback::cli::built_in().with(MyMode)`.
//!     tickback::cli::run(tickback::cli::built_in())
//! }
//! ```

mod bots;
mod check;
mod demo;
mod hashes;
mod health;
mod inspect;
mod logging;
mod play;
mod replay;
mod serve;
mod signals;
mod synctest;
mod token;

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use serde::Serialize;

use self::logging::LogFormat;
use crate::arena::{Arena, Deathmatch};
use crate::config::{Config, ConfigError};
use crate::ctf::Ctf;
use crate::duel::Duel;
use crate::mode::Modes;
use crate::protocol::text;
use crate::rollback::{Refereed, Relay};
use crate::server::runtime;

/// Returns the game modes that come with tickback. A config with no rooms gets a deathmatch and a duel (a rollback
/// fighting game). Capture the flag and the rollback relay are *unlisted*, so they get a room only if a config asks for
/// one.
pub fn built_in() -> Modes {
    Modes::default()
        .with(Arena::<Deathmatch>::default())
        .with(Refereed::<Duel>::new("duel"))
        .with_unlisted(Arena::<Ctf>::default())
        .with_unlisted(Relay::with_bots::<Duel>())
}

/// Runs the command that the process's arguments give, with `modes` as the available game modes. Returns exit code 0
/// for success, 1 if a run or an expectation failed, and 2 if a flag or a file is wrong.
pub fn run(modes: Modes) -> ExitCode {
    let Cli { command, log_format } = Cli::parse();
    let owns_the_logger = logging::start(
        log_format,
        if matches!(command, Command::Serve(_) | Command::Check(_)) { "info" } else { "warn" },
    );
    if owns_the_logger && matches!(command, Command::Serve(_) | Command::Play(_) | Command::Bots(_) | Command::Demo(_))
    {
        logging::stop_blocking();
    }
    let outcome = match command {
        Command::Play(args) => play::run(&args, &modes),
        Command::Demo(args) => demo::run(&args),
        Command::Serve(args) => serve::run(args, &modes),
        Command::Bots(args) => bots::run_bots(&args, &modes),
        Command::Sim(args) => bots::run_sim(args, &modes),
        Command::Check(args) => check::run(&args, &modes),
        Command::Replay(args) => replay::run(&args, &modes),
        Command::Inspect(args) => inspect::run(&args, &modes),
        Command::Synctest(args) => synctest::run(&args, &modes),
        Command::Hashes => hashes::run(),
        Command::Token(args) => token::run(&args, &modes),
        Command::Health(args) => health::run(&args),
    };
    if let Err(Failure::Run(message) | Failure::Input(message)) = &outcome {
        logging::print_error(&format!("error: {}", text::clean(message, 2048)));
    }
    logging::flush(logging::FLUSH_TIMEOUT);
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Run(_)) => ExitCode::from(1),
        Err(Failure::Input(_)) => ExitCode::from(2),
    }
}

/// A headless game server over QUIC: lag-compensated shooters and refereed rollback fighters.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The format of the logs, which go to standard error. TICKBACK_LOG sets their level
    #[arg(long, global = true, env = "TICKBACK_LOG_FORMAT", default_value = "text", display_order = 100)]
    log_format: LogFormat,
}

#[derive(Subcommand)]
enum Command {
    /// Play against bots in a browser, with latency and packet loss that you choose
    Play(play::Args),
    /// Show what lag compensation and rollback do, with a real server and bots on loopback
    Demo(demo::Args),
    /// Run the server
    Serve(serve::Args),
    /// Play a bot script against a running server, in real time
    Bots(bots::BotsArgs),
    /// Play a bot script against a server in this process, in virtual time
    Sim(bots::SimArgs),
    /// Check a config and its levels
    Check(check::Args),
    /// Play a recorded match again, and report any difference from the recording
    Replay(replay::Args),
    /// Serve a page that shows a recorded match, shot by shot
    Inspect(inspect::Args),
    /// Check that each rollback game is deterministic, with no network
    Synctest(synctest::Args),
    /// Check that this build simulates movement and duels exactly as builds for other systems do
    Hashes,
    /// Make a join token
    Token(token::Args),
    /// Ask a running server whether it is healthy, and exit 0 if so
    Health(health::Args),
}

/// The reason that a command did not succeed, with the message for the user.
enum Failure {
    /// A run or an expectation failed. The exit code is 1.
    Run(String),
    /// A flag or a file is wrong. The exit code is 2.
    Input(String),
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Failure {
        Failure::Input(error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        Failure::Run(error.to_string())
    }
}

/// Loads the config at `path`, or returns the default config if there is no path.
fn load_config(path: Option<&Path>, modes: &Modes) -> Result<Config, Failure> {
    Ok(path.map_or_else(|| Config::parse("", modes), |path| Config::load(path, modes))?)
}

/// Returns the environment variable `name`. An empty value counts as unset, which is what a blank value means in a
/// deployment's manifest.
fn non_empty_env(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Returns the environment variable `name` even if it is empty, so that an empty secret is reported and not ignored.
fn secret_env(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name)
}

/// Writes `text` to standard output. It is not an error if the reader has closed the pipe, as `head` does.
fn print(text: impl Display) -> Result<(), Failure> {
    let mut out = std::io::stdout().lock();
    match write!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes `value` to standard output as indented JSON.
fn print_json(value: &impl Serialize) -> Result<(), Failure> {
    print(serde_json::to_string_pretty(value).map_err(|error| Failure::Run(error.to_string()))? + "\n")
}
