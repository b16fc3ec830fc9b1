//! What a sync test is asked, and what it finds.

use std::fmt;

use serde::Serialize;

/// How long and how deep to test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SyncTest {
    /// How many frames to play, over as many matches as that takes. The default is 10,000.
    pub frames: u32,
    /// How far to roll back after each frame, from 1 to 128. The default is 8.
    pub depth: u32,
    /// The seed of the first match and its inputs. Each later match takes the next number.
    pub seed: u64,
    /// The rules of a configured room, to use in place of the mode's defaults.
    pub(crate) rules_json: Option<String>,
}

impl Default for SyncTest {
    fn default() -> SyncTest {
        SyncTest { frames: 10_000, depth: 8, seed: 0, rules_json: None }
    }
}

/// What a sync test did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SyncReport {
    /// How many played.
    pub players: usize,
    /// Frames played.
    pub frames: u32,
    /// Frames simulated again and compared.
    pub resimulated: u64,
    /// How often a player's input changed. With none, the test says little.
    pub input_changes: u64,
    /// The first difference, if there was one.
    pub divergence: Option<Divergence>,
}

/// Where two runs of the same frame first differed, or where a frame could not have been sent to another machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The match's seed. A test with this seed starts with that match.
    pub seed: u64,
    /// The frame of that match.
    pub frame: u32,
    /// The first field that differs, such as `fighters[1].x`. It is empty if no part of the state can be singled out.
    pub field: String,
    /// Its value in the first run.
    pub first: String,
    /// Its value in the second.
    pub second: String,
    /// Whether the runs differed only once the state had been serialised and loaded, as when a field is left out.
    pub after_loading: bool,
    /// Why an input or the state of this frame cannot be sent, such as the limit that it is over. If this is given, the
    /// field and its values are empty.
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
