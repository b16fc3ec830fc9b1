//! The messages of the arena (the shooter mode), and how each is written to bytes and read back.
//! `docs/protocol-arena.md` specifies them.
//!
//! Recordings have a format of their own, in `replay`, so a change here cannot break a stored file.

mod bits;
mod bodies;
mod body_cache;
mod events;
mod fields;
mod input;
mod killcam;
mod own_state;
mod snapshot;
#[cfg(test)]
mod tests;

pub(crate) use self::bodies::Baseline;
pub(crate) use self::body_cache::BodyCache;
pub use self::events::TeamRefusal;
pub(crate) use self::events::{Bearing, Blame, Damage, Death, MAX_STATS, Score, Stat, VerdictMessage};
pub(crate) use self::input::{AimedMessage, Inputs, MAX_INPUTS, SnapshotReceipt};
pub(crate) use self::killcam::{Camera, ClipHead, ClipTick, FiredShot, MAX_CLIP_BYTES};
pub(crate) use self::own_state::OwnState;
pub(crate) use self::snapshot::{MAX_BASELINE_AGE, SnapshotHead, SnapshotReader, SnapshotWriter};

/// Tags (message type numbers) from here up belong to the objective, which is the game's own rules. A client gets such
/// messages as [`Event::Custom`](crate::arena::Event::Custom).
pub const FIRST_OBJECTIVE_TAG: u8 = 64;

/// The tag of each of the arena's own messages.
pub(crate) mod tag {
    // From a client.
    pub(crate) const INPUTS: u8 = 16;
    pub(crate) const TEAM_REQUEST: u8 = 17;
    pub(crate) const KILLCAM_REQUEST: u8 = 18;

    // From the room, in datagrams.
    pub(crate) const SNAPSHOT: u8 = 32;
    /// Effects for the client to show, such as tracers and blasts.
    pub(crate) const CUES: u8 = 33;

    // From the room, on the reliable stream.
    /// The hit registration result for one of the client's own pellets.
    pub(crate) const VERDICT: u8 = 34;
    pub(crate) const DAMAGE: u8 = 35;
    pub(crate) const DEATH: u8 = 36;
    pub(crate) const PICKED_UP: u8 = 37;
    pub(crate) const SCORE: u8 = 38;
    pub(crate) const TEAM_SCORE: u8 = 39;
    pub(crate) const STAT: u8 = 40;
    /// Every player's round-trip time, for the scoreboard.
    pub(crate) const ROUND_TRIPS: u8 = 41;
    pub(crate) const TEAM_REFUSED: u8 = 42;
    pub(crate) const KILLCAM: u8 = 43;
}
