//! Where a body is at one tick, and between two.

use super::Ride;
use crate::geometry::{from_mm, to_mm};
use crate::protocol::PlayerId;

/// One body at one tick. Every field is an integer, so history, wire and client hold the very same value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pose {
    /// The feet, in millimetres.
    pub position_mm: [i32; 3],
    /// As [`Aim::yaw`](crate::geometry::Aim::yaw). Hitboxes turn with it.
    pub yaw: u16,
    /// The high byte of [`Aim::pitch`](crate::geometry::Aim::pitch). A hitbox with a pivot tilts with it.
    pub pitch: i8,
    /// Which set of [`Hitboxes`](super::Hitboxes) it has.
    pub stance: u8,
    /// Changes at each spawn, and when the slot gets a new holder.
    pub life: u8,
    /// Changes at each teleport.
    pub mark: u8,
    /// Its team, if it has one.
    pub team: Option<u8>,
    /// A dead body is not drawn and cannot be hit.
    pub alive: bool,
    /// Whether it stands on something, for drawing.
    pub grounded: bool,
    /// The weapon in its hand, for drawing.
    pub weapon: u8,
    /// The game's own values, for drawing.
    pub shown: [i32; 4],
    pub(crate) ride: Ride,
}

impl Pose {
    /// A living body with its feet at `position`, in metres.
    pub fn at(position: [f32; 3]) -> Pose {
        Pose { position_mm: to_mm(position.into()), alive: true, ..Pose::default() }
    }

    /// The feet, in metres.
    pub fn position(&self) -> [f32; 3] {
        from_mm(self.position_mm).into()
    }

    /// Two poses with different values here have no path between them.
    pub(crate) fn continuity(&self) -> u32 {
        u32::from_le_bytes([self.life, self.mark, self.alive.into(), 0])
    }

    /// The body `fraction`/256 of the way to `to`. Across a death, respawn or teleport it stays where it was.
    pub(super) fn blend(&self, to: &Pose, fraction: u8, id: PlayerId) -> Option<Body> {
        let fraction = if self.continuity() == to.continuity() { i64::from(fraction) } else { 0 };
        let scaled = |from: i64, change: i64| from * 256 + change * fraction;
        let position = std::array::from_fn(|axis| {
            let (from, to) = (i64::from(self.position_mm[axis]), i64::from(to.position_mm[axis]));
            (scaled(from, to - from) as f64 / 256_000.0) as f32
        });
        let turn = to.yaw.wrapping_sub(self.yaw) as i16;
        self.alive.then(|| Body {
            id,
            position,
            yaw: (scaled(self.yaw.into(), turn.into()) >> 8) as u16,
            pitch: scaled(self.pitch.into(), i64::from(to.pitch) - i64::from(self.pitch)) as i16,
            stance: self.stance,
            life: self.life,
            team: self.team,
        })
    }
}

/// A living body as a view shows it. Draw exactly this: it is what a shot is judged against.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Body {
    /// Its slot.
    pub id: PlayerId,
    /// The feet, in metres.
    pub position: [f32; 3],
    /// As [`Aim::yaw`](crate::geometry::Aim::yaw).
    pub yaw: u16,
    /// As [`Aim::pitch`](crate::geometry::Aim::pitch).
    pub pitch: i16,
    /// As [`Pose::stance`].
    pub stance: u8,
    /// As [`Pose::life`].
    pub life: u8,
    /// As [`Pose::team`].
    pub team: Option<u8>,
}
