//! Defines the records of an arena match in the current version of the recording format. Each recorded tick is a list
//! of records, and each record is a tag and a body. The arena's `TickWriter` writes them and its `MatchReader` reads
//! them.
//!
//! Serde derives each record's encoding from its fields. To change a record, first copy its current form to `legacy`,
//! and then raise the format's version.

pub(crate) mod bodies;
pub(crate) mod shots;

use serde::{Deserialize, Serialize};

use crate::protocol::PlayerId;

/// The tag that identifies each kind of record.
pub(crate) mod tag {
    /// Whether the match is being played, and the changes to the bodies (players and entities) and the movers (lifts
    /// and doors) since the previous tick.
    pub(crate) const FRAME: u8 = 16;
    /// The frames that the lag compensation history held before the match's first tick.
    pub(crate) const PAST: u8 = 17;
    /// A player who has left the room.
    pub(crate) const DEPARTED: u8 = 18;
    /// A shot, as it was given to hit registration.
    pub(crate) const ORDER: u8 = 19;
    /// The result of hit registration for one pellet.
    pub(crate) const VERDICT: u8 = 20;
    /// The inputs that the server played in the tick.
    pub(crate) const MOVES: u8 = 21;
    /// The counts of one player's inputs that came late, broke a limit of lag compensation, or were excused from such a
    /// limit by lost snapshots.
    pub(crate) const EVIDENCE: u8 = 22;
    /// A change that the game's rules made to the damage or knockback in a `VERDICT` record.
    pub(crate) const AMENDMENT: u8 = 26;
    /// One player's lag, and the players that were sent to that player's client.
    pub(crate) const SCREEN: u8 = 27;
    /// A player's death.
    pub(crate) const DEATH: u8 = 28;
    /// An event for the trace, such as a score or a capture, as the text of a JSON object.
    pub(crate) const EVENT: u8 = 29;
}

/// One player's death, with its killer and its cause.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct DeathRecord {
    pub(crate) victim: PlayerId,
    pub(crate) killer: Option<PlayerId>,
    /// The code of the `Cause`, which says what did the damage, such as a projectile or a fall.
    pub(crate) cause: u8,
    /// The number of the fatal shot, which is the tick of its input, if there was one.
    pub(crate) shot: Option<u64>,
}
