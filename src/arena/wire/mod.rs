//! The arena's messages. `docs/protocol-arena.md` specifies the bytes.

mod cues;
mod entities;
mod events;
mod frame;
mod input;
mod killcam;
mod poses;
mod snapshot;
#[cfg(test)]
mod tests;

pub use cues::ProjectileId;
pub(super) use cues::{Cue, Spot};
pub(super) use entities::{put_entity, take_entities};
pub use events::TeamRefusal;
pub(super) use events::{Bearing, Blame, Damage, Death, MAX_STATS, Score, Stat, VerdictMessage, VerdictTail};
pub(super) use frame::{Frame, OwnedFrame};
pub(super) use input::{Aimed, Input, Inputs, Intent, MAX_INPUTS, Receipt, Shot};
pub(super) use killcam::{Camera, ClipHead, ClipTick, Fire, MAX_CLIP_BYTES, MAX_CLIP_ENTITIES};
pub(super) use poses::{YAW_STEP, take_poses};
pub(super) use snapshot::{Own, Snapshot};

pub(super) mod tag {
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
