//! One player's inputs on their way to the deadline.

use serde::{Deserialize, Serialize};

use super::wire::Cell;
use super::{Frame, RawInput};
use crate::protocol::{EndReason, PlayerId};

/// How far ahead of the deadline an input may come.
pub(super) const MAX_EARLY_FRAMES: u32 = 128;
/// A missing input repeats the last for this long. After that the player is not lagging but gone, and should not walk
/// on for ever.
const MAX_REPEATS: u32 = 30;

/// How a match takes the coming and going of players.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Coop {
    pub(super) plays_on_alone: bool,
    pub(super) drop_in: bool,
}

pub(super) struct Seat {
    waiting: Vec<Option<RawInput>>,
    last: RawInput,
    missed: u32,
    /// How many inputs have been filled in.
    pub(super) replaced: u32,
    /// Once false it stays so. A newcomer with the same id waits for the next match, or drops in to a new seat.
    pub(super) taken: bool,
    /// Before this frame it counts as empty.
    pub(super) from: Frame,
}

impl Seat {
    pub(super) fn new(taken: bool, from: Frame) -> Seat {
        let waiting = vec![None; MAX_EARLY_FRAMES as usize];
        Seat { waiting, last: RawInput::default(), missed: 0, replaced: 0, taken, from }
    }

    /// Whether an input has come for `frame`, which is open and at most [`MAX_EARLY_FRAMES`] ahead.
    pub(super) fn has(&self, frame: Frame) -> bool {
        self.waiting[frame.ring_index(MAX_EARLY_FRAMES)].is_some()
    }

    pub(super) fn put(&mut self, frame: Frame, bytes: &[u8]) {
        self.waiting[frame.ring_index(MAX_EARLY_FRAMES)] = RawInput::new(bytes);
    }

    /// This seat's part of `frame`, whose deadline has come.
    pub(super) fn close(&mut self, frame: Frame) -> Cell<'_> {
        if !self.taken || frame < self.from {
            return Cell::default();
        }
        match self.waiting[frame.ring_index(MAX_EARLY_FRAMES)].take() {
            Some(input) => (self.last, self.missed) = (input, 0),
            None => {
                self.missed = self.missed.saturating_add(1);
                self.replaced = self.replaced.saturating_add(1);
            }
        }
        let input = if self.missed > MAX_REPEATS { &[] } else { self.last.bytes() };
        Cell { input: Some(input), replaced: self.missed > 0 }
    }
}

/// A match's seats, by player id.
#[derive(Default)]
pub(super) struct Seats {
    pub(super) all: Vec<Seat>,
    /// With fewer players than this, the match cannot go on.
    pub(super) quorum: usize,
    /// Whether the players are opponents. Those of a drop-in game play together, so none wins when another leaves.
    are_opponents: bool,
}

impl Seats {
    pub(super) fn new(all: Vec<Seat>, coop: Coop) -> Seats {
        let most = if coop.plays_on_alone { 1 } else { 2 };
        Seats { quorum: all.iter().filter(|seat| seat.taken).count().clamp(1, most), all, are_opponents: !coop.drop_in }
    }

    pub(super) fn taken(&self, id: PlayerId) -> Option<&Seat> {
        self.all.get(id.slot()).filter(|seat| seat.taken)
    }

    /// Why a match ends that has too few players left.
    pub(super) fn reason_for_too_few(&self) -> EndReason {
        if self.are_opponents { EndReason::FORFEIT } else { EndReason::ABANDONED }
    }

    pub(super) fn are_enough(&self) -> bool {
        self.all.iter().filter(|seat| seat.taken).count() >= self.quorum
    }
}
