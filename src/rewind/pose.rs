//! A player at one tick, as a game gives it to a [`History`](super::History) or reads it from the arena.

use super::{BodyRole, BodyState, Ride};
use crate::geometry::{from_mm, to_mm};

/// One player at one tick. Every field is an integer, so the server, the wire and the client hold the very same value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pose {
    /// The position of the feet, in millimetres.
    pub position_mm: [i32; 3],
    /// The direction that the player faces, as [`Aim::yaw`](crate::geometry::Aim::yaw). Hitboxes turn with it.
    pub yaw: u16,
    /// The high byte of [`Aim::pitch`](crate::geometry::Aim::pitch). A hitbox with a pivot tilts with it.
    pub pitch: i8,
    /// The number of the player's set of [`Hitboxes`](super::Hitboxes), such as standing or crouched.
    pub stance: u8,
    /// A counter that changes at each spawn, and when another player takes the slot.
    pub life: u8,
    /// A counter that changes at each teleport.
    pub mark: u8,
    /// The player's team, if it has one.
    pub team: Option<u8>,
    /// A dead player is not drawn and cannot be hit.
    pub alive: bool,
    /// Whether the player stands on something, for drawing.
    pub grounded: bool,
    /// The number of the weapon in the player's hand, for drawing.
    pub weapon: u8,
    /// The game's own values, for drawing.
    pub shown: [i32; 4],
    pub(crate) ride: Ride,
}

impl Pose {
    /// Returns a living player with its feet at `position`, in metres.
    pub fn at(position: [f32; 3]) -> Pose {
        Pose { position_mm: to_mm(position.into()), alive: true, ..Pose::default() }
    }

    /// Returns the position of the feet, in metres.
    pub fn position(&self) -> [f32; 3] {
        from_mm(self.position_mm).into()
    }
}

impl From<Pose> for BodyState {
    fn from(pose: Pose) -> BodyState {
        BodyState {
            position_mm: pose.position_mm,
            velocity_mm_per_tick: [0; 3],
            yaw: pose.yaw,
            pitch: pose.pitch,
            hitbox_set: pose.stance,
            generation: pose.life.into(),
            teleports: pose.mark,
            team: pose.team,
            alive: pose.alive,
            ride: pose.ride,
            shown: pose.shown,
            role: BodyRole::Player { grounded: pose.grounded, weapon: pose.weapon },
        }
    }
}
