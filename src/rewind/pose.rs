//! Defines [`Pose`], the public form of one player's state at one tick. A game gives poses to a
//! [`History`](super::History) for lag compensation, or reads them from the arena, which is the built-in shooter mode.
//! The history stores each pose as a `BodyState`, a form that players share with entities, the objects that the game
//! spawns.

use super::{BodyRole, BodyState, Ride};
use crate::geometry::{from_mm, to_mm};

/// One player at one tick. Every field is an integer, so the server and the client hold exactly the same values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pose {
    /// The position of the feet, in millimetres.
    pub position_mm: [i32; 3],
    /// The direction that the player faces, in the units of [`Aim::yaw`](crate::geometry::Aim::yaw), which are
    /// 65,536ths of a turn. The player's hitboxes turn with the yaw.
    pub yaw: u16,
    /// How far the player looks up, in 256ths of a half turn. This is the high byte of
    /// [`Aim::pitch`](crate::geometry::Aim::pitch). A hitbox that has a pivot tilts with the pitch.
    pub pitch: i8,
    /// The number of the player's set of [`Hitboxes`](super::Hitboxes), such as standing or crouched.
    pub stance: u8,
    /// A counter that changes at each spawn, and when another player takes this player's id.
    pub life: u8,
    /// A counter that changes at each teleport. Two poses with different marks are not interpolated.
    pub mark: u8,
    /// The player's team, if it has one.
    pub team: Option<u8>,
    /// Whether the player is alive. A dead player is not drawn and cannot be hit.
    pub alive: bool,
    /// Whether the player is standing on something. This is used only for drawing.
    pub grounded: bool,
    /// The weapon in the player's hand, as an index into the room's list of weapons. This is used only for drawing.
    pub weapon: u8,
    /// Four values that the game defines and every client receives. They are used only for drawing.
    pub shown: [i32; 4],
    /// The lift or door that carries the player, and how much of that platform's motion is applied to the player when
    /// it is drawn.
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
    /// Converts a pose. The velocity is 0, because a pose has none.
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
