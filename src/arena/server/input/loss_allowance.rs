//! How much of a player's unsteady lag its link explains.
//!
//! A client that has lost snapshots shows an old picture, and one whose inputs were held up fires late. A cheat can
//! stage either to choose its pictures. So each is believed only as far as the transport has seen datagrams go missing,
//! and lateness a little further, since a game that hitches is late on a perfect link.

use crate::time::TICK_RATE;

/// Each missed datagram excuses this many inputs, since a run of them is noticed a little after it begins.
const PER_MISS: u32 = 2;
const MOST: u32 = 2 * TICK_RATE;
/// What the link explains loses a quarter in each second, so that old trouble excuses nothing.
const FADE: u32 = 4;
/// Late inputs that need no explaining: a hitch of half a second, and then one in every twenty ticks.
const MOST_HITCH: u32 = 30;
const TICKS_PER_HITCH: u32 = 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LossAllowance {
    /// How many more inputs may show a starved view, and how many may be late.
    starved: u32,
    late: u32,
    hitch: u32,
    /// As of the last [`Link`](crate::mode::Link).
    missed: u64,
    ticks: u32,
}

impl Default for LossAllowance {
    fn default() -> LossAllowance {
        LossAllowance { starved: 0, late: 0, hitch: MOST_HITCH, missed: 0, ticks: 0 }
    }
}

impl LossAllowance {
    /// Call it once in each tick, with the connection's count of missed datagrams.
    pub(crate) fn tick(&mut self, missed: u64) {
        let new = missed.saturating_sub(std::mem::replace(&mut self.missed, missed)).min(MOST.into()) as u32;
        self.ticks = (self.ticks + 1) % TICK_RATE;
        for left in [&mut self.starved, &mut self.late] {
            *left -= if self.ticks == 0 { left.div_ceil(FADE) } else { 0 };
            *left = (*left + PER_MISS * new).min(MOST);
        }
        self.hitch = (self.hitch + u32::from(self.ticks.is_multiple_of(TICKS_PER_HITCH))).min(MOST_HITCH);
    }

    /// For a new connection, whose count starts again.
    pub(crate) fn reconnected(self) -> LossAllowance {
        LossAllowance { missed: 0, ..self }
    }

    pub(crate) fn has_missed_any(&self) -> bool {
        self.missed > 0
    }

    pub(crate) fn may_starve(&self) -> bool {
        self.starved > 0
    }

    pub(crate) fn starve(&mut self) {
        self.starved = self.starved.saturating_sub(1);
    }

    /// Spends what there is on `inputs` that came late together, and returns whether it was enough.
    pub(crate) fn cover_lateness(&mut self, inputs: u32) -> bool {
        let unexplained = inputs.saturating_sub(self.late);
        let is_covered = unexplained <= self.hitch;
        (self.late, self.hitch) = (self.late.saturating_sub(inputs), self.hitch.saturating_sub(unexplained));
        is_covered
    }
}
