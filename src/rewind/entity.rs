//! How a verdict names something that is neither a player nor a part of the level.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Body, Impact};

/// One entity, for as long as it lasts. Its slot is used again, under another generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId {
    pub(crate) slot: u16,
    pub(crate) generation: u16,
}

impl EntityId {
    /// As one number, to keep in a pawn's or an entity's state. No entity's is 0.
    pub fn to_bits(self) -> i32 {
        i32::from(self.generation) << 16 | i32::from(self.slot)
    }

    /// The id whose [`to_bits`](Self::to_bits) this is.
    pub fn from_bits(bits: i32) -> EntityId {
        EntityId { slot: bits as u16, generation: (bits >> 16) as u16 }
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.slot, self.generation)
    }
}

/// Where a shot meets an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntityHit {
    /// Which one.
    pub id: EntityId,
    /// The number of its kind.
    pub kind: u8,
    /// An index into its kind's hitboxes.
    pub part: u8,
    /// Metres along the ray.
    pub distance: f32,
    /// Its id is the entity's slot, and no player's.
    pub(crate) body: Body,
}

impl EntityHit {
    /// Where the view showed the entity.
    pub fn position(&self) -> [f32; 3] {
        self.body.position
    }

    pub(crate) fn impact(&self) -> Impact {
        Impact { body: self.body, part: self.part, distance: self.distance }
    }
}
