//! One MCAP file for each match. `docs/recordings.md` specifies it.
//!
//! A room's [`Recorder`] gathers a second of records and hands it to the [`Archive`], whose thread compresses and
//! writes it. A [`Reader`] gives the segments back, as far as the file is whole.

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
pub(crate) use self::reader::{Entry, FileEnd, OpenError, Place, Reader};
pub(crate) use self::recorder::Recorder;
pub(crate) use self::store::Limits;
use crate::geometry::Level;
use crate::time::Tick;

/// The format that this build writes, and the newest that it reads.
pub(crate) const VERSION: u32 = 2;

/// What MCAP's own header calls our files.
const PROFILE: &str = "tickback";

/// No message but the level is longer.
const MAX_MESSAGE_BYTES: usize = 8 << 20;

/// MCAP's channels. Their numbers are part of the format.
mod channel {
    pub(super) const HEADER: u16 = 1;
    pub(super) const LEVEL: u16 = 2;
    pub(super) const SEGMENT: u16 = 3;
    pub(super) const GAP: u16 = 4;
    pub(super) const RESULT: u16 = 5;

    /// Each with its topic and encoding.
    pub(super) const ALL: [(u16, &str, &str); 5] = [
        (HEADER, "header", "json"),
        (LEVEL, "level", "tickback.level"),
        (SEGMENT, "segment", "tickback.segment"),
        (GAP, "gap", "json"),
        (RESULT, "result", "json"),
    ];
}

/// What a recording says of its match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) version: u32,
    pub(crate) match_id: String,
    pub(crate) room: String,
    /// In RFC 3339.
    pub(crate) started: String,
    /// The tick at `started`.
    pub(crate) tick: Tick,
    pub(crate) mode: String,
    /// A mode that can stand in for `mode` in a program that lacks it.
    pub(crate) built_on: Option<String>,
    pub(crate) revision: u32,
    /// The length of the level's message; 0 if there is none.
    pub(crate) level_bytes: usize,
    pub(crate) rules: serde_json::Value,
}

/// All that is written before a match's first segment.
#[derive(Debug)]
struct Opening {
    header: Header,
    level: Option<Arc<Level>>,
}

/// Ticks that were played and are not in the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gap {
    pub(crate) first: Tick,
    pub(crate) last: Tick,
    /// Why the first of them was lost: `slow_disk`, `disk_error`, `size_cap` or `too_large`.
    pub(crate) cause: String,
}

impl Gap {
    /// Makes `gap` cover this one as well, which must be the later.
    fn merge_into(self, gap: &mut Option<Gap>) {
        let last = self.last;
        gap.get_or_insert(self).last = last;
    }
}

/// One segment on its way to the disk.
#[derive(Debug)]
struct Batch {
    /// Counts a match's segments from 0, those that were lost included.
    sequence: u32,
    first: Tick,
    last: Tick,
    body: Vec<u8>,
}

impl Batch {
    fn lost(&self, cause: &str) -> Gap {
        Gap { first: self.first, last: self.last, cause: cause.into() }
    }
}
