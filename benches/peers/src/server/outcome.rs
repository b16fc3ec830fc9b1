//! The result of one load on a tickback server: what the load cost, and figures that show whether the server kept up.
//! `server::measure` makes an `Outcome`, and the `all` command prints it as one row of a table.

use serde::Serialize;

use crate::measure::Cost;
use crate::report::{Row, median, percent};

/// The measurements of one load.
#[derive(Clone, Serialize)]
pub struct Outcome {
    pub label: &'static str,
    pub players: u32,
    #[serde(flatten)]
    pub cost: Cost,
    /// The part of the CPU time for each player that is spent inside the room's tick, which includes sending.
    pub tick_per_player_us: f64,
    /// How late a tick started: the median, and below it the 99th percentile.
    pub lateness_p50_us: f64,
    pub lateness_p99_us: f64,
    /// The 99th percentile of how long after a tick's time its last snapshot left.
    pub send_delay_p99_us: f64,
    /// The share of ticks that started within a quarter of a tick of their time.
    pub on_time_share: f64,
    /// The median size of a snapshot. Only bots report it, so it is NaN with other clients.
    pub snapshot_bytes_p50: f64,
    /// The share of the snapshots due that reached the clients.
    pub snapshot_share: f64,
    /// The share of shots whose verdict matched the shooter's screen. It is NaN unless bots fired.
    pub agreed_share: f64,
}

impl Outcome {
    /// Returns each figure's median over `runs`, which are of one load and must not be empty.
    pub fn median(runs: &[&Outcome]) -> Outcome {
        let median_of = |figure: fn(&Outcome) -> f64| median(runs.iter().map(|run| figure(run)).collect());
        Outcome {
            label: runs[0].label,
            players: runs[0].players,
            cost: Cost::median(&Vec::from_iter(runs.iter().map(|run| &run.cost))),
            tick_per_player_us: median_of(|run| run.tick_per_player_us),
            lateness_p50_us: median_of(|run| run.lateness_p50_us),
            lateness_p99_us: median_of(|run| run.lateness_p99_us),
            send_delay_p99_us: median_of(|run| run.send_delay_p99_us),
            on_time_share: median_of(|run| run.on_time_share),
            snapshot_bytes_p50: median_of(|run| run.snapshot_bytes_p50),
            snapshot_share: median_of(|run| run.snapshot_share),
            agreed_share: median_of(|run| run.agreed_share),
        }
    }

    /// Returns whether the server or its clients could not keep up.
    pub fn is_saturated(&self) -> bool {
        self.on_time_share < 0.9 || self.snapshot_share < 0.9
    }
}

impl Row for Outcome {
    const HEADINGS: &[&str] = &[
        "load",
        "players",
        "µs/player/tick",
        "in the tick",
        "kB/player",
        "late p50 µs",
        "p99 µs",
        "sent p99 µs",
        "on time",
        "snapshot B",
        "snapshots",
        "agreed",
        "busy threads",
        "waiting for core",
        "clients' core",
    ];

    fn cells(&self) -> Vec<String> {
        [
            self.label.to_owned(),
            self.players.to_string(),
            format!("{:.1}", self.cost.cpu_per_client_per_tick_us),
            format!("{:.2}", self.tick_per_player_us),
            format!("{:.1}", self.cost.memory_per_client_kb),
            format!("{:.0}", self.lateness_p50_us),
            format!("{:.0}", self.lateness_p99_us),
            format!("{:.0}", self.send_delay_p99_us),
            percent(self.on_time_share),
            self.snapshot_bytes_p50.to_string(),
            percent(self.snapshot_share),
            percent(self.agreed_share),
            self.cost.busy_threads.to_string(),
            percent(self.cost.waiting_share),
            percent(self.cost.clients_share),
        ]
        .into_iter()
        .map(|cell| if cell.starts_with("NaN") { "-".into() } else { cell })
        .collect()
    }
}
