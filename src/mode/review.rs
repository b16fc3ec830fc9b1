//! The interface through which a game mode reads its own recordings.
//!
//! `tickback replay` and `tickback inspect` describe a recording's header in a `Recorded`, and ask the mode for a
//! `Review`. They then pass the review each segment (about one second) of the recording. The review simulates the
//! segment again, and reports in `Findings` whether the outcome matches the recording. The inspector is the web page
//! that plays a recording back.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{Extensions, Segment};
use crate::geometry::Level;
use crate::protocol::{Malformed, PlayerId, text};
use crate::time::Tick;

/// The most notes of each kind that are kept from one segment.
const MAX_NOTES: usize = 4096;
/// The most marks, and the most counts, that are kept from one segment.
const MAX_MARKS_OR_COUNTS: usize = 16 * MAX_NOTES;
const MAX_NOTE_BYTES: usize = 512;

/// The facts from a recording's header, and the options that the user gave for its review.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recorded {
    /// The version of the recording format that the file has.
    pub version: u32,
    /// The mode's [`revision`](super::Mode::revision) when the match was played.
    pub revision: u32,
    /// The [`level`](super::Blueprint::level) on which the match was played, if the mode has a level.
    pub level: Option<Arc<Level>>,
    /// The value of `tickback replay --max-rewind-ms`, which asks how the match would have gone with another limit on
    /// lag compensation. A mode that has no such limit ignores this field.
    pub other_window: Option<Duration>,
    /// The room's rules, which are the mode's settings for the match.
    pub(crate) rules: serde_json::Value,
}

impl Recorded {
    /// Decodes the room's [`rules`](super::Blueprint::rules) as a `T`. The rules come from an untrusted file, so
    /// validate them before use.
    pub fn rules<T: DeserializeOwned>(&self) -> Result<T, Malformed> {
        T::deserialize(&self.rules).map_err(|_| Malformed)
    }
}

/// A mode's reader for one recording. The input comes from an untrusted file, so a review must not panic on any bytes.
#[doc(alias("demo", "replay"))]
pub trait Review: Send {
    /// Simulates `segment` again, and reports the outcome in `findings`. Each segment is checked once, in order.
    /// Returns an error if the segment's records cannot be decoded.
    fn check(&mut self, segment: &Segment, findings: &mut Findings) -> Result<(), Malformed>;

    /// Returns `segment` as JSON for the inspector, which asks for segments in any order. Return an array that has one
    /// object for each moment, and give each object a `tick`. The inspector shows the object at its playhead.
    fn describe(&self, segment: &Segment) -> Result<String, Malformed> {
        let _ = segment;
        Ok("[]".into())
    }

    /// Returns a JSON object with the data that the inspector needs throughout the match, and that no segment repeats.
    /// The default is an empty object.
    fn scenery(&self) -> String {
        "{}".into()
    }

    /// Adds to `extensions` any further services that this review offers to the tools that read recordings, such as a
    /// reader of shots. A tool looks up each service by its type.
    fn extend(&self, extensions: &mut Extensions) {
        let _ = extensions;
    }
}

/// A message about one tick of a recording, and optionally about one player.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Note {
    pub(crate) tick: Tick,
    pub(crate) player: Option<PlayerId>,
    pub(crate) text: String,
}

/// The notes of one kind from one segment.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// The number of notes, including the notes that were not kept.
    pub(crate) count: u64,
    /// The first `MAX_NOTES` notes.
    pub(crate) kept: Vec<Note>,
}

impl Notes {
    /// Counts a note. If there is space, keeps the note's `message`, with its control characters replaced, and cut to
    /// `MAX_NOTE_BYTES`.
    fn add(&mut self, tick: Tick, player: Option<PlayerId>, message: impl Display) {
        self.count += 1;
        if self.kept.len() < MAX_NOTES {
            self.kept.push(Note { tick, player, text: text::clean(&message.to_string(), MAX_NOTE_BYTES) });
        }
    }
}

/// The results of a [`Review`] for one segment.
#[derive(Debug, Default)]
pub struct Findings {
    /// The number of recorded outcomes that the review reproduced.
    pub(crate) agreed: u64,
    /// The outcomes that came out differently.
    pub(crate) differences: Notes,
    /// The outcomes that could not be simulated again.
    pub(crate) unchecked: Notes,
    /// The facts that the user should read, although they are no fault of the replay.
    pub(crate) remarks: Notes,
    /// The tick, the player and the kind of each call to `mark`.
    pub(crate) marks: Vec<(Tick, PlayerId, &'static str)>,
    /// The tick, the player, the name and the amount of each call to `count`.
    pub(crate) counts: Vec<(Tick, PlayerId, &'static str, u64)>,
    /// The description of each tick, if `tickback replay --trace` has asked for them.
    pub(crate) trace: Option<Vec<(Tick, serde_json::Value)>>,
    /// Findings that are specific to one kind of game, stored by type.
    pub extensions: Extensions,
}

impl Findings {
    /// Reports that one recorded outcome, such as the state after a frame, came out the same when simulated again.
    pub fn agrees(&mut self) {
        self.agreed += 1;
    }

    /// Reports that a recorded outcome at `tick` came out differently, which makes `tickback replay` fail. `how`
    /// describes the difference.
    pub fn differs(&mut self, tick: Tick, player: Option<PlayerId>, how: impl Display) {
        self.differences.add(tick, player, how);
    }

    /// Reports that a recorded outcome at `tick` could not be simulated again. `why` gives the reason.
    pub fn unchecked(&mut self, tick: Tick, player: Option<PlayerId>, why: impl Display) {
        self.unchecked.add(tick, player, why);
    }

    /// Reports a fact about `tick` for `tickback replay` to print, such as where two clients' states differed. A remark
    /// does not make the replay fail.
    pub fn remark(&mut self, tick: Tick, player: Option<PlayerId>, text: impl Display) {
        self.remarks.add(tick, player, text);
    }

    /// Returns whether `tickback replay --trace` wants a [description](Self::trace) of each tick.
    pub fn is_tracing(&self) -> bool {
        self.trace.is_some()
    }

    /// Describes `tick` for `tickback replay --trace`, if that [was asked for](Self::is_tracing). Describe the ticks in
    /// order, each once. The keys of the JSON object `description`, such as `players`, `entities` and `events`, are
    /// added to the tick's line, and each of its `players` gets the `name` that goes with its `id`.
    pub fn trace(&mut self, tick: Tick, description: serde_json::Value) {
        if let Some(trace) = &mut self.trace {
            trace.push((tick, description));
        }
    }

    /// Reports a notable event for `player` at `tick`. `tickback replay` counts the event under `kind`, and the
    /// inspector lists the event and marks it on the timeline. A mode can use 32 kinds.
    pub fn mark(&mut self, tick: Tick, player: PlayerId, kind: &'static str) {
        if self.marks.len() < MAX_MARKS_OR_COUNTS {
            self.marks.push((tick, player, kind));
        }
    }

    /// Adds `amount` to the column `name` of `player`'s row in the table that `tickback replay` prints. Use this method
    /// for events that are too frequent to [`mark`](Self::mark). A mode can use 32 names.
    pub fn count(&mut self, tick: Tick, player: PlayerId, name: &'static str, amount: u64) {
        if self.counts.len() < MAX_MARKS_OR_COUNTS {
            self.counts.push((tick, player, name, amount));
        }
    }
}
