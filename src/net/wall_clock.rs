//! The calendar date and time, real or simulated.
//!
//! The server reads this clock for timestamps and for the expiry of tokens, bans and certificates, so that a simulation
//! gives the same output in every run.
//!
//! A *simulation* is a run of `tickback sim`, which has the server and its bots in one process on a virtual clock.

use std::time::{SystemTime, UNIX_EPOCH};

use tokio::time::Instant;

/// The time at which every simulated run of the server starts, 2030-01-01T00:00:00Z, so that the run writes the same
/// files each time.
const VIRTUAL_START_US: i64 = 1_893_456_000_000_000;

/// A source of the date and time.
#[derive(Clone, Copy, Debug)]
pub(crate) enum WallClock {
    /// The system's clock.
    Real,
    /// A clock that reads `VIRTUAL_START_US` at the `Instant` that it holds, and then follows tokio's paused clock,
    /// which a simulation advances.
    Virtual(Instant),
}

impl WallClock {
    /// Returns the time in microseconds since 1970.
    pub(crate) fn now_us(self) -> i64 {
        match self {
            WallClock::Real => SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64),
            WallClock::Virtual(start) => VIRTUAL_START_US + start.elapsed().as_micros() as i64,
        }
    }

    /// Returns the time in whole seconds since 1970.
    pub(crate) fn now_s(self) -> i64 {
        self.now_us() / 1_000_000
    }

    /// Returns the time that this clock read, or will read, at `instant`, in microseconds since 1970.
    pub(crate) fn at_us(self, instant: Instant) -> i64 {
        let now = Instant::now();
        self.now_us() + instant.duration_since(now).as_micros() as i64 - now.duration_since(instant).as_micros() as i64
    }

    pub(crate) fn is_virtual(self) -> bool {
        matches!(self, WallClock::Virtual(_))
    }
}

/// Formats a time in microseconds since 1970 as RFC 3339 text, in UTC and to the millisecond. A time that is out of
/// range is shown as the start of 1970.
pub(crate) fn rfc3339(time_us: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_microsecond(time_us).unwrap_or_default())
}
