//! The records of an arena in the present version of the recording format.
//!
//! Each record is a derived struct. To change one, raise the format's version, and first copy its present form to `legacy`.

pub(crate) mod bodies;
pub(crate) mod shots;

use serde::{Deserialize, Serialize};

use crate::protocol::PlayerId;

/// The tag of each record.
pub(crate) mod tag {
    pub(crate) const FRAME: u8 = 16;
    pub(crate) const PAST: u8 = 17;
    pub(crate) const DEPARTED: u8 = 18;
    pub(crate) const ORDER: u8 = 19;
    pub(crate) const VERDICT: u8 = 20;
    pub(crate) const MOVES: u8 = 21;
    pub(crate) const EVIDENCE: u8 = 22;
    pub(crate) const AMENDMENT: u8 = 26;
    pub(crate) const SCREEN: u8 = 27;
    pub(crate) const DEATH: u8 = 28;
}

/// Who died in a tick, and of what.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct DeathRecord {
    pub(crate) victim: PlayerId,
    pub(crate) killer: Option<PlayerId>,
    /// The code of the `Cause`.
    pub(crate) cause: u8,
    /// The number of the fatal shot, if there was one.
    pub(crate) shot: Option<u64>,
}
