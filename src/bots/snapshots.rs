//! Measures the datagrams that a group of bots is sent: their age, their size, and how many arrive.

use hdrhistogram::Histogram;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub(super) struct SnapshotStats {
    /// `None` only if the library refuses bounds that it documents as valid.
    histograms: Option<(Histogram<u32>, Histogram<u32>)>,
    /// The ticks that the bots spent in their rooms.
    pub(super) ticks: f64,
}

impl Default for SnapshotStats {
    fn default() -> SnapshotStats {
        SnapshotStats { histograms: Histogram::new(3).ok().zip(Histogram::new(3).ok()), ticks: 0.0 }
    }
}

impl SnapshotStats {
    pub(super) fn observe(&mut self, age_us: i64, bytes: usize) {
        if let Some((ages, sizes)) = &mut self.histograms {
            let _ = (ages.record(age_us.clamp(0, 600_000_000) as u64), sizes.record(bytes as u64));
        }
    }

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
