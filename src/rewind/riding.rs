//! What the history keeps of lifts and doors, and of those who stand on them.

use serde::{Deserialize, Serialize};

use crate::time::Tick;

/// The timetable of a mover that has been triggered. One that never has been has the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MoverRun {
    /// When it last started back, before this run; tick 0 if it was at home.
    pub(crate) closed: Tick,
    /// When it sets out.
    pub(crate) opens: Tick,
    /// When it starts back.
    pub(crate) closes: Tick,
}

/// How far a body goes with a mover when the two are shown at different times. It grows and fades over several ticks,
/// so that a body which steps on or off does not jump.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ride {
    pub(crate) mover: u8,
    /// Out of [`FULL`](Self::FULL).
    pub(crate) weight: u8,
}

impl Ride {
    pub(crate) const FULL: u8 = 16;

    /// The same a tick later, for a body that is with `mover`.
    pub(crate) fn towards(self, mover: Option<u8>) -> Ride {
        match mover {
            Some(mover) if mover == self.mover || self.weight == 0 => {
                Ride { mover, weight: self.weight.saturating_add(1).min(Ride::FULL) }
            }
            _ if self.weight > 1 => Ride { weight: self.weight - 1, ..self },
            _ => Ride::default(),
        }
    }

    pub(crate) fn share(self) -> f32 {
        f32::from(self.weight.min(Ride::FULL)) / f32::from(Ride::FULL)
    }
}
