//! How far one player's rewinds vary. An honest player's are steady; one who picks its pictures cannot keep them so.

use crate::rewind::Verdict;

/// A running mean and standard deviation, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spread {
    count: u64,
    mean_ms: f64,
    squares: f64,
}

impl Spread {
    pub(crate) fn add(&mut self, verdict: &Verdict) {
        let (ms, before) = (verdict.rewind_ms(), self.mean_ms);
        self.count += 1;
        self.mean_ms += (ms - before) / self.count as f64;
        self.squares += (ms - before) * (ms - self.mean_ms);
    }

    pub(crate) fn mean_ms(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean_ms)
    }

    pub(crate) fn deviation_ms(&self) -> Option<f64> {
        (self.count > 0).then(|| (self.squares / self.count as f64).sqrt())
    }
}
