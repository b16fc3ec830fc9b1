//! How far a shot is rewound beyond its round trip, on a clean path. It is played in virtual time.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde::Deserialize;

const CONFIG: &str = "[room.range]\nhealth = 1000000";
const ROUND_TRIPS_MS: [u32; 6] = [10, 30, 55, 80, 100, 145];

#[derive(Deserialize)]
struct Shot {
    tick: f64,
    used_view: f64,
    rtt_ms: f64,
}

/// The mean, in ticks.
pub fn measure(tickback: &Path) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let group =
        |ms| format!("[[bot]]\nname = 'at-{ms}'\ncount = 2\nmove = 'wander'\naim = 'center'\nlink.rtt_ms = {ms}\n");
    let script = format!("duration_s = 60\nroom = 'range'\n{}", ROUND_TRIPS_MS.map(group).concat());
    std::fs::write(folder.path().join("script.toml"), script)?;
    std::fs::write(folder.path().join("config.toml"), CONFIG)?;
    let mut sim = Command::new(tickback.canonicalize()?);
    sim.args(["sim", "script.toml", "--config", "config.toml", "--shot-log", "shots"]).current_dir(&folder);
    ensure!(sim.stdout(Stdio::null()).status()?.success(), "sim failed");
    let log = std::fs::read_to_string(folder.path().join("shots"))?;
    let shots = log.lines().map(serde_json::from_str).collect::<Result<Vec<Shot>, _>>()?;
    Ok(shots.iter().map(|shot| shot.tick - shot.used_view - shot.rtt_ms * 0.06).sum::<f64>() / shots.len() as f64)
}
