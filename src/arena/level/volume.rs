//! A part of the level that does something to a player who touches it.

use serde::{Deserialize, Serialize};

use super::region::Region;

/// A box that stops nothing, and what it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Volume {
    /// Its node's name.
    pub name: String,
    /// What it does.
    pub kind: VolumeKind,
    pub(crate) region: Region,
}

/// What a [`Volume`] does. The [`StockPawn`](crate::arena::StockPawn) carries out all but the last two.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VolumeKind {
    /// A jump pad.
    #[non_exhaustive]
    Pad {
        /// What it sets. One that points straight up leaves the speed over the ground as it was.
        velocity: [f32; 3],
    },
    /// A jump pad that throws everyone to one place.
    #[non_exhaustive]
    AimedPad {
        /// The top of the arc, for the feet.
        peak: [f32; 3],
    },
    /// It moves a player who enters it.
    #[non_exhaustive]
    Teleporter {
        /// Where the feet go.
        to: [f32; 3],
    },
    /// It can be climbed.
    #[non_exhaustive]
    Ladder {
        /// The level unit vector that points at its wall.
        towards: [f32; 3],
        /// In metres a second.
        speed: f32,
    },
    /// The room hurts a player who touches it, at once and then at each interval.
    #[non_exhaustive]
    Hurt {
        /// Each time.
        damage: u32,
        /// In milliseconds.
        interval_ms: u32,
    },
    /// Nothing by itself. It can trigger a mover, and the rules or a pawn can ask who is in it.
    Zone,
}

impl Volume {
    /// The lowest and highest corners of the upright box around it.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.region.bounds().map(Into::into)
    }
}
