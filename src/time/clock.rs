//! A client's estimate of the room's clock, one for each direction of the path.
//!
//! A round trip is never split in half. What a game needs is when a datagram sent now will arrive, and which tick's
//! datagram should be here by now, and each can be measured directly.

use std::collections::VecDeque;
use std::time::Duration;

use super::{LossMeter, SUBTICKS, Tick, ViewTime, subticks_in};

/// Half a second of samples: enough to see jitter, and short enough to follow a change of route.
const SAMPLES: usize = 32;
/// Samples later than the median by more than this are a hiccup or an old route, not jitter to allow for.
const MAX_JITTER: i64 = 3 * SUBTICKS;
const DRIFT_INTERVAL: i64 = 30 * SUBTICKS;
const DRIFT_SAMPLES: usize = 7;
const MAX_DRIFT: f32 = 0.12;
/// A longer pause between two frames is a hitch, and not the frame rate.
const LONGEST_FRAME: i64 = 4 * SUBTICKS;
const MAX_RESENDS: u32 = 6;

/// What a client knows of the room's clock and of the path to it.
#[derive(Clone, Debug, Default)]
#[doc(alias("clock sync"))]
pub struct Clock {
    now: i64,
    frame: i64,
    /// Local arrival time less the room's sending time.
    downlink: Offsets,
    /// The room's arrival time less the local sending time.
    uplink: Offsets,
    drift: Drift,
    downlink_loss: LossMeter,
    uplink_loss: f32,
}

impl Clock {
    /// The room's time when a datagram sent in this frame or the next will have arrived, jitter allowed for.
    /// `None` until the first round trip is complete.
    pub fn arrival_time(&self) -> Option<ViewTime> {
        Some(ViewTime(self.now + self.frame + self.uplink.late(self.now, -self.drift.slope)?))
    }

    /// The newest room time whose datagram should have come by now, jitter allowed for.
    pub fn heard_time(&self) -> Option<ViewTime> {
        Some(ViewTime(self.now - self.downlink.late(self.now, self.drift.slope)?))
    }

    /// How many repeats something sent to the room needs, for the chance that all copies are lost to be under `risk`.
    pub fn uplink_resends(&self, risk: f32) -> u32 {
        resends(self.uplink_loss, risk)
    }

    /// As [`uplink_resends`](Self::uplink_resends), for what the room sends.
    pub fn downlink_resends(&self, risk: f32) -> u32 {
        resends(self.downlink_loss.share(), risk)
    }

    /// The time that nine datagrams in ten take to the room, and nine in ten back, with any queue at either end.
    pub fn round_trip(&self) -> Option<Duration> {
        let subticks =
            self.uplink.late(self.now, -self.drift.slope)? + self.downlink.late(self.now, self.drift.slope)?;
        Some(Tick(subticks.max(0) as u64).elapsed() / SUBTICKS as u32)
    }

    /// The share of this client's datagrams that the room has lately missed.
    pub fn uplink_loss(&self) -> f32 {
        self.uplink_loss
    }

    /// The share of the room's datagrams that this client has lately missed.
    pub fn downlink_loss(&self) -> f32 {
        self.downlink_loss.share()
    }

    /// Starts a frame at local time `now`.
    pub(crate) fn begin_frame(&mut self, now: Duration) {
        let now = subticks_in(now).max(self.now);
        let frame = (now - self.now).min(LONGEST_FRAME);
        // Rises fast and falls slowly, so that uneven frames are planned for as their longer kind.
        self.frame += (frame - self.frame) / if frame > self.frame { 2 } else { 32 };
        self.now = now;
    }

    /// Notes that datagram `sequence`, sent at `tick`, came at local time `arrived`.
    pub(crate) fn heard(&mut self, sequence: u8, tick: Tick, arrived: Duration) {
        let arrived = subticks_in(arrived);
        self.downlink_loss.observe(sequence);
        self.downlink.push(arrived, arrived - ViewTime::from(tick).0, self.drift.slope);
        self.drift.observe(&self.downlink);
    }

    /// Notes that a datagram sent at local subtick `sent` reached the room at `arrived`.
    pub(crate) fn echoed(&mut self, sent: i64, arrived: ViewTime, loss: f32) {
        if (0..=self.now).contains(&sent) {
            self.uplink.push(sent, arrived.0 - sent, -self.drift.slope);
        }
        self.uplink_loss = loss;
    }

    /// Local time in subticks.
    pub(crate) fn now(&self) -> i64 {
        self.now
    }

    /// Room time per unit of local time.
    pub(super) fn rate(&self) -> f32 {
        1.0 - self.drift.slope
    }
}

fn resends(loss: f32, risk: f32) -> u32 {
    (0..MAX_RESENDS).find(|&resends| libm::powf(loss, resends as f32 + 1.0) <= risk).unwrap_or(MAX_RESENDS)
}

/// Recent differences between the two clocks as seen through one direction of the path.
#[derive(Clone, Debug, Default)]
struct Offsets {
    /// Local time and offset.
    samples: VecDeque<(i64, i64)>,
    /// Local time, and the offset that nine samples in ten were within at that time.
    late: Option<(i64, i64)>,
    pushed: usize,
}

impl Offsets {
    fn push(&mut self, at: i64, offset: i64, slope: f32) {
        if self.samples.len() == SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back((at, offset));
        self.pushed = self.pushed.wrapping_add(1);
        if self.samples.len() < SAMPLES || self.pushed.is_multiple_of(4) {
            let (sorted, len) = self.sorted(|(then, offset)| offset + ((at - then) as f32 * slope) as i64);
            self.late = Some((at, sorted[len * 9 / 10].min(sorted[(len - 1) / 2] + MAX_JITTER)));
        }
    }

    fn sorted(&self, value: impl Fn((i64, i64)) -> i64) -> ([i64; SAMPLES], usize) {
        let mut values = [0; SAMPLES];
        values.iter_mut().zip(&self.samples).for_each(|(slot, &sample)| *slot = value(sample));
        values[..self.samples.len()].sort_unstable();
        (values, self.samples.len())
    }

    fn late(&self, now: i64, slope: f32) -> Option<i64> {
        self.late.map(|(at, offset)| offset + ((now - at) as f32 * slope) as i64)
    }
}

/// How fast the local clock gains on the room's. A median of slopes, so that a step in latency is not taken for drift.
#[derive(Clone, Debug, Default)]
struct Drift {
    last: Option<(i64, i64)>,
    slopes: VecDeque<f32>,
    slope: f32,
}

impl Drift {
    fn observe(&mut self, downlink: &Offsets) {
        let Some(&(at, _)) = downlink.samples.get(SAMPLES / 2) else { return };
        if downlink.samples.len() < SAMPLES || self.last.is_some_and(|(then, _)| at - then < DRIFT_INTERVAL) {
            return;
        }
        let median = downlink.sorted(|(_, offset)| offset).0[SAMPLES / 2];
        let Some((then, before)) = self.last.replace((at, median)) else { return };
        if self.slopes.len() == DRIFT_SAMPLES {
            self.slopes.pop_front();
        }
        self.slopes.push_back((median - before) as f32 / (at - then) as f32);
        if self.slopes.len() >= 3 {
            let mut slopes = Vec::from(self.slopes.clone());
            slopes.sort_by(f32::total_cmp);
            self.slope = slopes[slopes.len() / 2].clamp(-MAX_DRIFT, MAX_DRIFT);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ten seconds on a path of `one_way` ticks each way, with a local clock that runs at `rate`.
    fn synced(one_way: u64, rate: f64) -> Clock {
        let local = |tick: u64| Tick(tick).elapsed().mul_f64(rate);
        let mut clock = Clock::default();
        for now in 2 * one_way..=600 {
            clock.begin_frame(local(now));
            clock.heard(now as u8, Tick(now - one_way), local(now));
            clock.echoed(subticks_in(local(now - 2 * one_way)), Tick(now - one_way).into(), 0.0);
        }
        clock
    }

    #[test]
    fn the_estimates_match_the_path_whatever_the_local_rate() {
        for (one_way, rate) in [(0, 1.0), (6, 1.0), (9, 0.95), (9, 1.05)] {
            let clock = synced(one_way, rate);
            let heard = clock.heard_time().unwrap().since(Tick(600 - one_way).into());
            let arrival = clock.arrival_time().unwrap().since(Tick(600 + one_way + 1).into());
            assert!(heard.abs() < 0.15 && arrival.abs() < 0.25, "{one_way} {rate}: {heard} {arrival}");
        }
    }

    #[test]
    fn resends_grow_with_loss() {
        assert_eq!([0.0, 0.01, 0.05, 0.25, 1.0].map(|loss| resends(loss, 0.001)), [0, 1, 2, 4, MAX_RESENDS]);
    }
}
