//! The frame number, which counts the steps of a rollback match. A frame belongs to one match and starts from 0,
//! whereas a `Tick` counts the steps of the room, the server's game session, which can hold one match after another.
//! Arithmetic on frames saturates, so no number from the network can overflow.

use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

use crate::time::Tick;

/// The number of one step of a match, and of the state after that step. Frame 0 is the starting state, and has no
/// inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Frame(pub u32);

impl Frame {
    /// Returns how many frames this frame is after `earlier`, or 0 if this frame is not later.
    pub fn since(self, earlier: Frame) -> u32 {
        self.0.saturating_sub(earlier.0)
    }

    /// Returns the frame that the room confirms (fixes the inputs of) at `tick`, in a match whose frame 0 is at the
    /// tick `origin`. A tick before `origin` gives frame 0.
    pub(super) fn at(tick: Tick, origin: Tick) -> Frame {
        Frame(tick.since(origin).clamp(0, u32::MAX.into()) as u32)
    }

    /// Iterates over the frames after this frame, up to and including `last`.
    pub(super) fn through(self, last: Frame) -> impl Iterator<Item = Frame> {
        (self.0..last.0).map(|before| Frame(before + 1))
    }

    /// Returns this frame's index in a ring buffer of `len` entries.
    pub(super) fn ring_index(self, len: u32) -> usize {
        (self.0 % len) as usize
    }
}

/// Saturates at the largest frame, which is over two years into a match.
impl Add<u32> for Frame {
    type Output = Frame;

    fn add(self, frames: u32) -> Frame {
        Frame(self.0.saturating_add(frames))
    }
}

/// Saturates at frame 0.
impl Sub<u32> for Frame {
    type Output = Frame;

    fn sub(self, frames: u32) -> Frame {
        Frame(self.0.saturating_sub(frames))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
