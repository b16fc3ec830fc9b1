//! What an arena writes to its recording, and how a recording is played again. `docs/recordings.md` specifies the bytes.
//!
//! Each recorded tick holds everything that the judge reads, which is the bodies and the batch of shots, and every verdict
//! that it gave. So verdicts can be checked under any revision of movement. A tick also holds the players' inputs, which
//! can be checked only under their own revision.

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
mod writer;

#[cfg(all(test, feature = "server"))]
pub(crate) use self::legacy::migrate_and_read_rules;
pub(crate) use self::moves::{Move, Moves};
pub(crate) use self::review::ArenaReview;
pub(crate) use self::screens::Screen;
pub(crate) use self::writer::{TickWriter, record_amendment, record_death, record_evidence};
