//! Opens the recording of a rollback match, so that a game can play the match back with its own code.
//!
//! ```no_run
//! use tickback::duel::Duel;
//!
//! let recorded = tickback::playback::open("recordings/match.mcap")?;
//! let last = recorded.play::<Duel>(|confirmed| println!("frame {} has the inputs {:?}", confirmed.frame, confirmed.inputs))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A game that keeps its own state gives the [`RecordedMatch`] to a [`Playback`](crate::rollback::Playback) instead.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use crate::recording::{Entry, Reader};
use crate::rollback::RecordedMatch;

/// The reason that a recording cannot be played back.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PlaybackError(String);

/// Reads the recording at `path`, which `--record` wrote. Fails if the file is not the recording of a rollback match.
pub fn open(path: impl AsRef<Path>) -> Result<RecordedMatch, PlaybackError> {
    let path = path.as_ref();
    let recorded = File::open(path).map_err(error_from).and_then(|file| read(BufReader::new(file)));
    recorded.map_err(|error| PlaybackError(format!("{}: {error}", path.display())))
}

/// Reads a recording from `source`, as [`open`] does from a file. A recording that is cut short or damaged gives the
/// frames before the fault, and is not [complete](RecordedMatch::is_complete).
pub fn read(source: impl Read + Seek) -> Result<RecordedMatch, PlaybackError> {
    let mut reader = Reader::open(source).map_err(error_from)?;
    let mut recorded = RecordedMatch::new(&reader.header.rules)
        .ok_or_else(|| PlaybackError(format!("its mode is {:?}, which is not a rollback game", reader.header.mode)))?;
    loop {
        match reader.next().map_err(error_from)? {
            Entry::Segment(_, segment) if recorded.add_segment(&segment).is_ok() => {}
            last => {
                recorded.is_complete = matches!(last, Entry::Result(_));
                return Ok(recorded);
            }
        }
    }
}

fn error_from(error: impl std::error::Error) -> PlaybackError {
    PlaybackError(error.to_string())
}
