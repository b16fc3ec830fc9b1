//! What a player's inputs tell of its link, or of its honesty.

use serde::{Deserialize, Serialize};

/// Counts of inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// They came after their ticks.
    pub(crate) late: u32,
    /// Their own views, as opposed to their shots', broke a bound.
    pub(crate) clamped: u32,
    /// Their views were too old for the player's recent lag, and missing snapshots excused that.
    pub(crate) starved: u32,
}

impl Evidence {
    /// Each count under its name in the metrics, `/rooms` and `replay`.
    pub(crate) fn named(&self) -> [(&'static str, u64); 3] {
        [("late_inputs", self.late), ("clamped_inputs", self.clamped), ("starved_inputs", self.starved)]
            .map(|(name, count)| (name, count.into()))
    }
}
