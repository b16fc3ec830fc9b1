//! Measures how much the rewind of lag compensation varies between one player's shots. An honest player's rewind is
//! steady, whereas a backtracking cheat, which picks a past moment to suit each shot, has a high deviation. This has
//! nothing to do with a weapon's spread.

use crate::rewind::Verdict;

/// The running mean and standard deviation of a player's rewind times, computed by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RewindStats {
    count: u64,
    mean_ms: f64,
    /// The sum of the squared differences from the mean, in square milliseconds.
    squared_deviations: f64,
}

impl RewindStats {
    /// Adds the rewind time of `verdict`, which is the result of hit registration for one pellet, as one sample. The
    /// rewind time is how far into the past the server went to judge the shot.
    pub(crate) fn add(&mut self, verdict: &Verdict) {
        let rewind_ms = verdict.rewind_ms();
        let previous_mean_ms = self.mean_ms;
        self.count += 1;
        self.mean_ms += (rewind_ms - previous_mean_ms) / self.count as f64;
        self.squared_deviations += (rewind_ms - previous_mean_ms) * (rewind_ms - self.mean_ms);
    }

    /// Returns the mean rewind time, or `None` if there are no samples.
    pub(crate) fn mean_ms(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean_ms)
    }

    /// Returns the population standard deviation of the rewind times, or `None` if there are no samples.
    pub(crate) fn deviation_ms(&self) -> Option<f64> {
        (self.count > 0).then(|| (self.squared_deviations / self.count as f64).sqrt())
    }
}
