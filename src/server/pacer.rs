//! Limits the total rate of level downloads, so that downloads use only the processor time that play leaves over.
//!
//! Each download asks the [`DownloadPacer`] before it sends a piece of a level. The shared rate halves when a room's
//! tick is late, and otherwise grows.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::Instant;

use crate::lock;

/// The lowest rate, which downloads get even on a machine whose ticks are late for other reasons. This rate costs about
/// a hundredth of a core.
const MIN_BYTES_PER_S: f64 = 2e6;
/// A tick that starts later than this lowers the rate.
const LATE_TICK_THRESHOLD: Duration = Duration::from_millis(4);
/// The shortest time between two changes of the rate.
const REVIEW_INTERVAL: Duration = Duration::from_millis(50);
/// What the rate is multiplied by at a review, if every tick since the last review was on time.
const GROWTH_FACTOR: f64 = 1.1;
/// What the rate is multiplied by at a review, if any tick since the last review was late.
const BACKOFF_FACTOR: f64 = 0.5;

/// An adaptive rate limiter that all of a server's downloads share.
pub(crate) struct DownloadPacer {
    max_bytes_per_s: f64,
    /// Whether any tick has been late since the last review of the rate.
    was_late: AtomicBool,
    schedule: Mutex<Schedule>,
}

/// The current rate, and the time that has been reserved at that rate.
struct Schedule {
    bytes_per_s: f64,
    reviewed_at: Instant,
    /// The time at which all reserved turns will be over, and the next turn can start.
    free_at: Instant,
}

impl DownloadPacer {
    /// Creates a pacer that starts at an eighth of `max_bytes_per_s`.
    pub(super) fn new(max_bytes_per_s: f64, now: Instant) -> DownloadPacer {
        let schedule = Schedule { bytes_per_s: max_bytes_per_s / 8.0, reviewed_at: now, free_at: now };
        DownloadPacer { max_bytes_per_s, was_late: AtomicBool::new(false), schedule: Mutex::new(schedule) }
    }

    /// Records how late a tick began, in a room that has clients.
    pub(crate) fn record_tick_lateness(&self, lateness: Duration) {
        if lateness > LATE_TICK_THRESHOLD {
            self.was_late.store(true, Relaxed);
        }
    }

    /// Adjusts the rate if a review is due, reserves the next turn for `bytes` bytes, and returns the turn's start. A
    /// *turn* is the time that sending those bytes takes at the current rate. Callers get their turns in the order in
    /// which they ask.
    pub(super) fn reserve(&self, bytes: usize, now: Instant) -> Instant {
        let mut schedule = lock(&self.schedule);
        if now >= schedule.reviewed_at + REVIEW_INTERVAL {
            let factor = if self.was_late.swap(false, Relaxed) { BACKOFF_FACTOR } else { GROWTH_FACTOR };
            schedule.bytes_per_s *= factor;
            schedule.reviewed_at = now;
        }
        schedule.bytes_per_s = schedule.bytes_per_s.max(MIN_BYTES_PER_S).min(self.max_bytes_per_s);
        let turn = schedule.free_at.max(now);
        schedule.free_at = turn + Duration::from_secs_f64(bytes as f64 / schedule.bytes_per_s);
        turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_ticks_bring_the_rate_down_to_its_floor_and_punctual_ones_up_to_its_limit() {
        let mut now = Instant::now();
        let pacer = DownloadPacer::new(64e6, now);
        let mut megabytes_in_a_second = |lateness_ms| {
            let (end, mut pieces) = (now + Duration::from_secs(1), 0.0);
            while now < end {
                pacer.record_tick_lateness(Duration::from_millis(lateness_ms));
                now = pacer.reserve(10_000, now);
                pieces += 1.0;
            }
            f64::round(pieces / 100.0)
        };
        let rates = [1, 1, 1, 9, 9, 1, 1, 1].map(&mut megabytes_in_a_second);
        assert_eq!([rates[2], rates[4], rates[7]], [64.0, 2.0, 64.0], "{rates:?}");
    }
}
