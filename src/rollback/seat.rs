//! The server's record of who plays a match, and of the inputs that they have sent. A [`Seat`] buffers one player's
//! inputs until the room confirms their frames, and supplies a replacement for an input that is late. [`Seats`] holds
//! all of a match's seats, and says whether enough players remain.

use serde::{Deserialize, Serialize};

use super::wire::Cell;
use super::{Frame, RawInput};
use crate::protocol::{EndReason, PlayerId};

/// How many frames past the newest confirmed frame the room accepts an input for.
pub(super) const MAX_EARLY_FRAMES: u32 = 128;
/// How many frames in a row a missing input is replaced by the player's last input. After that the neutral input (no
/// bytes, so nothing pressed) is used, because the player has probably gone and the character should not walk on for
/// ever.
const MAX_REPEATED_FRAMES: u32 = 30;

/// The settings that decide what happens when players join or leave during a match.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CoopSettings {
    /// Whether the match continues when only one player is left.
    pub(super) plays_on_alone: bool,
    /// Whether a newcomer can take an empty seat during the match.
    pub(super) drop_in: bool,
}

/// One player's place in a match, with that player's inputs for frames that are not yet confirmed.
pub(super) struct Seat {
    /// A ring buffer of the inputs that have arrived for unconfirmed frames, indexed by frame.
    pending_inputs: Vec<Option<RawInput>>,
    /// The input of the newest confirmed frame whose input arrived in time.
    last_input: RawInput,
    /// How many confirmed frames in a row have had no input from the player.
    missed_frames: u32,
    /// How many of the player's inputs have been replaced in this match.
    pub(super) replaced_inputs: u32,
    /// Whether the seat's player is still in the match. A seat that has been left stays empty: a newcomer with the same
    /// id waits for the next match, or drops in and gets a new `Seat`.
    pub(super) is_taken: bool,
    /// The first frame that the player plays. The seat counts as empty in earlier frames.
    pub(super) seated_from: Frame,
}

impl Seat {
    pub(super) fn new(is_taken: bool, seated_from: Frame) -> Seat {
        let pending_inputs = vec![None; MAX_EARLY_FRAMES as usize];
        Seat {
            pending_inputs,
            last_input: RawInput::default(),
            missed_frames: 0,
            replaced_inputs: 0,
            is_taken,
            seated_from,
        }
    }

    /// Returns whether an input has arrived for `frame`, which must be unconfirmed and at most [`MAX_EARLY_FRAMES`]
    /// ahead.
    pub(super) fn has_input(&self, frame: Frame) -> bool {
        self.pending_inputs[frame.ring_index(MAX_EARLY_FRAMES)].is_some()
    }

    /// Stores `bytes` as the input for `frame`, which must be unconfirmed and at most [`MAX_EARLY_FRAMES`] ahead. An
    /// input that is too long counts as missing.
    pub(super) fn store_input(&mut self, frame: Frame, bytes: &[u8]) {
        self.pending_inputs[frame.ring_index(MAX_EARLY_FRAMES)] = RawInput::new(bytes);
    }

    /// Returns this seat's final input for `frame`, whose deadline has come. A missing input is replaced. The result
    /// has no input if the seat is empty in that frame.
    pub(super) fn confirm(&mut self, frame: Frame) -> Cell<'_> {
        if !self.is_taken || frame < self.seated_from {
            return Cell::default();
        }
        match self.pending_inputs[frame.ring_index(MAX_EARLY_FRAMES)].take() {
            Some(input) => {
                self.last_input = input;
                self.missed_frames = 0;
            }
            None => {
                self.missed_frames = self.missed_frames.saturating_add(1);
                self.replaced_inputs = self.replaced_inputs.saturating_add(1);
            }
        }
        let input = if self.missed_frames > MAX_REPEATED_FRAMES { &[] } else { self.last_input.bytes() };
        Cell { input: Some(input), replaced: self.missed_frames > 0 }
    }
}

/// All of a match's seats.
#[derive(Default)]
pub(super) struct Seats {
    /// The seats, indexed by player id.
    pub(super) all: Vec<Seat>,
    /// The fewest players with which the match can continue.
    pub(super) quorum: usize,
    /// Whether the players are opponents. The players of a drop-in game co-operate, so nobody wins when another player
    /// leaves.
    are_opponents: bool,
}

impl Seats {
    /// Wraps the seats of a new match. The quorum is two players, or one if the match starts with one player or `coop`
    /// lets a player play on alone.
    pub(super) fn new(all: Vec<Seat>, coop: CoopSettings) -> Seats {
        let max_quorum = if coop.plays_on_alone { 1 } else { 2 };
        let quorum = all.iter().filter(|seat| seat.is_taken).count().clamp(1, max_quorum);
        Seats { all, quorum, are_opponents: !coop.drop_in }
    }

    /// Returns the seat of player `id`, or `None` if that client is not playing in this match.
    pub(super) fn taken(&self, id: PlayerId) -> Option<&Seat> {
        self.all.get(id.slot()).filter(|seat| seat.is_taken)
    }

    /// Returns the end reason for a match that has too few players left: a forfeit between opponents, or else abandoned
    /// with no winner.
    pub(super) fn reason_for_too_few_players(&self) -> EndReason {
        if self.are_opponents { EndReason::FORFEIT } else { EndReason::ABANDONED }
    }

    /// Returns whether enough players remain for the match to continue.
    pub(super) fn has_quorum(&self) -> bool {
        self.all.iter().filter(|seat| seat.is_taken).count() >= self.quorum
    }
}
