//! What the room sends on the stream.

use serde::{Deserialize, Serialize};

use crate::geometry::Aim;
use crate::protocol::PlayerId;
use crate::rewind::{Clamp, EntityId, Verdict};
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

/// What follows a [`VerdictMessage`] in the second form, unless it is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct VerdictTail {
    pub(crate) cause: u8,
    pub(crate) further: u16,
    /// Whether another victim of the same swing is told of next.
    pub(crate) has_more: bool,
    pub(crate) entity: Option<(EntityId, u8)>,
    pub(crate) prop: Option<u8>,
}

impl VerdictTail {
    pub(crate) fn new(verdict: &Verdict, has_more: bool) -> VerdictTail {
        let entity = verdict.entity.map(|hit| (hit.id, hit.part));
        VerdictTail { cause: verdict.cause as u8, further: verdict.further, has_more, entity, prop: verdict.prop }
    }
}

/// What follows a [`Damage`] or a [`Death`] in the second form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blame {
    pub(crate) cause: u8,
    pub(crate) weapon: Option<u8>,
    /// A stance, and an index into its hitboxes.
    pub(crate) part: Option<(u8, u8)>,
}

/// What follows that for the victim of a [`Damage`]: the yaw at which it came from, in [`Bearing::STEPS`] of a turn.
/// That is enough to turn to, and not to aim by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bearing(u8);

impl Bearing {
    const STEPS: u32 = 32;
    const STEP: u32 = (1 << 16) / Bearing::STEPS;

    /// `None` for a way that is upright, or no way.
    pub(crate) fn of([x, _, z]: [f32; 3]) -> Option<Bearing> {
        let yaw = (x.abs() + z.abs() > 0.0).then(|| u32::from(Aim::towards([0.0; 3], [x, 0.0, z]).yaw))?;
        Some(Bearing(((yaw + Bearing::STEP / 2) / Bearing::STEP % Bearing::STEPS) as u8))
    }

    pub(crate) fn direction(self) -> [f32; 3] {
        Aim { yaw: (u32::from(self.0) * Bearing::STEP) as u16, pitch: 0 }.direction()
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

/// The most names that a room's stats can have.
pub(crate) const MAX_STATS: usize = 16;

/// One of a player's figures is now this.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stat<'a> {
    pub(crate) player: PlayerId,
    pub(crate) name: &'a str,
    pub(crate) value: i32,
}

/// Why a player has not been put on the team that it asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TeamRefusal {
    /// The room has no `change_teams`, the client is a spectator, or the reason is one that this build does not know.
    #[error("teams cannot be changed here")]
    NotAllowed,
    /// There is no such team, or the player is on it.
    #[error("that is not another team")]
    NoSuchTeam,
    /// That team is no smaller than the player's own, and has no bot to make way.
    #[error("that team has enough players")]
    Uneven,
    /// The player has changed in the last 10 s.
    #[error("it is too soon to change again")]
    TooSoon,
}

impl TeamRefusal {
    /// The order is part of the wire.
    pub(crate) fn from_code(code: u8) -> TeamRefusal {
        use TeamRefusal::*;
        [NotAllowed, NoSuchTeam, Uneven, TooSoon].get(usize::from(code)).copied().unwrap_or(NotAllowed)
    }
}
