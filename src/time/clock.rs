//! Clock synchronisation: a client's estimate of the room's clock, made separately for each direction of the network
//! path. A room is one running game on the server. The client's protocol code feeds in timestamps, and game modes read
//! the estimates.
//!
//! The estimate never splits a round trip in half. A game needs to know when a datagram sent now will reach the room,
//! and which tick's datagram should have reached the client by now. Each of those can be measured directly. Times in
//! this file are in subticks, which are 1/256 of a tick, unless their type says otherwise. A tick is 1/60 s, and a
//! `ViewTime` is a moment on the room's clock in subticks.

use std::collections::VecDeque;
use std::time::Duration;

use super::{LossMeter, SUBTICKS, Tick, ViewTime, subticks_in};

/// The number of samples kept for each direction. Half a second of samples is enough to show jitter, and short enough
/// to follow a change of route.
const WINDOW_SAMPLES: usize = 32;
/// The most jitter to allow for. A sample that is later than the median by more than this comes from a brief stall or
/// an old route.
const MAX_JITTER_SUBTICKS: i64 = 3 * SUBTICKS;
/// The shortest time between two measurements of clock drift.
const DRIFT_INTERVAL_SUBTICKS: i64 = 30 * SUBTICKS;
/// The number of drift measurements whose median is used.
const DRIFT_SAMPLES: usize = 7;
/// The largest drift that is believed, as a fraction of elapsed time.
const MAX_DRIFT: f32 = 0.12;
/// The longest frame that counts towards the frame length. A longer pause between two frames is a hitch.
const MAX_FRAME_SUBTICKS: i64 = 4 * SUBTICKS;
/// The most repeats that are ever recommended, however high the loss.
const MAX_RESENDS: u32 = 6;

/// A client's estimates of the room's clock, and of the latency and packet loss on the path to the room.
#[derive(Clone, Debug, Default)]
#[doc(alias("clock sync"))]
pub struct Clock {
    /// The local time at the start of the current frame.
    now: i64,
    /// The smoothed length of the client's frames.
    frame_length: i64,
    /// Recent samples of a datagram's local arrival time minus the room's time when the datagram was sent.
    downlink: OffsetWindow,
    /// Recent samples of the room's time when a datagram arrived minus its local sending time.
    uplink: OffsetWindow,
    drift: DriftEstimator,
    downlink_loss: LossMeter,
    /// The fraction of this client's datagrams that are lost, as the room last reported it.
    uplink_loss: f32,
}

impl Clock {
    /// Returns the room time by which a datagram sent in this frame or the next will have arrived, allowing for jitter.
    /// Returns `None` until the first round trip is complete.
    pub fn arrival_time(&self) -> Option<ViewTime> {
        Some(ViewTime(self.now + self.frame_length + self.uplink.high_offset_at(self.now, -self.drift.slope)?))
    }

    /// Returns the room time at which a datagram sent now will most likely arrive, with no allowance for jitter.
    /// Returns `None` until the first round trip is complete.
    pub fn median_arrival_time(&self) -> Option<ViewTime> {
        Some(ViewTime(self.now + self.uplink.median_offset_at(self.now, -self.drift.slope)?))
    }

    /// Returns the newest room time whose datagram should have arrived by now, allowing for jitter. Returns `None`
    /// until the room's first datagram arrives.
    pub fn heard_time(&self) -> Option<ViewTime> {
        Some(ViewTime(self.now - self.downlink.high_offset_at(self.now, self.drift.slope)?))
    }

    /// Returns how much later than the median the 90th percentile of the room's datagrams arrives, in ticks.
    pub(crate) fn downlink_jitter_ticks(&self) -> f32 {
        let spread = self.downlink.high_offset.map_or(0, |(_, high)| high - self.downlink.median_offset);
        spread as f32 / SUBTICKS as f32
    }

    /// Returns how many times to repeat a message to the room, so that the probability of losing every copy is at most
    /// `risk`. The count leaves out the first copy, and is at most 6.
    pub fn uplink_resends(&self, risk: f32) -> u32 {
        resends_needed(self.uplink_loss, risk)
    }

    /// Returns the same figure as [`uplink_resends`](Self::uplink_resends), for a message from the room.
    pub fn downlink_resends(&self, risk: f32) -> u32 {
        resends_needed(self.downlink_loss.planning_loss(), risk)
    }

    /// Returns the round-trip time, as the sum of the 90th percentile delays to the room and back. The time includes
    /// any queueing at either end. Returns `None` until the first round trip is complete.
    pub fn round_trip(&self) -> Option<Duration> {
        let subticks = self.uplink.high_offset_at(self.now, -self.drift.slope)?
            + self.downlink.high_offset_at(self.now, self.drift.slope)?;
        Some(Tick(subticks.max(0) as u64).elapsed() / SUBTICKS as u32)
    }

    /// Returns the sum of the median delays to the room and back, in subticks. Returns `None` until the first round
    /// trip is complete.
    pub(crate) fn median_round_trip_subticks(&self) -> Option<i64> {
        let uplink = self.uplink.median_offset_at(self.now, -self.drift.slope)?;
        Some(uplink + self.downlink.median_offset_at(self.now, self.drift.slope)?)
    }

    /// Returns the fraction of this client's recent datagrams that did not reach the room.
    pub fn uplink_loss(&self) -> f32 {
        self.uplink_loss
    }

    /// Returns the fraction of the room's recent datagrams that did not reach this client. The estimate starts at 4%,
    /// and moves towards the measured loss as datagrams arrive.
    pub fn downlink_loss(&self) -> f32 {
        self.downlink_loss.planning_loss()
    }

    /// Starts a frame at local time `now`, and updates the estimate of the frame length. An earlier `now` than the last
    /// leaves the time unchanged.
    pub(crate) fn begin_frame(&mut self, now: Duration) {
        let now = subticks_in(now).max(self.now);
        let frame = (now - self.now).min(MAX_FRAME_SUBTICKS);
        // The estimate rises fast and falls slowly, so that the client plans for the longer of its uneven frames.
        self.frame_length += (frame - self.frame_length) / if frame > self.frame_length { 2 } else { 32 };
        self.now = now;
    }

    /// Records that the room's datagram number `sequence`, sent at `tick`, arrived at local time `arrived`.
    pub(crate) fn on_datagram(&mut self, sequence: u8, tick: Tick, arrived: Duration) {
        let arrived = subticks_in(arrived);
        self.downlink_loss.observe(sequence);
        self.downlink.push(arrived, arrived - ViewTime::from(tick).0, self.drift.slope);
        self.drift.observe(&self.downlink);
    }

    /// Records the room's report that a datagram sent at local subtick `sent` arrived at room time `arrived`. `loss` is
    /// the fraction of this client's datagrams that the room has missed. A `sent` that is negative or in the future
    /// gives no sample.
    pub(crate) fn on_echo(&mut self, sent: i64, arrived: ViewTime, loss: f32) {
        if (0..=self.now).contains(&sent) {
            self.uplink.push(sent, arrived.0 - sent, -self.drift.slope);
        }
        self.uplink_loss = loss;
    }

    /// Returns the local time at the start of this frame, in subticks.
    pub(crate) fn now(&self) -> i64 {
        self.now
    }

    /// Returns how much room time passes in one unit of local time, which is 1 if the clocks do not drift.
    pub(super) fn rate(&self) -> f32 {
        1.0 - self.drift.slope
    }
}

/// Returns the fewest repeats for which the probability of losing every copy is at most `risk`, when each copy is lost
/// with probability `loss`.
fn resends_needed(loss: f32, risk: f32) -> u32 {
    (0..MAX_RESENDS).find(|&repeats| libm::powf(loss, repeats as f32 + 1.0) <= risk).unwrap_or(MAX_RESENDS)
}

/// A sliding window of offsets for one direction of the path. An offset is a datagram's arrival time on the receiver's
/// clock minus its sending time on the sender's clock, so an offset includes the one-way delay.
#[derive(Clone, Debug, Default)]
struct OffsetWindow {
    /// Each sample's local time and offset, oldest first.
    samples: VecDeque<(i64, i64)>,
    /// The local time of the last estimate, and the 90th percentile offset at that time.
    high_offset: Option<(i64, i64)>,
    /// The median offset at the time of the last estimate.
    median_offset: i64,
    /// The number of samples so far. Once the window is full, only every fourth sample updates the estimate.
    push_count: usize,
}

impl OffsetWindow {
    /// Adds a sample taken at local time `at`. `slope` is the drift of the offsets per unit of local time, and is used
    /// to bring older samples up to date. The estimate is capped at the median plus `MAX_JITTER_SUBTICKS`.
    fn push(&mut self, at: i64, offset: i64, slope: f32) {
        if self.samples.len() == WINDOW_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back((at, offset));
        self.push_count = self.push_count.wrapping_add(1);
        if self.samples.len() < WINDOW_SAMPLES || self.push_count.is_multiple_of(4) {
            let (sorted, len) = self.sorted(|(then, offset)| offset + ((at - then) as f32 * slope) as i64);
            self.median_offset = sorted[(len - 1) / 2];
            self.high_offset = Some((at, sorted[len * 9 / 10].min(self.median_offset + MAX_JITTER_SUBTICKS)));
        }
    }

    /// Returns an array that starts with the sorted `value`s of the samples, and the number of samples.
    fn sorted(&self, value: impl Fn((i64, i64)) -> i64) -> ([i64; WINDOW_SAMPLES], usize) {
        let mut values = [0; WINDOW_SAMPLES];
        values.iter_mut().zip(&self.samples).for_each(|(slot, &sample)| *slot = value(sample));
        values[..self.samples.len()].sort_unstable();
        (values, self.samples.len())
    }

    /// Returns the 90th percentile offset, extrapolated to local time `now` with the drift `slope`. Returns `None` if
    /// there are no samples.
    fn high_offset_at(&self, now: i64, slope: f32) -> Option<i64> {
        self.high_offset.map(|(at, offset)| offset + ((now - at) as f32 * slope) as i64)
    }

    /// Returns the median offset, as [`high_offset_at`](Self::high_offset_at) returns the 90th percentile.
    fn median_offset_at(&self, now: i64, slope: f32) -> Option<i64> {
        self.high_offset.map(|(at, _)| self.median_offset + ((now - at) as f32 * slope) as i64)
    }
}

/// Estimates how fast the local clock gains on the room's clock. The estimate is a median of several slopes, so that a
/// step in latency is not mistaken for drift.
#[derive(Clone, Debug, Default)]
struct DriftEstimator {
    /// The local time and the median offset at the last measurement.
    last: Option<(i64, i64)>,
    /// The slopes between recent measurements, oldest first.
    slopes: VecDeque<f32>,
    /// The estimated drift, in subticks gained per subtick of local time.
    slope: f32,
}

impl DriftEstimator {
    /// Measures the drift from the `downlink` offsets, if the window is full and a measurement is due.
    fn observe(&mut self, downlink: &OffsetWindow) {
        let Some(&(at, _)) = downlink.samples.get(WINDOW_SAMPLES / 2) else { return };
        if downlink.samples.len() < WINDOW_SAMPLES
            || self.last.is_some_and(|(then, _)| at - then < DRIFT_INTERVAL_SUBTICKS)
        {
            return;
        }
        let median = downlink.sorted(|(_, offset)| offset).0[WINDOW_SAMPLES / 2];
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

    /// Returns a clock after ten seconds on a path of `one_way` ticks each way, with a local clock that runs at `rate`.
    fn synced(one_way: u64, rate: f64) -> Clock {
        let local = |tick: u64| Tick(tick).elapsed().mul_f64(rate);
        let mut clock = Clock::default();
        for now in 2 * one_way..=600 {
            clock.begin_frame(local(now));
            clock.on_datagram(now as u8, Tick(now - one_way), local(now));
            clock.on_echo(subticks_in(local(now - 2 * one_way)), Tick(now - one_way).into(), 0.0);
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
        assert_eq!([0.0, 0.01, 0.05, 0.25, 1.0].map(|loss| resends_needed(loss, 0.001)), [0, 1, 2, 4, MAX_RESENDS]);
    }
}
