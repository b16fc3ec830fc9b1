//! Measures a whole game: `tickback serve` on one core, and its clients on another.
//! The `all` command calls `measure` for each load. The figures come from the kernel, the server's metrics and the
//! clients' report.

mod load;
mod outcome;
mod scrape;

use std::time::Duration;

use anyhow::{Context, Result, ensure};

pub use self::load::{Clients, Load, Programs, ROOT, RunSetup};
pub use self::outcome::Outcome;
pub use self::scrape::Scrape;
use crate::measure::{self, Plan};

/// A tick is on time if it starts at most this late, which is a quarter of a tick.
const ON_TIME_S: f64 = 1.0 / 240.0;

/// Runs `load` on `programs`, and measures the server for the time `window`.
pub fn measure(programs: &Programs, load: &Load, window: Duration) -> Result<Outcome> {
    let setup = RunSetup::new(programs)?;
    let warm_up = load.warm_up();
    let serve = load.server_command(&setup)?;
    let clients = load.clients_command(&setup, (warm_up + window).as_secs() + 1)?;

    let plan = Plan {
        clients: load.players,
        tick_hz: 60,
        start_up: Duration::from_millis(500),
        warm_up,
        window,
        wind_down: Duration::from_secs(30),
        server_cores: load.server_cores,
    };
    let mut scrapes = Vec::new();
    let measured =
        measure::run(&serve, &clients, &plan, || Scrape::fetch(setup.admin).map(|scrape| scrapes.push(scrape)))?;
    let metrics = scrapes[1].since(&scrapes[0]);
    let report: serde_json::Value = serde_json::from_str(&measured.clients_stdout)?;
    let reported = |path: &str| {
        report["bots"][0].pointer(path).and_then(|value| value.as_f64()).with_context(|| format!("no {path}"))
    };
    ensure!(
        scrapes.iter().all(|scrape| scrape.get("tickback_connections") >= f64::from(load.players)),
        "not every client was there"
    );
    let [agreed, disagreed] = ["/agreed", "/disagreed"].map(|path| reported(path).unwrap_or(f64::NAN));
    let lateness = metrics.histogram("tickback_tick_lateness_seconds");
    let ticks = metrics.get("tickback_tick_lateness_seconds_count");
    Ok(Outcome {
        label: load.label,
        players: load.players,
        cost: measured.cost,
        tick_per_player_us: metrics.get("tickback_tick_duration_seconds_sum") * 1e6
            / metrics.get("tickback_client_ticks_total"),
        lateness_p50_us: lateness.quantile(0.5) * 1e6,
        lateness_p99_us: lateness.quantile(0.99) * 1e6,
        send_delay_p99_us: metrics.histogram("tickback_send_delay_seconds").quantile(0.99) * 1e6,
        on_time_share: lateness.count_within(ON_TIME_S) / (ticks + metrics.get("tickback_skipped_ticks_total")),
        snapshot_bytes_p50: reported("/snapshot_bytes/p50").unwrap_or(f64::NAN),
        snapshot_share: reported("/snapshot_share")?,
        agreed_share: agreed / (agreed + disagreed),
    })
}
