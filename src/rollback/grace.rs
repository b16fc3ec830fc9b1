//! Decides how long the room waits for one player's overdue inputs before it replaces them.
//!
//! Waiting keeps an honest player's inputs through a burst of packet loss or a spike of latency. It also lets a cheat
//! see its opponent's inputs before it commits its own. So each player has a [`GraceBudget`], which pays for every tick
//! that every input is waited for, and which bounds how late the player can be on average.

/// The longest that an input is waited for, in ticks. A burst of losses with a mean length of 3 outlasts this wait less
/// than once in 100 times.
pub(super) const MAX_GRACE_TICKS: u32 = 12;
/// The budget that a player earns in each tick.
const EARNED_PER_TICK: u32 = 1;
/// The price of waiting one tick for one input. A player has one input in each tick, so its inputs can be half a tick
/// late on average.
const PRICE: u32 = 2;
/// The most budget that a player can save up, which takes six seconds. It pays for two gaps of the whole grace period.
const MAX_BUDGET: u32 = 180 * PRICE;

/// A token bucket of waiting time.
#[derive(Debug)]
pub(super) struct GraceBudget {
    budget: u32,
    /// Whether the budget has run out, and no input has been on time since. Such a player is frozen or gone, or is
    /// always late, so the room does not wait for it at all.
    is_exhausted: bool,
}

impl Default for GraceBudget {
    fn default() -> GraceBudget {
        GraceBudget { budget: MAX_BUDGET, is_exhausted: false }
    }
}

impl GraceBudget {
    /// Pays for the room to wait one more tick for as many as `overdue_inputs`. Returns how many inputs were paid for,
    /// which is all or none. Call this once in each tick.
    pub(super) fn pay_for_tick(&mut self, overdue_inputs: u32) -> u32 {
        self.budget = (self.budget + EARNED_PER_TICK).min(MAX_BUDGET);
        match self.budget.checked_sub(overdue_inputs * PRICE) {
            Some(rest) if !self.is_exhausted => {
                self.budget = rest;
                overdue_inputs
            }
            _ => {
                self.is_exhausted = true;
                0
            }
        }
    }

    /// Notes that an input has arrived before it was overdue, so the player may be waited for again.
    pub(super) fn note_punctual_input(&mut self) {
        self.is_exhausted = false;
    }
}
