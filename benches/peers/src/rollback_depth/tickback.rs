//! Plays tickback's side of the benchmark of rollback depth: duels between two bots, in `tickback sim`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Args, INPUT_DELAY, Path, Totals};

/// Plays every match on `path`, and returns the sum of both players' counts.
pub(super) fn play(path: Path, args: &Args) -> Result<Totals> {
    let Path { rtt_ms, jitter_ms, loss, window } = path;
    let folder = tempfile::tempdir()?;
    let config = folder.path().join("server.toml");
    let room = format!("health = 10000\nround_s = 3600\ninput_delay = {INPUT_DELAY}\nwindow = {window}");
    std::fs::write(&config, format!("[room.duel]\nmode = 'duel'\n{room}\n"))?;
    let script = folder.path().join("bots.toml");
    let mut text = format!("duration_s = {}\nroom = 'duel'\n", args.seconds);
    for (index, rtt_ms) in rtt_ms.into_iter().enumerate() {
        let link = format!("rtt_ms = {rtt_ms}, jitter_ms = {jitter_ms}, loss = {loss}");
        text += &format!("[[bot]]\nname = 'player-{index}'\nmove = 'fight'\nlink = {{ {link} }}\n");
    }
    std::fs::write(&script, text)?;

    let mut totals = Totals::default();
    for seed in 1..=args.matches {
        let mut command = Command::new(&args.tickback);
        command.arg("sim").arg(&script).arg("--config").arg(&config).args(["--json", "--seed", &seed.to_string()]);
        let output = command.output()?;
        ensure!(output.status.success(), "tickback sim failed: {}", String::from_utf8_lossy(&output.stderr));
        let report: Value = serde_json::from_slice(&output.stdout)?;
        for bot in report["bots"].as_array().context("the report has no bots")? {
            let figure = |name: &str| bot[name].as_f64().with_context(|| format!("the report has no {name}"));
            totals.add(Totals {
                frames: figure("frames")?,
                rollbacks: figure("rollbacks")?,
                resimulated_frames: figure("rollbacks")? * figure("mean_rollback")?,
                deepest: figure("max_rollback")?,
                stalls: figure("stalls")?,
            });
        }
    }
    Ok(totals)
}
