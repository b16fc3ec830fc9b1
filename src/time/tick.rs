//! The tick, which is the unit of a room's simulation time, and conversions between ticks and real time.
//!
//! A room is one running game on the server. Servers, clients and recordings all name moments by their tick.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The number of ticks per second, which is the same in every room.
pub const TICK_RATE: u32 = 60;

/// The number of subticks in one tick.
pub(crate) const SUBTICKS: i64 = 256;

const SUBTICKS_PER_S: i64 = SUBTICKS * TICK_RATE as i64;

/// The number of one simulation step on a room's clock. The number never wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u64")]
pub struct Tick(pub u64);

impl Tick {
    /// The last tick that can be deserialised, 580 years after tick 0. Refusing later ticks keeps all tick arithmetic
    /// clear of overflow.
    const LAST: u64 = 1 << 40;

    /// Returns how many ticks this tick is after `earlier`. The result is negative if this tick comes first.
    pub fn since(self, earlier: Tick) -> i64 {
        self.0.wrapping_sub(earlier.0) as i64
    }

    /// Returns this tick moved by `ticks`, or `None` if the result is before tick 0 or after `Tick::LAST`.
    pub(crate) fn offset(self, ticks: i64) -> Option<Tick> {
        Tick::try_from(self.0.checked_add_signed(ticks)?).ok()
    }

    /// Returns this tick's index in a ring buffer of `len` entries.
    pub(crate) fn ring_index(self, len: usize) -> usize {
        (self.0 % len as u64) as usize
    }

    /// Returns the time from tick 0 to this tick. The time is computed afresh from the tick's number, so rounding
    /// errors never accumulate.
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

/// Subtraction saturates at tick 0.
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

/// Returns the number of whole subticks in `duration`. A duration of over 136 years counts as 136 years.
pub(crate) fn subticks_in(duration: Duration) -> i64 {
    let seconds = duration.as_secs().min(u32::MAX.into()) as i64;
    seconds * SUBTICKS_PER_S + i64::from(duration.subsec_nanos()) * SUBTICKS_PER_S / 1_000_000_000
}

/// Returns the whole number of ticks that is nearest to `ms` milliseconds.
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
