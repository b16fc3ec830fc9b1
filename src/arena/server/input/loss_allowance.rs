//! Tracks how much of a player's unsteady lag is explained by packet loss. The input queue and the lag tracker consult
//! it.
//!
//! A client that has lost snapshots shows an old *view* (the past moment that is on its screen), and a client whose
//! inputs were held up fires late. A cheat can fake either to choose the moment that lag compensation rewinds to for
//! its shots. So the server accepts each only while QUIC reports matching packet loss. It accepts a little more
//! lateness than that, since a game that hitches is late even on a perfect connection.

use crate::time::TICK_RATE;

/// Each missed datagram excuses this many inputs, since a run of losses is noticed a little after the run begins.
const INPUTS_PER_MISS: u32 = 2;
/// The most inputs that missed datagrams can excuse at one time.
const MAX_EXCUSED_INPUTS: u32 = 2 * TICK_RATE;
/// The allowances lose one part in this many each second, so that old packet loss excuses nothing.
const DECAY_DIVISOR: u32 = 4;
/// The most late inputs that are accepted without packet loss, which is a hitch of half a second.
const MAX_HITCH_INPUTS: u32 = 30;
/// The allowance for hitches regains one input in this many ticks.
const TICKS_PER_HITCH_INPUT: u32 = 20;

/// How many more irregular inputs the server will accept from one player.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LossAllowance {
    /// How many more inputs may have a starved view, which is a view that is old because snapshots were lost.
    starved_views: u32,
    /// How many more late inputs packet loss explains.
    late_inputs: u32,
    /// How many more late inputs are accepted without packet loss.
    hitch_inputs: u32,
    /// The connection's count of missed datagrams, as of the last tick.
    missed: u64,
    /// The number of ticks since the allowances last decayed.
    ticks: u32,
}

impl Default for LossAllowance {
    fn default() -> LossAllowance {
        LossAllowance { starved_views: 0, late_inputs: 0, hitch_inputs: MAX_HITCH_INPUTS, missed: 0, ticks: 0 }
    }
}

impl LossAllowance {
    /// Tops up and decays the allowances. Call this once in each tick, with the connection's total of `missed`
    /// datagrams.
    pub(crate) fn tick(&mut self, missed: u64) {
        let newly_missed = missed.saturating_sub(self.missed).min(MAX_EXCUSED_INPUTS.into()) as u32;
        self.missed = missed;
        self.ticks = (self.ticks + 1) % TICK_RATE;
        for allowance in [&mut self.starved_views, &mut self.late_inputs] {
            if self.ticks == 0 {
                *allowance -= allowance.div_ceil(DECAY_DIVISOR);
            }
            *allowance = (*allowance + INPUTS_PER_MISS * newly_missed).min(MAX_EXCUSED_INPUTS);
        }
        self.hitch_inputs =
            (self.hitch_inputs + u32::from(self.ticks.is_multiple_of(TICKS_PER_HITCH_INPUT))).min(MAX_HITCH_INPUTS);
    }

    /// Returns the same allowances for a new connection, whose count of missed datagrams starts from zero.
    pub(crate) fn reconnected(self) -> LossAllowance {
        LossAllowance { missed: 0, ..self }
    }

    /// Returns whether the connection has ever missed a datagram.
    pub(crate) fn has_missed_any(&self) -> bool {
        self.missed > 0
    }

    /// Returns whether packet loss can excuse another starved view.
    pub(crate) fn allows_starved_view(&self) -> bool {
        self.starved_views > 0
    }

    /// Spends the allowance for one starved view.
    pub(crate) fn spend_starved_view(&mut self) {
        self.starved_views = self.starved_views.saturating_sub(1);
    }

    /// Spends the allowances on a number of `inputs` that came late together. The allowance for packet loss is spent
    /// first, and then the allowance for hitches. Returns whether the allowances covered them all.
    pub(crate) fn cover_lateness(&mut self, inputs: u32) -> bool {
        let unexplained = inputs.saturating_sub(self.late_inputs);
        let is_covered = unexplained <= self.hitch_inputs;
        self.late_inputs = self.late_inputs.saturating_sub(inputs);
        self.hitch_inputs = self.hitch_inputs.saturating_sub(unexplained);
        is_covered
    }
}
