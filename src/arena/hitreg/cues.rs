//! Defines cues: the small messages that tell clients about shots, so that clients can draw them.
//!
//! The server's hit registration and the game's own code produce cues, and the server sends them with snapshots. A
//! client turns each cue into visual effects, or uses it to start or correct a projectile that the client simulates.
//! Cues never affect the game's state.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::trace::Struck;
use crate::arena::weapons::ProjectileState;
use crate::geometry::{from_mm, to_mm};
use crate::protocol::PlayerId;
use crate::rewind::Target;

/// The identity of one projectile. The [`Fired`](crate::arena::Fired) and the [`Reply`](crate::arena::Reply) for its
/// shot carry the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProjectileId {
    /// The player who fired the projectile.
    pub shooter: PlayerId,
    /// The shot's number, which is the tick of the input that carried the shot.
    pub shot: u64,
    /// The pellet's index within the shot, from 0.
    pub pellet: u8,
}

/// The point at which a shot ends, and the thing that the shot hit there, quantised for the wire.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShotEnd {
    pub(crate) point_mm: [i32; 3],
    /// The thing that was hit and its surface normal, with each component scaled by 127, or `None` if nothing was hit.
    pub(crate) hit: Option<(Target, [i8; 3])>,
}

/// One event that a client needs in order to draw a shot.
///
/// Times are in subticks (256ths of a tick), and `weapon` is an index into the room's weapons. The order of the
/// variants is part of the wire format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cue {
    /// One hitscan pellet, or a melee swing at one victim. `is_first` marks the first cue of a shot, so that a client
    /// shows the firing only once.
    Ray { shooter: PlayerId, weapon: u8, is_first: bool, end: ShotEnd },
    /// The state of a projectile in flight, which the protocol calls its course. This cue is sent at the launch, and
    /// after any deflection that a client could not compute from the level alone. `start` is the time at which the
    /// flight began.
    Course { id: ProjectileId, weapon: u8, start: i64, course: ProjectileState },
    /// A projectile's flight ended at `time`.
    Landing { id: ProjectileId, weapon: u8, time: i64, end: ShotEnd },
    /// A projectile was removed without landing.
    Void { id: ProjectileId },
    /// A tracer that the game's own code asked for, with no shooter.
    Tracer { weapon: u8, from_mm: [i32; 3], end: ShotEnd },
    /// A blast that the game's own code asked for, with no shooter.
    Blast { weapon: u8, centre_mm: [i32; 3] },
}

impl ShotEnd {
    /// Quantises the end of a shot: `point` in metres, and `hit`, the hit there, if any.
    pub(crate) fn new(point: [f32; 3], hit: Option<Struck>) -> ShotEnd {
        let quantise = |component: f32| libm::roundf(component * 127.0) as i8;
        let hit = hit.map(|struck| (struck.target, struck.normal.map(quantise)));
        ShotEnd { point_mm: to_mm(point.into()), hit }
    }

    /// Returns the end point in metres.
    pub(crate) fn point(&self) -> [f32; 3] {
        from_mm(self.point_mm).into()
    }

    /// Returns the thing that was hit and its unit surface normal, if anything was hit.
    pub(crate) fn hit(&self) -> Option<(Target, [f32; 3])> {
        self.hit.map(|(target, normal)| (target, Vec3::from(normal.map(f32::from)).normalize_or(Vec3::Y).into()))
    }
}

impl Cue {
    /// Returns whether the player `id` needs this cue. A client predicts its own hitscan shots, so it does not need
    /// their cues.
    pub(crate) fn is_needed_by(&self, id: PlayerId) -> bool {
        !matches!(*self, Cue::Ray { shooter, .. } if shooter == id)
    }

    /// Returns the projectile that this cue is about, if any.
    pub(crate) fn projectile(&self) -> Option<ProjectileId> {
        match *self {
            Cue::Course { id, .. } | Cue::Landing { id, .. } | Cue::Void { id } => Some(id),
            Cue::Ray { .. } | Cue::Tracer { .. } | Cue::Blast { .. } => None,
        }
    }

    /// Returns the players that this cue reveals, so that a killcam can leave out the cues about hidden players. The
    /// first item is the shooter, which is `None` for a cue from the game's own code. A second item follows if the shot
    /// hit a player.
    pub(crate) fn players(&self) -> impl Iterator<Item = Option<PlayerId>> {
        let (shooter, end) = match *self {
            Cue::Ray { shooter, end, .. } => (Some(shooter), Some(end)),
            Cue::Landing { id, end, .. } => (Some(id.shooter), Some(end)),
            Cue::Course { id, .. } | Cue::Void { id } => (Some(id.shooter), None),
            Cue::Tracer { end, .. } => (None, Some(end)),
            Cue::Blast { .. } => (None, None),
        };
        let victim = match end.and_then(|end| end.hit) {
            Some((Target::Player(id), _)) => Some(id),
            _ => None,
        };
        std::iter::once(shooter).chain(victim.map(Some))
    }

    /// Returns the position of the event in metres, or `None` for `Cue::Void`, which has no position.
    pub(crate) fn position(&self) -> Option<Vec3> {
        match *self {
            Cue::Ray { end, .. } | Cue::Landing { end, .. } | Cue::Tracer { end, .. } => Some(from_mm(end.point_mm)),
            Cue::Course { course, .. } => Some(course.position.into()),
            Cue::Blast { centre_mm, .. } => Some(from_mm(centre_mm)),
            Cue::Void { .. } => None,
        }
    }
}
