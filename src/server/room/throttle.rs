//! Congestion control for a room's datagrams: it sends a client fewer and smaller datagrams when its path fills up.
//!
//! tickback gives QUIC's congestion window a floor, so QUIC itself does not answer congestion. Each connection has a
//! [`Throttle`] instead. A queue on the path shows as a round trip that keeps growing, or that is long while many
//! packets are lost. A round trip that is merely long means a new route, and is not throttled.

use std::time::Duration;

use crate::protocol::MODE_DATAGRAM_BYTES;
use crate::time::Tick;

/// The number of ticks between two reviews of the path.
pub(super) const REVIEW_TICKS: u64 = 15;
/// The rates at which a client can be sent datagrams, from the fastest to the slowest.
const RATES: [SendRate; 5] = [
    SendRate { interval_ticks: 1, bytes: MODE_DATAGRAM_BYTES },
    SendRate { interval_ticks: 2, bytes: MODE_DATAGRAM_BYTES },
    SendRate { interval_ticks: 3, bytes: MODE_DATAGRAM_BYTES },
    SendRate { interval_ticks: 3, bytes: 480 },
    SendRate { interval_ticks: 4, bytes: 200 },
];
/// A round trip that is this much above the base suggests a queue.
const QUEUE_DELAY: Duration = Duration::from_millis(60);
/// A round trip that changes by more than this between two reviews is growing or shrinking.
const RTT_TREND: Duration = Duration::from_millis(10);
/// A share of lost packets above this means that the queue is overflowing.
const OVERFLOW_LOSS: f64 = 0.3;
/// After this many reviews with no congestion, the throttle tries the next faster rate.
const CALM_REVIEWS: u32 = 3;

/// One datagram of up to `bytes` in every `interval_ticks`.
#[derive(Clone, Copy)]
struct SendRate {
    interval_ticks: u64,
    bytes: usize,
}

impl SendRate {
    /// Returns how many bytes the datagram of `tick` may hold, or 0 if that tick has no datagram.
    fn budget(self, tick: Tick) -> usize {
        if tick.0.is_multiple_of(self.interval_ticks) { self.bytes } else { 0 }
    }
}

/// The choice of a send rate for one connection.
#[derive(Debug, Default)]
pub(super) struct Throttle {
    /// The index of the current rate in [`RATES`].
    rate_index: usize,
    /// The estimate of the round trip with no queue.
    base_rtt: Option<Duration>,
    /// The round trip at the last review.
    last_rtt: Duration,
    /// How many reviews have found no congestion since the rate last changed.
    calm_reviews: u32,
}

impl Throttle {
    /// Adjusts the rate for the round trip `rtt` and for `loss`, which is the share of packets lost since the last
    /// review, from 0 to 1. The rate drops one step if a queue is growing or overflowing, and rises one step after
    /// `CALM_REVIEWS` reviews with no congestion.
    pub(super) fn review(&mut self, rtt: Duration, loss: f64) {
        let base_rtt = self.base_rtt.map_or(rtt, |base| base.min(rtt));
        self.base_rtt = Some(base_rtt);
        let last_rtt = std::mem::replace(&mut self.last_rtt, rtt);
        let is_queued = rtt > base_rtt + QUEUE_DELAY;
        let is_draining = is_queued && rtt + RTT_TREND < last_rtt;
        if is_queued && !is_draining && (rtt > last_rtt + RTT_TREND || loss > OVERFLOW_LOSS) {
            self.rate_index = (self.rate_index + 1).min(RATES.len() - 1);
            self.calm_reviews = 0;
        } else if !is_draining {
            self.calm_reviews += 1;
        }
        if self.calm_reviews == CALM_REVIEWS {
            self.rate_index = self.rate_index.saturating_sub(1);
            self.calm_reviews = 0;
            // A round trip that stays long and steady at the full rate is a new route, and not a queue.
            if is_queued && self.rate_index == 0 {
                self.base_rtt = Some(rtt);
            }
        }
    }

    /// Returns how many bytes the datagram of `tick` may hold, or 0 if that tick has no datagram.
    pub(super) fn budget(&self, tick: Tick) -> usize {
        RATES[self.rate_index].budget(tick)
    }

    /// Returns the [`budget`](Self::budget) of `tick` at the slowest rate.
    pub(super) fn lowest_budget(tick: Tick) -> usize {
        RATES[RATES.len() - 1].budget(tick)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate_indices(reviews: impl IntoIterator<Item = (u64, f64)>) -> Vec<usize> {
        let mut throttle = Throttle::default();
        let review = |(ms, loss)| {
            throttle.review(Duration::from_millis(ms), loss);
            throttle.rate_index
        };
        reviews.into_iter().map(review).collect()
    }

    #[test]
    fn random_loss_alone_changes_nothing() {
        assert_eq!(rate_indices([150, 160, 145, 170, 150].map(|ms| (ms, 0.4))), [0; 5]);
    }

    #[test]
    fn a_growing_or_overflowing_queue_slows_it_until_the_queue_has_gone() {
        let reviews = [(50, 0.0), (150, 0.0), (300, 0.1), (300, 0.5), (200, 0.0), (60, 0.0), (50, 0.0), (50, 0.0)];
        assert_eq!(rate_indices(reviews), [0, 1, 2, 3, 3, 3, 3, 2]);
    }

    #[test]
    fn a_longer_route_is_soon_sent_everything_again() {
        assert_eq!(rate_indices([30, 300, 300, 300, 300, 315].map(|ms| (ms, 0.0))), [0, 1, 1, 1, 0, 0]);
    }
}
