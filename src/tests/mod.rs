//! The real server and the real client together, over real QUIC in virtual time.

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
mod sidecar;
mod stored;
mod visibility;

use serde_json::Value;

use crate::bots::{Report, Script, Sim, SimServer};
use crate::cli::built_in;
use crate::config::Config;

/// Rooms in which nobody dies, so that no game rule voids a shot.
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

fn sim(config: &str) -> Sim {
    Sim::new(Config::parse(config, &built_in()).unwrap())
}

fn script(text: &str) -> Script {
    Script::parse(text, &built_in()).unwrap()
}

/// A server for a test that drives it itself, under `#[tokio::test(start_paused = true)]`.
fn sim_server(config: &str) -> SimServer {
    sim(config).start(false).unwrap()
}

fn rewind(shot: &Value) -> f64 {
    shot["tick"].as_f64().unwrap() - shot["used_view"].as_f64().unwrap()
}

/// Runs a script that must pass, and returns its report and its shot log.
fn play(sim: Sim, text: &str) -> (Report, Vec<Value>) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let report = sim.shot_log(log.path()).run(&Script::parse(text, &combat::modes()).unwrap()).unwrap();
    assert!(report.failures().is_empty(), "{report}");
    (report, std::fs::read_to_string(log).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}
