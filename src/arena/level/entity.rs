//! Things of the game's own, such as a flag or a monster. Each is kept as a pose in a history of their own, so that it
//! is blended, rewound and hit just as a player is.

use serde::{Deserialize, Serialize};

use crate::arena::config::check_name;
use crate::arena::wire::YAW_STEP;
use crate::geometry::{Aim, Level, Shape, to_mm};
use crate::mode::SettingError;
use crate::rewind::{Body, EntityId, Hitbox, Pose};

pub(crate) const MAX_KINDS: usize = 128;
const MAX_PARTS: usize = 32;

/// What entities of one kind have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntityKind {
    /// Its name in verdicts, and for a game to pick a model by.
    pub name: String,
    /// Up to 32, which turn with the entity. With none, shots pass through it.
    pub hitboxes: Vec<Hitbox>,
}

/// One entity. It does nothing by itself, and stops no movement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Entity {
    /// Its place among the [`Objective::entity_kinds`](crate::arena::Objective::entity_kinds).
    pub kind: u8,
    /// In metres. Clients get it to the millimetre.
    pub position: [f32; 3],
    /// Where it faces.
    pub aim: Aim,
    /// Its allies' shots do not hurt it, unless the room has `friendly_fire`.
    pub team: Option<u8>,
    /// The game's own, which every client gets. It is not blended.
    pub state: [i32; 4],
}

impl EntityKind {
    /// A kind with these parts.
    pub fn new(name: impl Into<String>, hitboxes: impl IntoIterator<Item = Hitbox>) -> EntityKind {
        EntityKind { name: name.into(), hitboxes: hitboxes.into_iter().collect() }
    }

    pub(crate) fn check(&self) -> Result<(), SettingError> {
        let is_sound = |part: &Hitbox| {
            let (a, b, radius) = match part.shape {
                Shape::Capsule { a, b, radius } => (a, b, radius),
                Shape::Cuboid { min, max } => (min, max, (0..3).map(|it| max[it] - min[it]).fold(1.0, f32::min)),
            };
            let is_near =
                [a, b, part.pivot.unwrap_or(a), [radius; 3]].as_flattened().iter().all(|it| it.abs() <= 100.0);
            is_near && radius > 0.0 && (0.0..=1000.0).contains(&part.multiplier) && check_name(&part.name).is_ok()
        };
        let problem = match () {
            () if check_name(&self.name).is_err() => "needs a name of 1 to 64 bytes with no control characters",
            () if self.hitboxes.len() > MAX_PARTS => "has over 32 hitboxes",
            () if !self.hitboxes.iter().all(is_sound) => {
                "needs hitboxes that have names, a size, multipliers up to 1000, and no number over 100 m"
            }
            () => return Ok(()),
        };
        Err(SettingError::new("mode", format!("its kind of entity {:?} {problem}", self.name)))
    }
}

impl Entity {
    /// One of this kind, with no team and a state of zeros.
    pub fn new(kind: u8, position: [f32; 3]) -> Entity {
        Entity { kind, position, ..Entity::default() }
    }

    /// A pose holds an entity's kind in its stance, and its generation in its life and weapon. `grounded` says that it
    /// is where it was a tick ago.
    pub(crate) fn pose(&self, stance: u8, generation: u16) -> Pose {
        let position = self.position.map(|metres| metres.clamp(-Level::MAX_EXTENT, Level::MAX_EXTENT));
        let pose = Pose {
            position_mm: to_mm(position.into()),
            yaw: self.aim.yaw / YAW_STEP * YAW_STEP,
            pitch: (self.aim.pitch >> 8) as i8,
            stance,
            team: self.team,
            alive: true,
            shown: self.state,
            ..Pose::default()
        };
        with_generation(pose, generation)
    }

    /// As a picture shows it.
    pub(crate) fn drawn(kind: u8, body: &Body, pose: &Pose) -> Entity {
        let aim = Aim { yaw: body.yaw, pitch: body.pitch };
        Entity { kind, position: body.position, aim, team: body.team, state: pose.shown }
    }
}

pub(crate) fn with_generation(pose: Pose, generation: u16) -> Pose {
    let [life, weapon] = generation.to_le_bytes();
    Pose { life, weapon, ..pose }
}

pub(crate) fn id_of(slot: u16, pose: &Pose) -> EntityId {
    EntityId { slot, generation: u16::from_le_bytes([pose.life, pose.weapon]) }
}
