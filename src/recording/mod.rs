//! Writes and reads recordings. A recording is one MCAP file (a container of timestamped messages) that holds one
//! match, in the format that `docs/recordings.md` specifies.
//!
//! A room (one game session) gathers about a second of ticks into a *segment*. The room's [`Recorder`] hands the
//! segment to the [`Archive`], whose thread compresses and writes it. The `replay` and `inspect` commands get the
//! segments back from a [`Reader`], which reads as much of a file as is intact.

mod archive;
mod chunk;
mod mcap_file;
mod reader;
mod recorder;
mod store;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::archive::{Archive, Counters};
pub(crate) use self::reader::{ChunkLocation, Entry, FileEnd, OpenError, Reader};
pub(crate) use self::recorder::Recorder;
pub(crate) use self::store::Limits;
use crate::geometry::Level;
use crate::time::Tick;

/// The version of the format that this build writes, which is also the newest version that it reads.
pub(crate) const VERSION: u32 = 3;

/// The profile name in MCAP's own header, which marks a file as a tickback recording.
const PROFILE: &str = "tickback";

/// The size limit of every message in a recording, except the level, which is the map's geometry.
const MAX_MESSAGE_BYTES: usize = 8 << 20;

/// The ids of the MCAP channels, one for each type of message. The ids are part of the format.
mod channel {
    pub(super) const HEADER: u16 = 1;
    pub(super) const LEVEL: u16 = 2;
    pub(super) const SEGMENT: u16 = 3;
    pub(super) const GAP: u16 = 4;
    pub(super) const RESULT: u16 = 5;

    /// The id, topic and encoding of every channel.
    pub(super) const ALL: [(u16, &str, &str); 5] = [
        (HEADER, "header", "json"),
        (LEVEL, "level", "tickback.level"),
        (SEGMENT, "segment", "tickback.segment"),
        (GAP, "gap", "json"),
        (RESULT, "result", "json"),
    ];
}

/// The first message of a recording, which identifies the match and the rules that it was played under.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    /// The version of the format that a reader needs for this file.
    pub(crate) version: u32,
    pub(crate) match_id: String,
    pub(crate) room: String,
    /// The wall-clock time at which the match started, in RFC 3339.
    pub(crate) started: String,
    /// The room's tick at the time `started`.
    pub(crate) tick: Tick,
    /// The name of the game mode.
    pub(crate) mode: String,
    /// The mode that `mode` extends. A program that lacks `mode` checks and shows the recording with this mode instead.
    pub(crate) built_on: Option<String>,
    /// The version of the mode's simulation when the match was played.
    pub(crate) revision: u32,
    /// The length of the level's message, or 0 if the match has no level.
    pub(crate) level_bytes: usize,
    /// The mode's settings for this match.
    pub(crate) rules: serde_json::Value,
}

/// The messages that are written before a match's first segment.
#[derive(Debug)]
struct Preamble {
    header: Header,
    level: Option<Arc<Level>>,
}

/// A range of ticks, from `first` to `last` inclusive, that were played but are missing from the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gap {
    pub(crate) first: Tick,
    pub(crate) last: Tick,
    /// Why the first tick was lost: `slow_disk`, `disk_error`, `size_cap` or `too_large`. A replay reports `missing`
    /// for a gap that the file does not mark.
    pub(crate) cause: String,
}

impl Gap {
    /// Extends the `earlier` gap to the end of this gap, keeping its cause. If `earlier` is `None`, stores this gap
    /// there.
    fn merge_into(self, earlier: &mut Option<Gap>) {
        let last = self.last;
        earlier.get_or_insert(self).last = last;
    }
}

/// An encoded segment that is waiting to be written. It covers the ticks from `first` to `last` inclusive.
#[derive(Debug)]
struct PendingSegment {
    /// The segment's number within its match, from 0. Lost segments use up numbers too.
    sequence: u32,
    first: Tick,
    last: Tick,
    body: Vec<u8>,
}

impl PendingSegment {
    /// Returns the gap that this segment leaves if it cannot be written.
    fn to_gap(&self, cause: &str) -> Gap {
        Gap { first: self.first, last: self.last, cause: cause.into() }
    }
}
