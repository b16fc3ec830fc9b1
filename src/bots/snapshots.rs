//! Measures the snapshots that a group of test bots receives: their age, their size, and the share that arrives.
//!
//! Each bot records its datagrams here on every frame, and the group's report takes its `snapshot_*` figures from here.

use hdrhistogram::Histogram;
use serde_json::{Value, json};

/// The precision of the histograms.
const SIGNIFICANT_DIGITS: u8 = 3;
/// The greatest age that is recorded, which is ten minutes. An older snapshot counts as this old.
const MAX_AGE_US: i64 = 600_000_000;

/// The statistics of all the snapshots that one group of bots has received.
#[derive(Clone, Debug)]
pub(super) struct SnapshotStats {
    /// The histogram of ages in microseconds, and the histogram of sizes in bytes. This is `None` only if the library
    /// refuses a precision that it documents as valid.
    histograms: Option<(Histogram<u32>, Histogram<u32>)>,
    /// The total number of ticks that the bots spent in their rooms, less those that a resting room skipped. A bot is
    /// sent at most one snapshot in each tick.
    pub(super) ticks: f64,
}

impl Default for SnapshotStats {
    fn default() -> SnapshotStats {
        SnapshotStats {
            histograms: Histogram::new(SIGNIFICANT_DIGITS).ok().zip(Histogram::new(SIGNIFICANT_DIGITS).ok()),
            ticks: 0.0,
        }
    }
}

impl SnapshotStats {
    /// Records one snapshot of this many `bytes`. `age_us` is the snapshot's delay beyond the link's nominal one-way
    /// delay.
    pub(super) fn observe(&mut self, age_us: i64, bytes: usize) {
        if let Some((ages, sizes)) = &mut self.histograms {
            let _ = ages.record(age_us.clamp(0, MAX_AGE_US) as u64);
            let _ = sizes.record(bytes as u64);
        }
    }

    /// Returns the figures for the group's report, each with its field's name. `snapshot_share` is the number of
    /// snapshots received for each tick, from 0 to 1.
    pub(super) fn fields(&self) -> impl Iterator<Item = (String, Value)> {
        let fields = self.histograms.iter().flat_map(|(ages, sizes)| {
            let ms = |quantile| (ages.value_at_quantile(quantile) as f64 / 100.0).round() / 10.0;
            let share = (sizes.len() as f64 / self.ticks.max(1.0)).min(1.0);
            [
                ("snapshot_age_ms", json!({"p50": ms(0.5), "p99": ms(0.99)})),
                ("snapshot_bytes", json!({"p50": sizes.value_at_quantile(0.5), "max": sizes.max()})),
                ("snapshot_share", json!((share * 1e4).round() / 1e4)),
            ]
        });
        fields.map(|(name, value)| (name.to_owned(), value))
    }
}
