//! The tick, and conversions between ticks and seconds.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Ticks per second, in every room.
pub const TICK_RATE: u32 = 60;

/// Subticks in one tick.
pub(crate) const SUBTICKS: i64 = 256;

const SUBTICKS_PER_S: i64 = SUBTICKS * TICK_RATE as i64;

/// One step of a room's clock. It never wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u64")]
pub struct Tick(pub u64);

impl Tick {
    /// The last tick that decodes, 580 years in. Refusing later ones keeps all tick arithmetic clear of overflow.
    const LAST: u64 = 1 << 40;

    /// How many ticks this one is after `earlier`; negative if it is before.
    pub fn since(self, earlier: Tick) -> i64 {
        self.0.wrapping_sub(earlier.0) as i64
    }

    /// The tick `ticks` away, if there is one.
    pub(crate) fn offset(self, ticks: i64) -> Option<Tick> {
        Tick::try_from(self.0.checked_add_signed(ticks)?).ok()
    }

    /// This tick's place in a ring of `len` entries.
    pub(crate) fn ring_index(self, len: usize) -> usize {
        (self.0 % len as u64) as usize
    }

    /// The time from tick 0 to this tick. It is computed whole each time, so rounding never accumulates.
    pub fn elapsed(self) -> Duration {
        let rate = u64::from(TICK_RATE);
        Duration::new(self.0 / rate, (self.0 % rate * 1_000_000_000).div_ceil(rate) as u32)
    }
}

impl TryFrom<u64> for Tick {
    type Error = &'static str;

    fn try_from(tick: u64) -> Result<Self, Self::Error> {
        if tick <= Tick::LAST { Ok(Tick(tick)) } else { Err("the tick is out of range") }
    }
}

impl Add<u64> for Tick {
    type Output = Tick;

    fn add(self, ticks: u64) -> Tick {
        Tick(self.0.saturating_add(ticks))
    }
}

/// Stops at tick 0.
impl Sub<u64> for Tick {
    type Output = Tick;

    fn sub(self, ticks: u64) -> Tick {
        Tick(self.0.saturating_sub(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Whole subticks in `duration`, which counts as 136 years at most.
pub(crate) fn subticks_in(duration: Duration) -> i64 {
    let seconds = duration.as_secs().min(u32::MAX.into()) as i64;
    seconds * SUBTICKS_PER_S + i64::from(duration.subsec_nanos()) * SUBTICKS_PER_S / 1_000_000_000
}

/// The nearest whole number of ticks to `ms` milliseconds.
pub fn ticks_in_ms(ms: u32) -> u64 {
    (u64::from(ms) * u64::from(TICK_RATE) + 500) / 1000
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_of_ticks_is_exactly_a_year() {
        let year_s = 365 * 24 * 3600;
        assert_eq!(Tick(year_s * 60).elapsed(), Duration::from_secs(year_s));
    }

    #[test]
    fn a_ticks_time_is_a_whole_number_of_subticks() {
        assert_eq!(subticks_in(Tick(7).elapsed()), 7 * 256);
    }

    #[test]
    fn a_tick_beyond_the_last_does_not_decode() {
        assert!(postcard::from_bytes::<Tick>(&postcard::to_stdvec(&u64::MAX).unwrap()).is_err());
    }
}
