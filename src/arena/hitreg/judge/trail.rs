//! Defines the debugging records of the paths and blasts that led to verdicts. A verdict records what one pellet hit,
//! and comes from the judge, which is the server's hit registration.
//!
//! The judge fills in a `Trail` only when its caller supplies one. A replay does so to explain a shot in the inspector
//! or in a trace. No verdict depends on these records. The inspector is the web page that plays a recording back.
//! Positions are in metres.

use crate::arena::hitreg::cues::ProjectileId;
use crate::protocol::PlayerId;
use crate::time::View;

/// The most records in one trail, which is enough for a second of the busiest room.
const MAX_RECORDS: usize = 1 << 17;

/// The path segments and the blasts of the shots that were judged, in the order of judging.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    pub(crate) segments: Vec<PathSegment>,
    pub(crate) blasts: Vec<BlastRecord>,
}

/// One segment of a pellet's path: a step of a projectile, or the whole of a hitscan ray or a melee swing.
#[derive(Debug)]
pub(crate) struct PathSegment {
    /// The shooter, the shot and the pellet's index, whether or not the pellet is a projectile.
    pub(crate) pellet: ProjectileId,
    /// Whether the segment is a step of a projectile.
    pub(crate) is_flight: bool,
    /// The past moment whose players and entities the segment was tested against.
    pub(crate) view: View,
    /// The point at which the segment starts.
    pub(crate) start: [f32; 3],
    /// The point at which the segment ends.
    pub(crate) end: [f32; 3],
    /// The offset of each mover (a lift or a door) from its rest position, as the shooter's screen showed it.
    pub(crate) movers: Vec<[f32; 3]>,
}

/// A record of one blast, and of the players within its radius that it did not hurt.
#[derive(Debug)]
pub(crate) struct BlastRecord {
    pub(crate) pellet: ProjectileId,
    /// The past moment whose players the blast was tested against.
    pub(crate) view: View,
    pub(crate) centre: [f32; 3],
    /// The players in range that an obstacle shielded.
    pub(crate) behind_cover: Vec<PlayerId>,
    /// The players in range that were spared as the shooter's allies.
    pub(crate) allies: Vec<PlayerId>,
}

impl Trail {
    /// Returns whether the trail can take another record.
    pub(crate) fn has_room(&self) -> bool {
        self.segments.len() + self.blasts.len() < MAX_RECORDS
    }
}
