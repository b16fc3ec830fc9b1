//! The options and the report of a sync test, which checks that a game's simulation is deterministic.
//!
//! A sync test plays frames, rolls back, simulates the same frames again and compares the states. `tickback synctest`
//! passes a `SyncTest` to `Mode::synctest`, and prints the `SyncReport` that the mode returns.

use std::fmt;

use serde::Serialize;

/// The options of a sync test, which checks that simulating the same frames twice gives the same state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncTest {
    /// The number of frames to play, over as many matches as are needed. The default is 10,000.
    pub frames: u32,
    /// The number of frames to roll back after each frame, from 1 to 128. The default is 8.
    pub depth: u32,
    /// The seed of the first match and of its inputs. Each later match uses the next number.
    pub seed: u64,
    /// The game's settings from a room of the config, as JSON. If this is `None`, the test uses the game's defaults.
    pub(crate) rules_json: Option<String>,
}

impl Default for SyncTest {
    fn default() -> SyncTest {
        SyncTest { frames: 10_000, depth: 8, seed: 0, rules_json: None }
    }
}

/// The result of a sync test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SyncReport {
    /// The number of players in each match.
    pub players: usize,
    /// The number of frames that were played.
    pub frames: u32,
    /// The number of frames that were simulated again and compared.
    pub resimulated: u64,
    /// The number of times that a player's input changed. A test in which no input changed proves little.
    pub input_changes: u64,
    /// The first desync, or `None` if the test passed.
    pub divergence: Option<Divergence>,
}

/// The first failure in a sync test. Either two runs of the same frame gave different states, or the frame's input or
/// state could not have been sent to another machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The match's seed. A test with this seed starts with that match.
    pub seed: u64,
    /// The number of the frame within the match.
    pub frame: u32,
    /// The path of the first field that differs, such as `players[1].x`. The path is empty if no part of the state can
    /// be singled out.
    pub field: String,
    /// The field's value in the first run.
    pub first: String,
    /// The field's value in the second run.
    pub second: String,
    /// Whether the runs differed only after the state had been serialised and loaded, as happens when serialisation
    /// skips a field.
    pub after_loading: bool,
    /// The reason that this frame's input or state cannot be sent, such as a size limit. If there is a reason, `field`,
    /// `first` and `second` are empty.
    pub unsendable: Option<String>,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Divergence { seed, frame, field, first, second, after_loading, unsendable } = self;
        if let Some(problem) = unsendable {
            return write!(f, "frame {frame} of seed {seed}: {problem}");
        }
        let field = if field.is_empty() { "the state" } else { field };
        let (when, advice) = match after_loading {
            true => ("after the state was saved and loaded", "serialise every field that a step reads"),
            false => ("when run again", "look for a clock, an unseeded generator, a hash map or a global"),
        };
        write!(f, "frame {frame} of seed {seed}: {field} was {first}, and {second} {when}; {advice}")
    }
}
