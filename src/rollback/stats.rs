//! The counters that show how well a rollback client is running. Games show them in a debug overlay, and bots add them
//! to their report.

use super::Advance;
use crate::mode::Tally;

/// A rollback client's counters, totalled over all of its matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of frames that were confirmed.
    pub frames: u64,
    /// The number of rollbacks.
    pub rollbacks: u64,
    /// The number of frames that all of the rollbacks resimulated.
    pub resimulated_frames: u64,
    /// The most frames that one rollback resimulated.
    pub max_rollback: u32,
    /// The number of frames that the latest rollback resimulated.
    pub last_rollback: u32,
    /// The number of ticks in which the game could not advance.
    pub stalls: u64,
    /// The number of this client's inputs that reached the server after they were due, and were still used.
    pub late_inputs: u64,
    /// The number of this client's inputs that were so late that the server replaced them.
    pub replaced_inputs: u64,
    /// The number of times that the server found this client's checksum to differ.
    pub desyncs: u64,
    /// The game's own count of the local players' hits, in confirmed frames.
    pub hits_landed: u64,
    /// The input delay that is in use now, in frames.
    pub input_delay: u32,
    /// The sum of the client's foresight over `foresight_samples` ticks. *Foresight* is how many frames the other
    /// players' known inputs reach past the input that the client is choosing. It is negative for an honest player.
    foresight_sum: i64,
    foresight_samples: u64,
    /// The most foresight in any one tick, or 0.
    max_foresight: i64,
}

impl Stats {
    /// Returns the mean number of frames that a rollback resimulated, or 0 if there has been no rollback.
    pub fn mean_rollback(&self) -> f64 {
        self.resimulated_frames as f64 / self.rollbacks.max(1) as f64
    }

    /// Adds these counters to `tally`, which holds a group of bots' totals. Call this from the `report` of your own
    /// [`Bot`](crate::mode::Bot).
    pub fn report(&self, tally: &mut Tally) {
        tally.add("frames", self.frames);
        tally.add("rollbacks", self.rollbacks);
        tally.share("mean_rollback", [self.resimulated_frames, self.rollbacks]);
        tally.max("max_rollback", self.max_rollback.into());
        tally.add("stalls", self.stalls);
        tally.add("late_inputs", self.late_inputs);
        tally.add("replaced_inputs", self.replaced_inputs);
        tally.add("desyncs", self.desyncs);
        tally.add("hits_landed", self.hits_landed);
        tally.max("input_delay", self.input_delay.into());
        tally.mean("mean_foresight", self.foresight_sum as f64, self.foresight_samples);
        tally.max("max_foresight", self.max_foresight as f64);
    }

    /// Counts the rollback that `advance` made, if it made one.
    pub(super) fn count_rollback(&mut self, advance: Advance) {
        if let Some(rollback) = advance.rollback {
            self.rollbacks += 1;
            self.resimulated_frames += u64::from(rollback.depth);
            self.max_rollback = self.max_rollback.max(rollback.depth);
            self.last_rollback = rollback.depth;
        }
    }

    /// Counts one tick in which the client had `frames` of foresight.
    pub(super) fn count_foresight(&mut self, frames: i64) {
        self.foresight_sum += frames;
        self.foresight_samples += 1;
        self.max_foresight = self.max_foresight.max(frames);
    }
}
