//! Entities are the game's own objects, such as a flag, a door or a monster. An objective, which is the game's own
//! rules on the server, declares its kinds of entity and then creates entities of those kinds, and clients draw the
//! entities.
//!
//! Players and entities are both stored as *bodies*, so the same code interpolates, rewinds, sends and hits both.

use serde::{Deserialize, Serialize};

use crate::arena::config::check_name;
use crate::geometry::{Aim, Level, Shape, to_mm};
use crate::mode::SettingError;
use crate::rewind::{Body, BodyId, BodyRole, BodyState, Hitbox, YAW_STEP};

/// The most kinds of entity that an objective can have. The room adds one more for its pickups.
pub(crate) const MAX_OBJECTIVE_KINDS: usize = 127;
const MAX_HITBOXES: usize = 32;
/// No coordinate or radius of a hitbox is larger than this, in metres.
const MAX_HITBOX_METRES: f32 = 100.0;
/// The largest damage multiplier that a hitbox can have.
const MAX_HITBOX_MULTIPLIER: f32 = 1000.0;

/// The name and hitboxes that all entities of one kind share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntityKind {
    /// The kind's name in hit results. A game can pick a model by it.
    pub name: String,
    /// Up to 32 hitboxes, which turn with the entity. With none, shots pass through the entity.
    pub hitboxes: Vec<Hitbox>,
    /// Whether the entity is cover, as a shield or a sliding panel is. Cover stops shots and shelters from blasts as a
    /// wall does, takes no damage, and has the same priority in snapshots as a player.
    pub is_cover: bool,
}

/// One entity. It does nothing by itself but ride any lift that it lies on, and players walk through it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Entity {
    /// The index of its kind among the [`Objective::entity_kinds`](crate::arena::Objective::entity_kinds).
    pub kind: u8,
    /// The position in metres. Clients get it to the millimetre.
    pub position: [f32; 3],
    /// The direction that the entity faces.
    pub aim: Aim,
    /// The entity's team. Shots from that team do not hurt it, unless the room has `friendly_fire`.
    pub team: Option<u8>,
    /// The game's own values, which every client gets. They are not interpolated.
    pub state: [i32; 4],
}

impl EntityKind {
    /// Returns a kind whose entities can be hit and damaged on these hitboxes.
    pub fn new(name: impl Into<String>, hitboxes: impl IntoIterator<Item = Hitbox>) -> EntityKind {
        EntityKind { name: name.into(), hitboxes: hitboxes.into_iter().collect(), is_cover: false }
    }

    /// Returns a kind whose entities are [cover](Self::is_cover) of this shape.
    pub fn cover(name: impl Into<String>, shape: Shape) -> EntityKind {
        let name = name.into();
        EntityKind { hitboxes: vec![Hitbox::new(name.clone(), shape)], name, is_cover: true }
    }

    /// Fails if the kind has a name that is not safe to print, or too many hitboxes to index. The check applies to
    /// every kind, including those that a client reads from a server or a recording.
    pub(crate) fn check_names(&self) -> Result<(), SettingError> {
        if check_name(&self.name).is_err() || self.hitboxes.iter().any(|hitbox| check_name(&hitbox.name).is_err()) {
            return Err(self.error("needs a name of 1 to 64 bytes with no control characters, as does each hitbox"));
        }
        if self.hitboxes.len() > MAX_HITBOXES {
            return Err(self.error("has over 32 hitboxes"));
        }
        Ok(())
    }

    /// Fails if a hitbox of an objective's kind is probably a mistake: it has no size, is huge, or has an absurd damage
    /// multiplier.
    pub(crate) fn check_shapes(&self) -> Result<(), SettingError> {
        let is_valid = |hitbox: &Hitbox| {
            let (a, b, thickness) = match hitbox.shape {
                Shape::Capsule { a, b, radius } => (a, b, radius),
                Shape::Cuboid { min, max } => (min, max, (0..3).map(|axis| max[axis] - min[axis]).fold(1.0, f32::min)),
            };
            let lengths = [a, b, hitbox.pivot.unwrap_or(a), [thickness; 3]];
            lengths.as_flattened().iter().all(|metres| metres.abs() <= MAX_HITBOX_METRES)
                && thickness > 0.0
                && (0.0..=MAX_HITBOX_MULTIPLIER).contains(&hitbox.multiplier)
        };
        if self.hitboxes.iter().all(is_valid) {
            return Ok(());
        }
        Err(self.error("needs hitboxes that have a size, multipliers up to 1000, and no number over 100 m"))
    }

    /// Returns an error that names this kind and its `problem`. The error blames the config's `mode` key, which chose
    /// the objective.
    fn error(&self, problem: &str) -> SettingError {
        SettingError::new("mode", format!("its kind of entity {:?} {problem}", self.name))
    }
}

impl Entity {
    /// Returns an entity of this kind, with no team and a state of zeros.
    pub fn new(kind: u8, position: [f32; 3]) -> Entity {
        Entity { kind, position, ..Entity::default() }
    }

    /// Returns the entity as the lag compensation history keeps it, rounded to what a snapshot can carry. `hitbox_set`
    /// is the index of the kind's hitboxes, and `generation` tells this entity from earlier occupants of its slot.
    pub(crate) fn body_state(&self, hitbox_set: u8, generation: u16) -> BodyState {
        let position = self.position.map(|metres| metres.clamp(-Level::MAX_EXTENT, Level::MAX_EXTENT));
        BodyState {
            position_mm: to_mm(position.into()),
            // The yaw is rounded down to a 1,024th of a turn, and the pitch keeps only its high byte.
            yaw: self.aim.yaw / YAW_STEP * YAW_STEP,
            pitch: (self.aim.pitch >> 8) as i8,
            hitbox_set,
            generation,
            team: self.team,
            alive: true,
            shown: self.state,
            ..BodyState::blank(BodyRole::Entity { kind: self.kind })
        }
    }

    /// Returns the entity as a client draws it, from its interpolated `body` and its `state` in the earlier of the two
    /// snapshots that the client draws between.
    pub(crate) fn from_interpolated(kind: u8, body: &Body<BodyId>, state: &BodyState) -> Entity {
        let aim = Aim { yaw: body.yaw, pitch: body.pitch };
        Entity { kind, position: body.position, aim, team: body.team, state: state.shown }
    }
}
