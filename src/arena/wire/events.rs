//! What the room sends on the stream.

use serde::{Deserialize, Serialize};

use crate::protocol::PlayerId;
use crate::rewind::{Clamp, Verdict};
use crate::time::SUBTICKS;

/// To the shooter, for each pellet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct VerdictMessage {
    pub(crate) shot: u64,
    pub(crate) pellet: u8,
    pub(crate) outcome: u8,
    pub(crate) target: Option<(PlayerId, u8)>,
    pub(crate) damage: u32,
    pub(crate) clamp: u8,
    pub(crate) rewind_subticks: u32,
}

impl From<&Verdict> for VerdictMessage {
    fn from(verdict: &Verdict) -> VerdictMessage {
        VerdictMessage {
            shot: verdict.shot,
            pellet: verdict.pellet,
            outcome: verdict.outcome.code(),
            target: verdict.target.map(|impact| (impact.body.id, impact.part)),
            damage: verdict.damage,
            clamp: Clamp::code(verdict.ruling.clamp),
            rewind_subticks: (verdict.rewind_ticks() * SUBTICKS as f64) as u32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub(crate) victim: PlayerId,
    pub(crate) shooter: Option<PlayerId>,
    pub(crate) amount: u32,
    pub(crate) health: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Death {
    pub(crate) victim: PlayerId,
    pub(crate) killer: Option<PlayerId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score {
    pub(crate) player: PlayerId,
    pub(crate) score: i32,
}
