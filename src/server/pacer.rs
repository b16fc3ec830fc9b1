//! Shares out the bytes of level downloads, so that they get only the time that play leaves over.
//!
//! The rate for all of them together halves when a room's tick is late, and otherwise grows.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::lock;
use crate::time::Tick;

/// Downloads go on at this rate even on a host that is late without them. It costs about a hundredth of a core.
const LEAST_BYTES_PER_S: f64 = 2e6;
const LATE: Duration = Duration::from_millis(4);
const REVIEW_EVERY: Duration = Duration::from_millis(50);
const GROWTH: f64 = 1.1;
/// How far ahead of the rate a piece may go, since no timer is finer.
const BURST: Duration = Duration::from_millis(2);

pub(crate) struct Pacer {
    most_bytes_per_s: f64,
    was_late: AtomicBool,
    pace: Mutex<Pace>,
}

struct Pace {
    bytes_per_s: f64,
    reviewed_at: Instant,
    /// When every piece that has been given a turn will have had it.
    free_at: Instant,
}

impl Pacer {
    pub(super) fn new(most_bytes_per_s: f64, now: Instant) -> Pacer {
        let pace = Pace { bytes_per_s: most_bytes_per_s / 8.0, reviewed_at: now, free_at: now };
        Pacer { most_bytes_per_s, was_late: AtomicBool::new(false), pace: Mutex::new(pace) }
    }

    /// Takes how long after its time a tick began, in a room that has clients.
    pub(crate) fn note_tick(&self, lateness: Duration) {
        if lateness > LATE {
            self.was_late.store(true, Relaxed);
        }
    }

    /// Waits until `bytes` may be sent. Turns are given in the order that they are asked for.
    pub(super) async fn turn(&self, bytes: usize) {
        let now = Instant::now();
        let turn = self.book(bytes, now);
        if turn > now + BURST {
            sleep_until(turn).await;
        }
    }

    /// Takes a turn for `bytes` if it would come within a tick, for a room that cannot wait.
    pub(crate) fn try_turn(&self, bytes: usize, now: Instant) -> bool {
        let is_free = lock(&self.pace).free_at <= now + Tick(1).elapsed();
        if is_free {
            self.book(bytes, now);
        }
        is_free
    }

    fn book(&self, bytes: usize, now: Instant) -> Instant {
        let mut pace = lock(&self.pace);
        if now >= pace.reviewed_at + REVIEW_EVERY {
            let factor = if self.was_late.swap(false, Relaxed) { 0.5 } else { GROWTH };
            (pace.bytes_per_s, pace.reviewed_at) = (pace.bytes_per_s * factor, now);
        }
        pace.bytes_per_s = pace.bytes_per_s.max(LEAST_BYTES_PER_S).min(self.most_bytes_per_s);
        let turn = pace.free_at.max(now);
        pace.free_at = turn + Duration::from_secs_f64(bytes as f64 / pace.bytes_per_s);
        turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_ticks_bring_the_rate_down_to_its_floor_and_punctual_ones_up_to_its_limit() {
        let mut now = Instant::now();
        let pacer = Pacer::new(64e6, now);
        let mut megabytes_in_a_second = |lateness_ms| {
            let (end, mut pieces) = (now + Duration::from_secs(1), 0.0);
            while now < end {
                pacer.note_tick(Duration::from_millis(lateness_ms));
                (now, pieces) = (pacer.book(10_000, now), pieces + 1.0);
            }
            f64::round(pieces / 100.0)
        };
        let rates = [1, 1, 1, 9, 9, 1, 1, 1].map(&mut megabytes_in_a_second);
        assert_eq!([rates[2], rates[4], rates[7]], [64.0, 2.0, 64.0], "{rates:?}");
    }
}
