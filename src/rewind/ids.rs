//! Defines the ids of the things that a shot can hit. An entity is an object that the game spawns, such as a crate or a
//! pickup. Lag compensation, hit registration and the client's drawing all name things by these ids.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::protocol::PlayerId;

/// Identifies one entity for as long as it exists. A later entity reuses the slot with another generation, so a stale
/// id never names the wrong entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntityId {
    /// The index among the room's entity slots.
    pub(crate) slot: u16,
    /// The number of entities that have held the slot, this entity included.
    pub(crate) generation: u16,
}

impl EntityId {
    /// Packs the id into one number, to keep in the integers that a game stores with a player or an entity. The result
    /// is never 0.
    pub fn to_bits(self) -> i32 {
        i32::from(self.generation) << 16 | i32::from(self.slot)
    }

    /// Unpacks a number that [`to_bits`](Self::to_bits) returned.
    pub fn from_bits(bits: i32) -> EntityId {
        EntityId { slot: bits as u16, generation: (bits >> 16) as u16 }
    }
}

impl fmt::Display for EntityId {
    /// Writes the id as `SLOT.GENERATION`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.slot, self.generation)
    }
}

/// Identifies a body, which is anything that lag compensation rewinds. A body is either a player or an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BodyId {
    Player(PlayerId),
    Entity(EntityId),
}

/// Identifies the thing that stopped a shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Target {
    /// The level's mesh.
    Level,
    /// The lift or door with this number.
    Mover(u8),
    /// A player.
    Player(PlayerId),
    /// An entity.
    Entity(EntityId),
}

impl From<BodyId> for Target {
    fn from(id: BodyId) -> Target {
        match id {
            BodyId::Player(id) => Target::Player(id),
            BodyId::Entity(id) => Target::Entity(id),
        }
    }
}
