//! Counts the irregular inputs of a player, which are evidence of either a poor connection or a cheat. Each input
//! claims a view, which is the moment that was on the player's screen. The server counts the inputs, records the
//! counts, and publishes them in its metrics.

use serde::{Deserialize, Serialize};

/// The numbers of a player's inputs that were irregular in each of three ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IrregularInputs {
    /// The inputs that reached the server after the tick that they were for.
    pub(crate) late: u32,
    /// The inputs whose view broke a limit of lag compensation. The separate view of a shot is not counted here.
    pub(crate) clamped: u32,
    /// The inputs whose view was older than the player's recent lag allows, but which were accepted because the player
    /// had missed snapshots.
    pub(crate) starved: u32,
}

impl IrregularInputs {
    /// Returns each count with the name that it has in the metrics, the admin API's `/rooms` and `tickback replay`.
    pub(crate) fn named_counts(&self) -> [(&'static str, u64); 3] {
        [("late_inputs", self.late), ("clamped_inputs", self.clamped), ("starved_inputs", self.starved)]
            .map(|(name, count)| (name, count.into()))
    }
}
