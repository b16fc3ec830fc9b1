//! Writes an arena match to its recording, and replays a recording to check it. The arena's room does the writing.
//! `tickback replay` and the inspector do the reading. `docs/recordings.md` specifies the bytes.
//!
//! Each recorded tick holds all the inputs of hit registration, which are the states of the players and entities and
//! the tick's shots, and every *verdict* (the result for one pellet). Verdicts can therefore be checked by a build with
//! any revision of the movement code. A tick also holds the players' inputs, which only a build with the same revision
//! of the movement code can check. The inspector is the web page that plays a recording back.

mod compare;
pub(crate) mod evidence;
mod explain;
pub(crate) mod format;
mod legacy;
mod moments;
mod moves;
mod reader;
mod review;
mod scenery;
mod screens;
mod shot_review;
mod trace;
mod writer;

#[cfg(all(test, feature = "server"))]
pub(crate) use self::legacy::migrate_and_read_rules;
pub(crate) use self::moves::{Move, TickMoves};
pub(crate) use self::review::ArenaReview;
pub(crate) use self::screens::Screen;
pub(crate) use self::writer::{TickWriter, record_amendment, record_death, record_event, record_irregular_inputs};
