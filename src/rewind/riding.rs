//! Defines the state that the lag compensation buffer keeps for movers, which are lifts and doors, and for their
//! riders, the players and objects that stand on them. A client draws movers at its own predicted time, and other
//! players at an earlier, interpolated time. A rider must therefore be shifted to stay on its mover, and the server
//! applies the same shift when it rewinds a shot.

use serde::{Deserialize, Serialize};

use crate::time::Tick;

/// The timetable of one trip of a triggered mover, out from its home position and back. A mover that has never been
/// triggered has the default value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MoverRun {
    /// The tick at which the mover started back on its previous trip, or tick 0 if there was no previous trip. A mover
    /// that is triggered on its way home sets out again from wherever it has got to.
    pub(crate) previous_closes: Tick,
    /// The tick at which the mover sets out.
    pub(crate) opens: Tick,
    /// The tick at which the mover starts back.
    pub(crate) closes: Tick,
}

/// How strongly a body follows a mover when the two are drawn at different times. The weight grows and fades over
/// several ticks, so that a body does not jump when it steps on or off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ride {
    /// The mover's number. It means nothing while `weight` is 0.
    pub(crate) mover: u8,
    /// How much of the mover's shift applies to the body, from 0 to [`FULL`](Self::FULL).
    pub(crate) weight: u8,
}

impl Ride {
    /// The weight of a body that follows its mover completely.
    pub(crate) const FULL: u8 = 16;

    /// Returns the ride one tick later, for a body that is now carried by `mover`, or by nothing. The weight of an
    /// earlier mover fades to 0 before the weight of a new mover starts to grow.
    pub(crate) fn after_tick_on(self, mover: Option<u8>) -> Ride {
        match mover {
            Some(mover) if mover == self.mover || self.weight == 0 => {
                Ride { mover, weight: self.weight.saturating_add(1).min(Ride::FULL) }
            }
            _ if self.weight > 1 => Ride { weight: self.weight - 1, ..self },
            _ => Ride::default(),
        }
    }

    /// Returns the weight as a fraction from 0 to 1.
    pub(crate) fn fraction(self) -> f32 {
        f32::from(self.weight.min(Ride::FULL)) / f32::from(Ride::FULL)
    }
}
