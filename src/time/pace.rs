//! Time dilation: keeps a client's time in step with a target by making ticks slightly longer or shorter.
//!
//! A [`Clock`] estimates the server's time, and its estimates are noisy. A game mode passes an estimate through a
//! [`Pace`] each frame to get a time that moves smoothly. A tick is 1/60 s, a subtick is 1/256 tick, and a `ViewTime`
//! is a server time in subticks.

use super::{Clock, SUBTICKS, ViewTime};

/// The largest error that is corrected gradually. A larger error would take over half a second to correct, so the time
/// jumps instead.
const JUMP_THRESHOLD_SUBTICKS: i64 = 3 * SUBTICKS;
/// An error is corrected over about this many ticks.
const SETTLE_TICKS: f32 = 8.0;
/// The largest fraction by which the time may run fast or slow.
const MAX_SPEED_CHANGE: f32 = 0.1;

/// A time that follows a noisy target smoothly, by running up to 10% fast or slow.
#[derive(Clone, Debug, Default)]
#[doc(alias("time dilation"))]
pub struct Pace {
    /// The local time and the paced time at the last frame, in subticks.
    last: Option<(i64, i64)>,
}

impl Pace {
    /// Advances the paced time to `clock`'s current frame, steers it towards `target`, and returns it. The first call
    /// returns `target`. After that, the time jumps, forwards or backwards, only when `target` is more than three ticks
    /// away.
    pub fn follow(&mut self, clock: &Clock, target: ViewTime) -> ViewTime {
        let time = self.last.map_or(target.0, |(last_frame_at, time)| {
            let elapsed = (clock.now() - last_frame_at) as f32 * clock.rate();
            let extrapolated = time + libm::roundf(elapsed) as i64;
            let error = target.0 - extrapolated;
            if error.abs() > JUMP_THRESHOLD_SUBTICKS {
                return target.0;
            }
            let speed_change =
                (error as f32 / (SETTLE_TICKS * SUBTICKS as f32)).clamp(-MAX_SPEED_CHANGE, MAX_SPEED_CHANGE);
            extrapolated + (libm::roundf(elapsed * speed_change) as i64).clamp(-error.abs(), error.abs())
        });
        self.last = Some((clock.now(), time));
        ViewTime(time)
    }

    /// Advances the paced time to `clock`'s current frame with no target, and returns it. Use this method while a clock
    /// has no estimate, as after a reconnection. Returns `None` if the pace has never followed a target.
    pub fn coast(&mut self, clock: &Clock) -> Option<ViewTime> {
        let (last_frame_at, time) = self.last?;
        Some(self.follow(clock, ViewTime(time + clock.now() - last_frame_at)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::Tick;

    #[test]
    fn a_small_error_is_worked_off_by_ticks_at_most_a_tenth_longer() {
        let (mut clock, mut pace) = (Clock::default(), Pace::default());
        let mut time = pace.follow(&clock, Tick(100).into());
        for tick in 1..=90 {
            clock.begin_frame(Tick(tick).elapsed());
            let next = pace.follow(&clock, Tick(102 + tick).into());
            assert!((1.0..=1.105).contains(&next.since(time)));
            time = next;
        }
        assert!(time.since(Tick(192).into()).abs() < 0.02);
    }
}
