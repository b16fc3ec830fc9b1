//! End-to-end tests of the real server and the real client, over real QUIC on a simulated network in virtual time. Most
//! tests run a bot script against a config, and then check the bots' report and the server's shot log. This file holds
//! the helpers that the tests share.

mod accuracy;
mod agones;
mod cheats;
mod clocks;
mod combat;
mod config_keys;
mod ctf;
mod fairness;
mod files;
mod frame_rates;
mod game;
mod matches;
mod movement;
mod robustness;
mod scenario;
mod sidecar;
mod simulation;
mod stored;
mod visibility;
mod world;

use serde_json::Value;

use crate::bots::{Report, Script, Sim, SimServer};
use crate::cli::built_in;
use crate::config::Config;

/// A config whose rooms give players so much health that nobody dies, so that no game rule voids a shot. The room
/// `uncompensated` has no lag compensation, `probe` lets a player fire in every tick, and `crowd` holds 128 players.
const RANGE: &str = "
[room.range]
health = 1000000
[room.uncompensated]
health = 1000000
max_rewind_ms = 0
[room.probe]
health = 1000000
weapon = [{ cooldown_ms = 0 }]
[room.crowd]
health = 1000000
max_players = 128
";

/// Returns a simulation of a server that has the TOML `config` and the built-in modes.
fn sim(config: &str) -> Sim {
    Sim::new(Config::parse(config, &built_in()).unwrap())
}

/// Parses the TOML `text` as a bot script for the built-in modes.
fn script(text: &str) -> Script {
    Script::parse(text, &built_in()).unwrap()
}

/// Starts a simulated server that the test drives itself. The test must run under `#[tokio::test(start_paused =
/// true)]`.
fn sim_server(config: &str) -> SimServer {
    sim(config).start(false).unwrap()
}

/// Returns how many ticks the server rewound to judge `shot`, which is a line of the shot log.
fn rewind(shot: &Value) -> f64 {
    shot["tick"].as_f64().unwrap() - shot["used_view"].as_f64().unwrap()
}

/// Runs the bot script `text` in `sim`, and asserts that the report has no failure. Returns the report, and each line
/// of the shot log.
fn play(sim: Sim, text: &str) -> (Report, Vec<Value>) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let report = sim.shot_log(log.path()).run(&Script::parse(text, &combat::modes()).unwrap()).unwrap();
    assert!(report.failures().is_empty(), "{report}");
    (report, std::fs::read_to_string(log).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}
