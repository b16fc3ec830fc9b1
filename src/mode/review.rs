//! How a mode reads its own recordings, for `tickback replay` and `tickback inspect`.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{Extensions, Segment};
use crate::geometry::Level;
use crate::protocol::{Malformed, PlayerId, text};

use crate::time::Tick;

/// The most marks, and the most notes of each kind, that are kept from one segment.
const MAX_KEPT: usize = 4096;
const MAX_NOTE_BYTES: usize = 512;

/// What a recording says of its match, and what is being asked of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recorded {
    /// The version of the recording format that the file has.
    pub version: u32,
    /// The mode's [`revision`](super::Mode::revision) when the match was played.
    pub revision: u32,
    /// The blueprint's [`level`](super::Blueprint::level).
    pub level: Option<Arc<Level>>,
    /// The window that `--max-rewind-ms` asks about.
    pub other_window: Option<Duration>,
    pub(crate) rules: serde_json::Value,
}

impl Recorded {
    /// The blueprint's [`rules`](super::Blueprint::rules). They come from a file, so check them.
    pub fn rules<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules).map_err(|_| Malformed)
    }
}

/// The reader of one recording. Its input comes from a file, so no bytes may make it panic.
#[doc(alias("demo", "replay"))]
pub trait Review: Send {
    /// Plays a segment again and reports what it finds. Segments come in order, each once.
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed>;

    /// A segment as JSON for the inspector, which asks for them in any order. Give an array with an object for each
    /// moment, each with a `tick`. The page shows the one under its playhead.
    fn describe(&self, segment: &Segment) -> Result<String, Malformed> {
        let _ = segment;
        Ok("[]".into())
    }

    /// What the inspector needs for the whole match, as a JSON object.
    fn scenery(&self) -> String {
        "{}".into()
    }

    /// Adds whatever else the review offers to the tools that read a recording. A shooter's adds a
    /// [`ShotReviewer`](crate::shots::ShotReviewer).
    fn extend(&self, extensions: &mut Extensions) {
        let _ = extensions;
    }
}

/// Something to be said of one tick.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Note {
    pub(crate) tick: Tick,
    pub(crate) player: Option<PlayerId>,
    pub(crate) text: String,
}

/// Notes of one kind: all are counted, and the first are kept.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub(crate) count: u64,
    pub(crate) kept: Vec<Note>,
}

impl Notes {
    fn add(&mut self, tick: Tick, player: Option<PlayerId>, what: impl Display) {
        self.count += 1;
        if self.kept.len() < MAX_KEPT {
            self.kept.push(Note { tick, player, text: text::clean(&what.to_string(), MAX_NOTE_BYTES) });
        }
    }
}

/// What a [`Review`] found in one segment.
#[derive(Debug, Default)]
pub struct Findings {
    pub(crate) agreed: u64,
    pub(crate) differences: Notes,
    pub(crate) unchecked: Notes,
    pub(crate) marks: Vec<(Tick, PlayerId, &'static str)>,
    pub(crate) counts: Vec<(Tick, PlayerId, &'static str, u64)>,
    /// Findings of other kinds, such as the deaths in a shooter.
    pub extensions: Extensions,
}

impl Findings {
    /// One recorded thing, such as a verdict or a frame, came out the same again.
    pub fn agrees(&mut self) {
        self.agreed += 1;
    }

    /// One came out differently, which makes `replay` fail.
    pub fn differs(&mut self, tick: Tick, player: Option<PlayerId>, how: impl Display) {
        self.differences.add(tick, player, how);
    }

    /// One could not be played again.
    pub fn unchecked(&mut self, tick: Tick, player: Option<PlayerId>, why: impl Display) {
        self.unchecked.add(tick, player, why);
    }

    /// Something happened to a player. `replay` counts it under `kind`, and the inspector lists it and marks it on the
    /// timeline. A mode can use 32 kinds.
    pub fn mark(&mut self, tick: Tick, player: PlayerId, kind: &'static str) {
        if self.marks.len() < 16 * MAX_KEPT {
            self.marks.push((tick, player, kind));
        }
    }

    /// Adds to one of a player's columns in `replay`'s table, for what happens too often to [`mark`](Self::mark). A mode
    /// can use 32 names.
    pub fn count(&mut self, tick: Tick, player: PlayerId, name: &'static str, amount: u64) {
        if self.counts.len() < 16 * MAX_KEPT {
            self.counts.push((tick, player, name, amount));
        }
    }
}
