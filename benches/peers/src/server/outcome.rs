//! What one load cost the server, and whether it was really carried.

use serde::Serialize;

use crate::measure::Cost;
use crate::report::{Row, median, percent};

#[derive(Clone, Serialize)]
pub struct Outcome {
    pub label: &'static str,
    pub players: u32,
    #[serde(flatten)]
    pub cost: Cost,
    /// The part of the cost that is inside the room's tick.
    pub tick_per_player_us: f64,
    pub lateness_p50_us: f64,
    pub lateness_p99_us: f64,
    pub on_time_share: f64,
    /// Only bots report this and `agreed_share`. With other clients they are NaN.
    pub snapshot_bytes_p50: f64,
    pub snapshot_share: f64,
    pub agreed_share: f64,
}

impl Outcome {
    /// Each figure's median over `runs` of one load, of which there is at least one.
    pub fn median(runs: &[&Outcome]) -> Outcome {
        let of = |figure: fn(&Outcome) -> f64| median(runs.iter().map(|run| figure(run)).collect());
        Outcome {
            label: runs[0].label,
            players: runs[0].players,
            cost: Cost::median(&Vec::from_iter(runs.iter().map(|run| &run.cost))),
            tick_per_player_us: of(|it| it.tick_per_player_us),
            lateness_p50_us: of(|it| it.lateness_p50_us),
            lateness_p99_us: of(|it| it.lateness_p99_us),
            on_time_share: of(|it| it.on_time_share),
            snapshot_bytes_p50: of(|it| it.snapshot_bytes_p50),
            snapshot_share: of(|it| it.snapshot_share),
            agreed_share: of(|it| it.agreed_share),
        }
    }

    /// Whether the server or its clients could not keep up.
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
