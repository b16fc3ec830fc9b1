//! Measures how far the server rewinds a shot beyond the shooter's round trip, on links with no loss or jitter.
//! The match is played by `tickback sim` in virtual time, so the figure does not depend on the machine.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde::Deserialize;

const CONFIG: &str = "[room.range]\nhealth = 1000000";
const ROUND_TRIPS_MS: [u32; 6] = [10, 30, 55, 80, 100, 145];
const TICKS_PER_MS: f64 = 0.06;

/// The fields that this benchmark needs from a line of the shot log.
#[derive(Deserialize)]
struct Shot {
    /// The tick at which the server judged the shot.
    tick: f64,
    /// The time to which the server rewound, in ticks.
    used_view: f64,
    rtt_ms: f64,
}

/// Returns the mean rewind beyond the round trip, in ticks, of the binary `tickback`.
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
    let extra_rewind_ticks = |shot: &Shot| shot.tick - shot.used_view - shot.rtt_ms * TICKS_PER_MS;
    Ok(shots.iter().map(extra_rewind_ticks).sum::<f64>() / shots.len() as f64)
}
