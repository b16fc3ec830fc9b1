//! The events that an arena room sends on the reliable stream, where each arrives once and in order. A *view* is the
//! past moment that a client has on screen, and a *subtick* is a 256th of a tick.

use serde::{Deserialize, Serialize};

use crate::geometry::Aim;
use crate::protocol::PlayerId;
use crate::rewind::{Clamp, Target, Verdict};
use crate::time::SUBTICKS;

/// The server's hit registration result for one pellet, or for one further victim of its blast or melee swing. The
/// message goes to the shooter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct VerdictMessage {
    /// The shot's number, by which the shooter's client recognises the shot.
    pub(crate) shot: u64,
    pub(crate) pellet: u8,
    /// This is 0 for the pellet's own verdict, and counts from 1 for its further victims.
    pub(crate) further: u16,
    /// Whether a verdict for another victim of the same swing follows.
    pub(crate) has_more: bool,
    /// The code of the `Cause`, such as a hitscan ray or a blast.
    pub(crate) cause: u8,
    /// The code of the `Outcome`, such as a hit or a miss.
    pub(crate) outcome: u8,
    /// What the shot met first, and the index of the hitbox. The index is 0 for an obstacle. This is `None` if the shot
    /// met nothing.
    pub(crate) hit: Option<(Target, u8)>,
    pub(crate) damage: u32,
    /// How far lag compensation rewound the world for the shot.
    pub(crate) rewind_subticks: u32,
    /// If the shooter's view broke a limit on lag compensation and was replaced: the code of that limit's `Clamp`, and
    /// the time of the view that was used, in subticks.
    pub(crate) clamp: Option<(u8, u64)>,
}

impl VerdictMessage {
    pub(crate) fn new(verdict: &Verdict, has_more: bool) -> VerdictMessage {
        let used_time = verdict.ruling.used.time().0 as u64;
        VerdictMessage {
            shot: verdict.shot,
            pellet: verdict.pellet,
            further: verdict.further,
            has_more,
            cause: verdict.cause as u8,
            outcome: verdict.outcome.code(),
            hit: verdict.hit.map(|hit| (hit.target(), hit.impact().map_or(0, |impact| impact.part))),
            damage: verdict.damage,
            rewind_subticks: (verdict.rewind_ticks() * SUBTICKS as f64) as u32,
            clamp: verdict.ruling.clamp.map(|clamp| (Clamp::code(Some(clamp)), used_time)),
        }
    }
}

/// How a player was hurt or killed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Blame {
    /// The code of the `Cause`, such as a hitscan ray or a blast.
    pub(crate) cause: u8,
    pub(crate) weapon: Option<u8>,
    /// The hitbox that was hit, as the number of a hitbox set and an index into that set.
    pub(crate) part: Option<(u8, u8)>,
}

/// The compass direction that damage came from, in 32nds of a turn. That is exact enough for a damage indicator, and
/// too coarse to aim by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bearing(u8);

impl Bearing {
    const STEPS: u32 = 32;
    /// One step in the units of a yaw, which are 65,536ths of a turn.
    const STEP: u32 = (1 << 16) / Bearing::STEPS;

    /// Returns the bearing of a vector, or `None` if the vector has no horizontal part.
    pub(crate) fn of([x, _, z]: [f32; 3]) -> Option<Bearing> {
        let yaw = (x.abs() + z.abs() > 0.0).then(|| u32::from(Aim::towards([0.0; 3], [x, 0.0, z]).yaw))?;
        Some(Bearing(((yaw + Bearing::STEP / 2) / Bearing::STEP % Bearing::STEPS) as u8))
    }

    /// Returns the bearing as a horizontal unit vector.
    pub(crate) fn direction(self) -> [f32; 3] {
        Aim { yaw: (u32::from(self.0) * Bearing::STEP) as u16, pitch: 0 }.direction()
    }
}

/// A player has been hurt. All the pellets of one shot that hit the player in one tick make one event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub(crate) victim: PlayerId,
    pub(crate) shooter: Option<PlayerId>,
    pub(crate) amount: u32,
    /// The health that the victim has left.
    pub(crate) health: u32,
    pub(crate) blame: Blame,
    /// The direction that the damage came from, if it has one. Only the victim is sent the bearing.
    pub(crate) bearing: Option<Bearing>,
}

/// A player has died.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Death {
    pub(crate) victim: PlayerId,
    pub(crate) killer: Option<PlayerId>,
    pub(crate) blame: Blame,
}

/// The new value of a player's score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score {
    pub(crate) player: PlayerId,
    pub(crate) score: i32,
}

/// The most names that a room's stats can have.
pub(crate) const MAX_STATS: usize = 16;

/// The new value of one of a player's stats, such as its kills.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stat<'a> {
    pub(crate) player: PlayerId,
    pub(crate) name: &'a str,
    pub(crate) value: i32,
}

/// Why a player has not been put on the team that it asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum TeamRefusal {
    /// The room's config does not set `change_teams`, or the client is a spectator.
    #[error("teams cannot be changed here")]
    NotAllowed,
    /// There is no such team, or the player is on it.
    #[error("that is not another team")]
    NoSuchTeam,
    /// That team is no smaller than the player's own, and has no bot to make way.
    #[error("that team has enough players")]
    Uneven,
    /// The player has changed teams in the last 10 s.
    #[error("it is too soon to change again")]
    TooSoon,
}
