//! Decides when a room *rests*. A room that has nothing to do but wait for players ticks only once in `RESTING_TICKS`,
//! so that it costs almost nothing. Any news, such as a join or a line of chat, brings back the full rate at once.

use crate::protocol::RESTING_TICKS;
use crate::time::{TICK_RATE, Tick};

/// How many ticks a room runs at the full rate after its last news, so that its answers can arrive.
const TICKS_BEFORE_REST: u32 = TICK_RATE;

/// How often a room ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pace {
    Full,
    Resting,
}

/// The count of a room's ticks in which nothing has happened.
#[derive(Default)]
pub(super) struct RestTimer {
    quiet_ticks: u32,
}

impl RestTimer {
    /// Counts a tick, in which the room was quiet or was not.
    pub(super) fn record_tick(&mut self, is_quiet: bool) {
        self.quiet_ticks = if is_quiet { self.quiet_ticks.saturating_add(1) } else { 0 };
    }

    pub(super) fn pace(&self) -> Pace {
        if self.quiet_ticks >= TICKS_BEFORE_REST { Pace::Resting } else { Pace::Full }
    }
}

/// Returns how many ticks a resting room skips, if `next` would be its next tick at the full rate. It rests until a
/// multiple of `RESTING_TICKS`, since even a congested client is sent a datagram in such a tick.
pub(super) fn ticks_to_skip(next: Tick) -> u64 {
    next.0.next_multiple_of(RESTING_TICKS) - next.0
}
