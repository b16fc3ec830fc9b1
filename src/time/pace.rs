//! Time sync by small changes of tick length.

use super::{Clock, SUBTICKS, ViewTime};

/// Past this error, creeping would take over half a second, so the time jumps.
const JUMP_AT: i64 = 3 * SUBTICKS;
/// An error is worked off over about this many ticks.
const SETTLE_TICKS: f32 = 8.0;
const MAX_SPEED_CHANGE: f32 = 0.1;

/// A time that follows a noisy target smoothly, by running up to 10% fast or slow.
#[derive(Clone, Debug, Default)]
#[doc(alias("time dilation"))]
pub struct Pace {
    /// Local time and paced time at the last frame.
    last: Option<(i64, i64)>,
}

impl Pace {
    /// The paced time for this frame. It jumps, either way, only when `target` is more than three ticks off.
    pub fn follow(&mut self, clock: &Clock, target: ViewTime) -> ViewTime {
        let time = self.last.map_or(target.0, |(then, time)| {
            let passed = (clock.now() - then) as f32 * clock.rate();
            let coasted = time + libm::roundf(passed) as i64;
            let error = target.0 - coasted;
            if error.abs() > JUMP_AT {
                return target.0;
            }
            let speed = (error as f32 / (SETTLE_TICKS * SUBTICKS as f32)).clamp(-MAX_SPEED_CHANGE, MAX_SPEED_CHANGE);
            coasted + (libm::roundf(passed * speed) as i64).clamp(-error.abs(), error.abs())
        });
        self.last = Some((clock.now(), time));
        ViewTime(time)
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
