//! The Prometheus metrics that the admin port serves at `/metrics`.
//!
//! Rooms, connections and writers update these metrics. Every label's values come from the code, never from a client,
//! so the number of series is bounded.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::protocol::{CloseCode, EndReason};
use crate::recording::Counters;
use crate::rewind::{Clamp, Verdict};
use crate::time::TICK_RATE;

/// A family of counters that differ in the value of one label.
#[derive(Clone, Debug)]
struct LabelledCounters {
    label: &'static str,
    family: Family<[(&'static str, &'static str); 1], Counter>,
}

impl LabelledCounters {
    /// Returns the counter whose label has `value`, and creates the counter if necessary.
    fn get(&self, value: &'static str) -> Counter {
        self.family.get_or_create_owned(&[(self.label, value)])
    }
}

/// All of a server's metrics. The help text in [`Metrics::new`] says what each registered metric measures.
#[derive(Debug)]
pub(crate) struct Metrics {
    registry: Registry,
    /// The number of matches that have ended, apart from those whose players all left before the start. This counter is
    /// not exported: the Agones heartbeat reads it.
    matches_ended: Counter,
    pub(super) tick_time: Histogram,
    pub(super) tick_lateness: Histogram,
    pub(super) send_delay: Histogram,
    pub(super) skipped_ticks: Counter,
    pub(super) client_ticks: Counter,
    pub(super) rtt: Histogram,
    pub(super) loss: Histogram,
    pub(super) rewind_spread: Histogram,
    pub(super) sent_bytes: Counter,
    pub(super) received_bytes: Counter,
    pub(crate) level_bytes: Counter,
    pub(super) retries: Counter,
    pub(super) evicted_rooms: Counter,
    pub(super) rooms: Gauge,
    pub(super) players: Gauge,
    pub(super) spectators: Gauge,
    pub(super) connections: Gauge,
    pub(super) recordings: Counters,
    rewind: Histogram,
    verdicts: LabelledCounters,
    clamps: LabelledCounters,
    mode_events: LabelledCounters,
    drops: LabelledCounters,
    closes: LabelledCounters,
    matches: LabelledCounters,
    lost_writes: LabelledCounters,
}

impl Metrics {
    /// Creates and registers every metric.
    pub(super) fn new() -> Metrics {
        let mut registry = Registry::with_prefix("tickback");
        let r = &mut registry;
        // The buckets run from 10 microseconds to 56 ms, and each bound is a third larger than the last.
        let tick_histogram =
            || Histogram::new(exponential_buckets(1e-5, 4.0 / 3.0, 31).map(|seconds| (seconds * 1e7).round() / 1e7));
        let latency_histogram =
            || Histogram::new([0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1.0]);
        let outcomes = ["hit", "miss", "blocked", "void"];
        let drops = [
            "connection_limit",
            "handshake",
            "oversized",
            "rate",
            "malformed",
            "queue_full",
            "early",
            "congested",
            "http_limit",
            "http_timeout",
        ];
        let help = "Lines, results and recording segments that were not written";
        let lost_writes = register_labelled(r, "lost_writes", help, "output", &["shot_log"]);
        Metrics {
            matches_ended: Counter::default(),
            tick_time: register(r, "tick_duration_seconds", "Time that one room's tick took", tick_histogram()),
            tick_lateness: register(
                r,
                "tick_lateness_seconds",
                "How long after its time a room's tick began",
                tick_histogram(),
            ),
            send_delay: register(
                r,
                "send_delay_seconds",
                "How long after its time the last packet of a room's tick left",
                tick_histogram(),
            ),
            skipped_ticks: register(r, "skipped_ticks", "Ticks that rooms skipped after a stall", Counter::default()),
            client_ticks: register(
                r,
                "client_ticks",
                "Ticks run, times the clients connected for each",
                Counter::default(),
            ),
            rtt: register(r, "rtt_seconds", "Each client's round trip, sampled once a second", latency_histogram()),
            loss: register(r, "loss_ratio", "Share of each client's datagrams lost, sampled once a second", {
                Histogram::new([0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5])
            }),
            sent_bytes: register(r, "sent_bytes", "Payload sent to clients in rooms", Counter::default()),
            received_bytes: register(r, "received_bytes", "Payload taken from clients in rooms", Counter::default()),
            level_bytes: register(r, "level_bytes", "Bytes of levels sent to clients", Counter::default()),
            evicted_rooms: register(r, "evicted_rooms", "Deserted rooms closed to make way", Counter::default()),
            retries: register(r, "retries", "Handshakes asked to prove their address", Counter::default()),
            rooms: register(r, "rooms", "Open rooms", Gauge::default()),
            players: register(r, "players", "Player slots held, dropped players included", Gauge::default()),
            spectators: register(r, "spectators", "Spectators in rooms", Gauge::default()),
            connections: register(r, "connections", "Connections, handshakes included", Gauge::default()),
            rewind: register(r, "rewind_seconds", "How far back each shot was judged", latency_histogram()),
            rewind_spread: register(
                r,
                "rewind_spread_seconds",
                "The standard deviation of each player's rewinds, sampled once a second",
                Histogram::new([0.0025, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.2]),
            ),
            verdicts: register_labelled(r, "verdicts", "Verdicts, one for each pellet", "outcome", &outcomes),
            clamps: register_labelled(
                r,
                "clamps",
                "Verdicts whose claimed view was not used",
                "bound",
                &Clamp::ALL.map(Clamp::name),
            ),
            mode_events: register_labelled(
                r,
                "mode_events",
                "What modes count, such as replaced inputs and desyncs",
                "name",
                &["replaced_inputs", "desyncs", "late_inputs", "clamped_inputs", "starved_inputs"],
            ),
            drops: register_labelled(r, "drops", "Connections and messages dropped", "reason", &drops),
            closes: register_labelled(r, "closes", "Clients refused, dropped or gone", "code", &["left"]),
            matches: register_labelled(r, "matches", "Matches ended", "reason", &["limit", "failed"]),
            recordings: Counters {
                completed: register(r, "recordings", "Recordings completed", Counter::default()),
                bytes: register(
                    r,
                    "recorded_bytes",
                    "Bytes of recordings, as counted against the cap",
                    Counter::default(),
                ),
                failures: register(
                    r,
                    "recording_errors",
                    "Writes of recordings that the disk refused",
                    Counter::default(),
                ),
                evicted: register(r, "evicted_recordings", "Recordings deleted to make room", Counter::default()),
                lost_segments: lost_writes.get("recording"),
            },
            lost_writes,
            registry,
        }
    }

    /// Returns every metric in Prometheus's classic text format.
    pub(crate) fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        // The library writes OpenMetrics. Every scraper and `promtool` read the classic format, in which a counter's
        // `# HELP` and `# TYPE` lines have the same `_total` suffix as its samples.
        let counters: Vec<&str> =
            text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.strip_suffix(" counter")).collect();
        let to_classic = |line: &str| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
            ["#", kind, name, rest] if counters.contains(&name) => format!("# {kind} {name}_total {rest}\n"),
            _ => format!("{line}\n"),
        };
        text.lines().filter(|&line| line != "# EOF").map(to_classic).collect()
    }

    /// Returns the counter of lost writes for the output named `output`, such as `shot_log` or `webhook`.
    pub(crate) fn lost_writes(&self, output: &'static str) -> Counter {
        self.lost_writes.get(output)
    }

    /// Counts a connection or a message that was dropped for `reason`.
    pub(super) fn count_drop(&self, reason: &'static str) {
        self.count_drops(reason, 1);
    }

    /// Counts `amount` messages that were dropped for `reason`.
    pub(super) fn count_drops(&self, reason: &'static str, amount: u64) {
        self.drops.get(reason).inc_by(amount);
    }

    /// Counts a client that was refused or disconnected with `code`.
    pub(super) fn count_close(&self, code: CloseCode) {
        self.closes.get(code.name()).inc();
    }

    /// Counts a match that ended for `reason`. Only a match that `had_players` counts towards `matches_ended`.
    pub(super) fn match_ended(&self, reason: EndReason, had_players: bool) {
        self.matches.get(reason.name()).inc();
        self.matches_ended.inc_by(had_players.into());
    }

    /// Returns how many matches that had players have ended.
    pub(super) fn matches_ended(&self) -> u64 {
        self.matches_ended.get()
    }

    /// Adds `amount` to the game mode's own counter `name`.
    pub(super) fn mode_event(&self, name: &'static str, amount: u64) {
        self.mode_events.get(name).inc_by(amount);
    }

    /// Records the hit registration verdict on one pellet of a shot: its outcome, how far lag compensation rewound, and
    /// any limit that clamped the rewind.
    pub(super) fn record_verdict(&self, verdict: &Verdict) {
        self.verdicts.get(verdict.outcome.name()).inc();
        self.rewind.observe(verdict.rewind_ticks() / f64::from(TICK_RATE));
        if let Some(clamp) = verdict.ruling.clamp {
            self.clamps.get(clamp.name()).inc();
        }
    }
}

/// Registers `metric`, and returns a handle through which to update it.
fn register<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

/// Registers a family of counters with one `label`. The series for `initial_values` exist from the start, at zero, so
/// that a rate over each series has a first sample.
fn register_labelled(
    registry: &mut Registry,
    name: &str,
    help: &str,
    label: &'static str,
    initial_values: &[&'static str],
) -> LabelledCounters {
    let labelled = LabelledCounters { label, family: register(registry, name, help, Family::default()) };
    initial_values.iter().for_each(|value| drop(labelled.get(value)));
    labelled
}
