//! Defines [`Hit`], which says what a shot's ray met and how far away that was. The server stores a hit in each
//! [`Verdict`](super::Verdict), which is its judgement of one pellet. The game's rules and the shot log read the hit
//! from there. A *view* is the past moment that a client has on screen. An *entity* is an object that the game spawns,
//! and its *kind* is its type, such as a crate.

use super::{Body, BodyId, EntityId, Impact, Target};

/// The first thing that a shot's ray met. Every distance is in metres along that ray.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Hit {
    /// The level's mesh.
    Level {
        /// The distance along the ray, in metres.
        distance: f32,
    },
    /// A lift or a door.
    Mover {
        /// The mover's number.
        number: u8,
        /// The distance along the ray, in metres.
        distance: f32,
    },
    /// An entity that serves as cover. Cover stops a shot as a wall does, and takes no damage.
    Cover {
        /// The entity's id.
        id: EntityId,
        /// The number of the entity's kind.
        kind: u8,
        /// The distance along the ray, in metres.
        distance: f32,
    },
    /// A player, with the hitbox that was met and the player's rewound body.
    Player(Impact),
    /// An entity that can take damage.
    Entity(EntityHit),
}

impl Hit {
    /// Returns the id of the thing that was hit.
    pub fn target(&self) -> Target {
        match *self {
            Hit::Level { .. } => Target::Level,
            Hit::Mover { number, .. } => Target::Mover(number),
            Hit::Player(impact) => Target::Player(impact.body.id),
            Hit::Cover { id, .. } | Hit::Entity(EntityHit { id, .. }) => Target::Entity(id),
        }
    }

    /// Returns how far along the ray the hit is, in metres.
    pub fn distance(&self) -> f32 {
        match *self {
            Hit::Level { distance } | Hit::Mover { distance, .. } | Hit::Cover { distance, .. } => distance,
            Hit::Player(Impact { distance, .. }) | Hit::Entity(EntityHit { distance, .. }) => distance,
        }
    }

    /// Converts `impact`, which is the place where a ray met a body's hitbox, to a hit on a player, or on an entity
    /// that can take damage. `entity_kind` is used only for an entity.
    pub(crate) fn on_body(impact: Impact<BodyId>, entity_kind: u8) -> Hit {
        let Impact { body, part, distance } = impact;
        match body.id {
            BodyId::Player(id) => Hit::Player(Impact { body: body.with_id(id), part, distance }),
            BodyId::Entity(id) => Hit::Entity(EntityHit { id, kind: entity_kind, part, distance, body }),
        }
    }

    /// Returns the body and the hitbox that were met, or `None` if the shot met an obstacle.
    pub(crate) fn impact(&self) -> Option<Impact<BodyId>> {
        match *self {
            Hit::Player(Impact { body, part, distance }) => Some(Impact { body: body.into(), part, distance }),
            Hit::Entity(EntityHit { body, part, distance, .. }) => Some(Impact { body, part, distance }),
            Hit::Level { .. } | Hit::Mover { .. } | Hit::Cover { .. } => None,
        }
    }
}

/// The place where a shot meets an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EntityHit {
    /// The entity's id.
    pub id: EntityId,
    /// The number of the entity's kind.
    pub kind: u8,
    /// The hitbox that was met, as an index into the hitboxes of the entity's kind.
    pub part: u8,
    /// The distance along the ray, in metres.
    pub distance: f32,
    /// The entity's body, as the shooter's view showed it.
    pub(crate) body: Body<BodyId>,
}

impl EntityHit {
    /// Returns where the shooter's view showed the entity, in metres.
    pub fn position(&self) -> [f32; 3] {
        self.body.position
    }
}
