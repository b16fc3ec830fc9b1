//! What the judge saw on the way to its verdicts, kept only for someone who asks why.

use crate::arena::hitreg::cues::ProjectileId;
use crate::protocol::PlayerId;
use crate::time::View;

/// Enough for a second of the busiest room.
const MAX_KEPT: usize = 1 << 17;

#[derive(Debug, Default)]
pub(crate) struct Trail {
    pub(crate) strides: Vec<Stride>,
    pub(crate) blasts: Vec<Blast>,
}

/// One step of a projectile, or all of a ray or a swing.
#[derive(Debug)]
pub(crate) struct Stride {
    pub(crate) pellet: ProjectileId,
    pub(crate) view: View,
    pub(crate) end: [f32; 3],
    /// How far each mover was from its place, on the shooter's screen.
    pub(crate) movers: Vec<[f32; 3]>,
}

#[derive(Debug)]
pub(crate) struct Blast {
    pub(crate) pellet: ProjectileId,
    pub(crate) view: View,
    pub(crate) centre: [f32; 3],
    /// Those within its radius whom it did not hurt.
    pub(crate) behind_cover: Vec<PlayerId>,
    pub(crate) allies: Vec<PlayerId>,
}

impl Trail {
    pub(crate) fn has_room(&self) -> bool {
        self.strides.len() + self.blasts.len() < MAX_KEPT
    }
}
