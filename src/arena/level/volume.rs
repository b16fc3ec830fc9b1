//! Trigger volumes: boxes in the level that act on a player who touches them, such as jump pads and ladders. The
//! `build` module makes the volumes from the level's nodes and the config. A pawn, which is the code that moves a
//! player, finds the volumes that its player touches with `Step::touched`.

use serde::{Deserialize, Serialize};

use super::region::Region;

/// A box that acts on players who touch it. A volume blocks neither players nor shots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Volume {
    /// The name of the level's node that the volume was made from.
    pub name: String,
    /// The volume's effect on a player.
    pub kind: VolumeKind,
    /// The volume's box in world space, which may be rotated.
    pub(crate) region: Region,
}

/// The effect of a [`Volume`]. The [`StockPawn`](crate::arena::StockPawn) implements every kind except `Hurt` and
/// `Zone`. That pawn is the built-in movement code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VolumeKind {
    /// A jump pad that launches a player at a fixed velocity.
    #[non_exhaustive]
    Pad {
        /// The launch velocity, in metres a second. If it points straight up, the player keeps its horizontal velocity.
        velocity: [f32; 3],
    },
    /// A jump pad that throws every player to the same place.
    #[non_exhaustive]
    AimedPad {
        /// The position of the player's feet at the top of the arc, in metres.
        peak: [f32; 3],
    },
    /// A teleporter, which moves a player who enters it.
    #[non_exhaustive]
    Teleporter {
        /// The destination of the player's feet, in metres.
        to: [f32; 3],
    },
    /// A ladder, which a player can climb.
    #[non_exhaustive]
    Ladder {
        /// The horizontal unit vector that points at the ladder's wall.
        towards: [f32; 3],
        /// The climbing speed, in metres a second.
        speed: f32,
    },
    /// A hazard. The server damages a player who touches it, at once and then at each interval.
    #[non_exhaustive]
    Hurt {
        /// The damage that is dealt each time.
        damage: u32,
        /// The time between one dose of damage and the next, in milliseconds.
        interval_ms: u32,
    },
    /// A volume with no effect of its own. A zone can trigger a lift or a door, and the game's own rules or movement
    /// code can ask who is in the zone.
    Zone,
}

impl Volume {
    /// Returns the lowest and highest corners of the volume's axis-aligned bounding box, in metres.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.region.bounds().map(Into::into)
    }
}
