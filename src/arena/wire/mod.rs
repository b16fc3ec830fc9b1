//! The arena's messages. `docs/protocol-arena.md` specifies the bytes.

mod events;
mod frame;
mod input;
mod poses;
mod snapshot;
#[cfg(test)]
mod tests;

pub(super) use events::{Damage, Death, Score, VerdictMessage};
pub(super) use frame::{Frame, OwnedFrame};
pub(super) use input::{Input, Inputs, Intent, MAX_INPUTS, Shot};
pub(super) use poses::{YAW_STEP, take_poses};
pub(super) use snapshot::{Own, Snapshot};

pub(super) mod tag {
    pub(crate) const INPUTS: u8 = 16;
    pub(crate) const SNAPSHOT: u8 = 17;
    pub(crate) const VERDICT: u8 = 18;
    pub(crate) const DAMAGE: u8 = 19;
    pub(crate) const DEATH: u8 = 20;
    pub(crate) const SCORE: u8 = 21;
}
