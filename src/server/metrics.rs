//! What `/metrics` reports. Every label's values come from the code, never from a client, so the series are bounded.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::protocol::{CloseCode, EndReason};
use crate::recording::Counters;
use crate::rewind::{Clamp, Verdict};
use crate::time::TICK_RATE;

/// Counters that differ in one label.
#[derive(Clone, Debug)]
struct Labelled {
    label: &'static str,
    family: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Labelled {
    fn get(&self, value: &'static str) -> Counter {
        self.family.get_or_create_owned(&[(self.label, value)])
    }
}

#[derive(Debug)]
pub(crate) struct Metrics {
    registry: Registry,
    /// The sum of `matches`, without those of rooms that everyone left before they began.
    matches_ended: Counter,
    pub(super) tick_time: Histogram,
    pub(super) tick_lateness: Histogram,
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
    verdicts: Labelled,
    clamps: Labelled,
    mode_events: Labelled,
    drops: Labelled,
    closes: Labelled,
    matches: Labelled,
    lost: Labelled,
}

impl Metrics {
    pub(super) fn new() -> Metrics {
        let mut registry = Registry::with_prefix("tickback");
        let r = &mut registry;
        // From 10 microseconds to 56 ms, in steps of a third.
        let brief =
            || Histogram::new(exponential_buckets(1e-5, 4.0 / 3.0, 31).map(|seconds| (seconds * 1e7).round() / 1e7));
        let latency =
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
        let lost = labelled(r, "lost_writes", help, "output", &["shot_log"]);
        Metrics {
            matches_ended: Counter::default(),
            tick_time: add(r, "tick_duration_seconds", "Time that one room's tick took", brief()),
            tick_lateness: add(r, "tick_lateness_seconds", "How long after its time a room's tick began", brief()),
            skipped_ticks: add(r, "skipped_ticks", "Ticks that rooms skipped after a stall", Counter::default()),
            client_ticks: add(r, "client_ticks", "Ticks run, times the clients connected for each", Counter::default()),
            rtt: add(r, "rtt_seconds", "Each client's round trip, sampled once a second", latency()),
            loss: add(r, "loss_ratio", "Share of each client's datagrams lost, sampled once a second", {
                Histogram::new([0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5])
            }),
            sent_bytes: add(r, "sent_bytes", "Payload sent to clients in rooms", Counter::default()),
            received_bytes: add(r, "received_bytes", "Payload taken from clients in rooms", Counter::default()),
            level_bytes: add(r, "level_bytes", "Bytes of levels sent to clients", Counter::default()),
            evicted_rooms: add(r, "evicted_rooms", "Deserted rooms closed to make way", Counter::default()),
            retries: add(r, "retries", "Handshakes asked to prove their address", Counter::default()),
            rooms: add(r, "rooms", "Open rooms", Gauge::default()),
            players: add(r, "players", "Player slots held, dropped players included", Gauge::default()),
            spectators: add(r, "spectators", "Spectators in rooms", Gauge::default()),
            connections: add(r, "connections", "Connections, handshakes included", Gauge::default()),
            rewind: add(r, "rewind_seconds", "How far back each shot was judged", latency()),
            rewind_spread: add(
                r,
                "rewind_spread_seconds",
                "The standard deviation of each player's rewinds, sampled once a second",
                Histogram::new([0.0025, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.2]),
            ),
            verdicts: labelled(r, "verdicts", "Verdicts, one for each pellet", "outcome", &outcomes),
            clamps: labelled(
                r,
                "clamps",
                "Verdicts whose claimed view was not used",
                "bound",
                &Clamp::ALL.map(Clamp::name),
            ),
            mode_events: labelled(
                r,
                "mode_events",
                "What modes count, such as replaced inputs and desyncs",
                "name",
                &["replaced_inputs", "desyncs", "late_inputs", "clamped_inputs", "starved_inputs"],
            ),
            drops: labelled(r, "drops", "Connections and messages dropped", "reason", &drops),
            closes: labelled(r, "closes", "Clients refused, dropped or gone", "code", &["left"]),
            matches: labelled(r, "matches", "Matches ended", "reason", &["limit", "failed"]),
            recordings: Counters {
                completed: add(r, "recordings", "Recordings completed", Counter::default()),
                bytes: add(r, "recorded_bytes", "Bytes of recordings, as counted against the cap", Counter::default()),
                failures: add(r, "recording_errors", "Writes of recordings that the disk refused", Counter::default()),
                evicted: add(r, "evicted_recordings", "Recordings deleted to make room", Counter::default()),
                lost_segments: lost.get("recording"),
            },
            lost,
            registry,
        }
    }

    pub(crate) fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        // The library writes OpenMetrics. The classic format, which every scraper and `promtool` read, differs in
        // giving a counter's comments the `_total` of its samples.
        let counters: Vec<&str> =
            text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.strip_suffix(" counter")).collect();
        let classic = |line: &str| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
            ["#", kind, name, rest] if counters.contains(&name) => format!("# {kind} {name}_total {rest}\n"),
            _ => format!("{line}\n"),
        };
        text.lines().filter(|&line| line != "# EOF").map(classic).collect()
    }

    pub(crate) fn lost(&self, output: &'static str) -> Counter {
        self.lost.get(output)
    }

    pub(super) fn dropped(&self, reason: &'static str) {
        self.drops.get(reason).inc();
    }

    pub(super) fn closed(&self, code: CloseCode) {
        self.closes.get(code.name()).inc();
    }

    pub(super) fn match_ended(&self, reason: EndReason, had_players: bool) {
        self.matches.get(reason.name()).inc();
        self.matches_ended.inc_by(had_players.into());
    }

    pub(super) fn matches_ended(&self) -> u64 {
        self.matches_ended.get()
    }

    pub(super) fn mode_event(&self, name: &'static str, amount: u64) {
        self.mode_events.get(name).inc_by(amount);
    }

    pub(super) fn judged(&self, verdict: &Verdict) {
        self.verdicts.get(verdict.outcome.name()).inc();
        self.rewind.observe(verdict.rewind_ticks() / f64::from(TICK_RATE));
        if let Some(clamp) = verdict.ruling.clamp {
            self.clamps.get(clamp.name()).inc();
        }
    }
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

/// `at_zero` are the values whose series exist from the start, so that a rate over them has a first sample.
fn labelled(
    registry: &mut Registry,
    name: &str,
    help: &str,
    label: &'static str,
    at_zero: &[&'static str],
) -> Labelled {
    let labelled = Labelled { label, family: add(registry, name, help, Family::default()) };
    at_zero.iter().for_each(|value| drop(labelled.get(value)));
    labelled
}
