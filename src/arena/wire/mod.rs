//! The arena's messages. `docs/protocol-arena.md` specifies the bytes.

mod entities;
mod events;
mod frame;
mod input;
mod killcam;
mod poses;
mod snapshot;
#[cfg(test)]
mod tests;

pub(crate) use self::entities::{put_entity, take_entities};
pub use self::events::TeamRefusal;
pub(crate) use self::events::{Bearing, Blame, Damage, Death, MAX_STATS, Score, Stat, VerdictMessage, VerdictTail};
pub(crate) use self::frame::{Frame, OwnedFrame};
pub(crate) use self::input::{AimedMessage, Inputs, MAX_INPUTS, SnapshotReceipt};
pub(crate) use self::killcam::{Camera, ClipHead, ClipTick, Fire, MAX_CLIP_BYTES, MAX_CLIP_ENTITIES};
pub(crate) use self::poses::{YAW_STEP, take_poses};
pub(crate) use self::snapshot::{OwnState, Snapshot};

pub(crate) mod tag {
    pub(crate) const INPUTS: u8 = 16;
    pub(crate) const SNAPSHOT: u8 = 17;
    pub(crate) const VERDICT: u8 = 18;
    pub(crate) const DAMAGE: u8 = 19;
    pub(crate) const DEATH: u8 = 20;
    pub(crate) const SCORE: u8 = 21;
    pub(crate) const CUES: u8 = 22;
    pub(crate) const ENTITIES: u8 = 23;
    pub(crate) const PICKED_UP: u8 = 24;
    pub(crate) const TEAM_SCORE: u8 = 25;
    pub(crate) const STAT: u8 = 26;
    pub(crate) const ROUND_TRIPS: u8 = 27;
    pub(crate) const TEAM: u8 = 28;
    pub(crate) const KILLCAM: u8 = 29;
}
