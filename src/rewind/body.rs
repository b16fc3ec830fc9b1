//! Defines bodies. A body is anything that lag compensation rewinds and that a shot can hit: a player, or an entity,
//! which is an object that the game spawns.
//!
//! A `BodyState` is a body at one tick, in integers, as the history (the lag compensation buffer) stores it. A [`Body`]
//! is the same body interpolated between two ticks, as a client draws it and as the server tests shots against it. A
//! *view* is the past moment that a client has on screen.

use super::{BodyId, Ride};
use crate::geometry::from_mm;
use crate::protocol::PlayerId;

/// The resolution of a stored yaw, in 65,536ths of a turn. The step is a 1,024th of a turn. Every stored yaw is a
/// multiple of this step.
pub(crate) const YAW_STEP: u16 = 64;

/// One body at one tick, as the history, snapshots and recordings keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BodyState {
    pub(crate) position_mm: [i32; 3],
    /// How far the body has moved since the previous tick. Snapshots predict the body's next position from this.
    pub(crate) velocity_mm_per_tick: [i32; 3],
    /// The direction that the body faces, in 65,536ths of a turn.
    pub(crate) yaw: u16,
    /// How far the body looks up, in 256ths of a half turn. This is the high byte of the aim's pitch.
    pub(crate) pitch: i8,
    /// The body's set of hitboxes, as an index into the room's `Hitboxes`. The public API calls this the stance.
    pub(crate) hitbox_set: u8,
    /// A counter that changes whenever the body's slot (its index in the history) gets a new occupant. For a player, it
    /// also changes at each spawn.
    pub(crate) generation: u16,
    /// A counter that changes at each teleport.
    pub(crate) teleports: u8,
    pub(crate) team: Option<u8>,
    pub(crate) alive: bool,
    /// The lift or door that carries the body, and how much of that platform's motion is applied to the body when it is
    /// drawn.
    pub(crate) ride: Ride,
    /// Four values that the game defines and every client receives.
    pub(crate) shown: [i32; 4],
    pub(crate) role: BodyRole,
}

/// Says whether a body is a player or an entity, and holds the values that only that sort of body has. No hit test
/// reads these values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum BodyRole {
    /// A player, with whether it stands on something and the weapon that it holds, as an index into the room's list of
    /// weapons.
    Player { grounded: bool, weapon: u8 },
    /// An entity, with the number of its type among those that the game defines.
    Entity { kind: u8 },
}

impl BodyState {
    /// Returns a state in which every number is 0.
    pub(crate) const fn blank(role: BodyRole) -> BodyState {
        BodyState {
            position_mm: [0; 3],
            velocity_mm_per_tick: [0; 3],
            yaw: 0,
            pitch: 0,
            hitbox_set: 0,
            generation: 0,
            teleports: 0,
            team: None,
            alive: false,
            ride: Ride { mover: 0, weight: 0 },
            shown: [0; 4],
            role,
        }
    }

    /// Returns whether `other` differs from this state in nothing but position, velocity and facing. A snapshot then
    /// needs to code only those values.
    #[inline]
    pub(crate) fn differs_only_in_motion(&self, other: &BodyState) -> bool {
        let BodyState { position_mm, velocity_mm_per_tick, yaw, pitch, .. } = *self;
        *self == BodyState { position_mm, velocity_mm_per_tick, yaw, pitch, ..*other }
    }

    /// Returns the position in metres.
    pub(crate) fn position(&self) -> [f32; 3] {
        from_mm(self.position_mm).into()
    }

    /// Returns a key that changes at a spawn, a death or a teleport. The body did not travel between two states whose
    /// keys differ, so such states must not be interpolated.
    pub(crate) fn continuity_key(&self) -> u32 {
        u32::from(self.generation) | u32::from(self.teleports) << 16 | u32::from(self.alive) << 24
    }

    /// Returns this state with its velocity set to the distance moved since `previous`, which is the same slot's state
    /// a tick earlier. The velocity is 0 after a spawn, a death or a teleport.
    pub(crate) fn with_velocity_from(self, previous: Option<&BodyState>) -> BodyState {
        let start = previous.filter(|previous| previous.continuity_key() == self.continuity_key()).unwrap_or(&self);
        let moved = |axis: usize| self.position_mm[axis].wrapping_sub(start.position_mm[axis]);
        BodyState { velocity_mm_per_tick: std::array::from_fn(moved), ..self }
    }

    /// Returns the position in millimetres that the body will have `ticks` later, if it keeps its velocity.
    pub(crate) fn position_after(&self, ticks: i32) -> [i32; 3] {
        let travelled = self.velocity_mm_per_tick.map(|mm| mm.wrapping_mul(ticks));
        std::array::from_fn(|axis| self.position_mm[axis].wrapping_add(travelled[axis]))
    }

    /// Returns the body `fraction`/256 of the way from this state to `next`, or `None` if the body is dead. If a death,
    /// a spawn or a teleport lies between the two states, the body stays at this state's position. The result has `id`,
    /// and takes its stance, life and team from this state.
    pub(super) fn interpolate(&self, next: &BodyState, fraction: u8, id: BodyId) -> Option<Body<BodyId>> {
        let fraction = if self.continuity_key() == next.continuity_key() { i64::from(fraction) } else { 0 };
        let in_256ths = |start: i64, change: i64| start * 256 + change * fraction;
        let position = std::array::from_fn(|axis| {
            let (start, end) = (i64::from(self.position_mm[axis]), i64::from(next.position_mm[axis]));
            // Convert from 256ths of a millimetre to metres.
            (in_256ths(start, end - start) as f64 / 256_000.0) as f32
        });
        let shortest_turn = next.yaw.wrapping_sub(self.yaw) as i16;
        self.alive.then(|| Body {
            id,
            position,
            yaw: (in_256ths(self.yaw.into(), shortest_turn.into()) >> 8) as u16,
            pitch: in_256ths(self.pitch.into(), i64::from(next.pitch) - i64::from(self.pitch)) as i16,
            stance: self.hitbox_set,
            life: self.generation as u8,
            team: self.team,
        })
    }
}

/// A living body, interpolated between the two ticks of a view. Draw exactly these values, because the server judges
/// shots against them.
///
/// `Id` is the type of the body's id. Every body that the public API returns is a player's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Body<Id = PlayerId> {
    /// The id of the body's owner.
    pub id: Id,
    /// The position of the feet, in metres.
    pub position: [f32; 3],
    /// The direction that the body faces, in the units of [`Aim::yaw`](crate::geometry::Aim::yaw).
    pub yaw: u16,
    /// How far the body looks up or down, in the units of [`Aim::pitch`](crate::geometry::Aim::pitch).
    pub pitch: i16,
    /// The number of the body's set of [`Hitboxes`](super::Hitboxes), such as standing or crouched.
    pub stance: u8,
    /// A counter that changes at each spawn, which tells a player's successive lives apart.
    pub life: u8,
    /// The body's team, if it has one.
    pub team: Option<u8>,
}

impl<Id> Body<Id> {
    /// Returns a copy of this body that has `id`, which may be of another type.
    pub(crate) fn with_id<Other>(&self, id: Other) -> Body<Other> {
        let Body { position, yaw, pitch, stance, life, team, .. } = *self;
        Body { id, position, yaw, pitch, stance, life, team }
    }
}

impl Body<BodyId> {
    /// Returns a copy of this body that has a plain `PlayerId`, or `None` if the body is an entity.
    pub(crate) fn as_player(&self) -> Option<Body> {
        match self.id {
            BodyId::Player(id) => Some(self.with_id(id)),
            BodyId::Entity(_) => None,
        }
    }
}

impl From<Body> for Body<BodyId> {
    fn from(player: Body) -> Body<BodyId> {
        player.with_id(BodyId::Player(player.id))
    }
}
