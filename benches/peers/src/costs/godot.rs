//! Runs a plain Godot server and its clients on a core each. The project is not part of tickback. Its `main.gd` takes
//! `server PLAYERS` or `clients PLAYERS`, and its server measures its own CPU time and prints one line, such as
//! `godot n=16 us/player-tick 55.1 | rx 0.999 shots 640`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::measure::PinnedProcess;

const START_UP: Duration = Duration::from_secs(1);
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Returns the CPU time that each of `players` costs the server of `project` in a tick, in microseconds.
pub(super) fn cpu_per_player_per_tick_us(godot: &Path, project: &Path, players: u32) -> Result<f64> {
    let command = |side: &str| {
        let mut command = Command::new(godot);
        command.args(["--headless", "--path"]).arg(project).args(["-s", "main.gd", "--", side, &players.to_string()]);
        command
    };
    let server = PinnedProcess::spawn(&command("server"), "0")?;
    std::thread::sleep(START_UP);
    // The clients print a few harmless errors once their server has gone.
    let _clients = PinnedProcess::spawn(&command("clients"), "1")?;
    let output = server.finish(TIME_LIMIT).context("the Godot server failed")?;
    let report = output.lines().find_map(|line| line.strip_prefix("godot n=")).context("Godot printed no report")?;
    let words: Vec<_> = report.split_whitespace().collect();
    ensure!(words.first() == Some(&&*players.to_string()), "not every Godot client was there: {report}");
    Ok(words.get(2).context("Godot's report has no CPU time")?.parse()?)
}
