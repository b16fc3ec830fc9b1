//! The server's record of who plays a match, and of the inputs that they have sent.
//!
//! A [`Seat`] makes one player's inputs *final*, in frame order: as each input arrives, or by replacing an input that
//! is too late. A final input is forwarded to the other players at once, and never changes. A frame is *confirmed* once
//! every seat's input for it is final. [`Seats`] holds all of a match's seats, and says whether enough players remain.

use serde::{Deserialize, Serialize};

use super::grace::GraceBudget;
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

/// A seat's input for one frame that is not yet confirmed. The fields mean what those of a [`Cell`] mean.
#[derive(Clone, Copy, Default)]
struct StoredInput {
    input: Option<RawInput>,
    replaced: bool,
    late: bool,
}

/// One player's place in a match, with that player's inputs for frames that are not yet confirmed.
pub(super) struct Seat {
    /// A ring buffer of the inputs of unconfirmed frames, indexed by frame. An entry after `finalised_frame` is an
    /// input that has arrived and is waiting for its turn.
    inputs: Vec<Option<StoredInput>>,
    /// The newest frame whose input is final.
    pub(super) finalised_frame: Frame,
    /// The newest frame whose input was overdue at the room's last tick.
    overdue_frame: Frame,
    grace: GraceBudget,
    /// The newest final input that came from the player.
    last_input: RawInput,
    /// How many inputs in a row have been replaced.
    missed_frames: u32,
    /// How many of the player's inputs have been replaced in this match's confirmed frames.
    pub(super) replaced_inputs: u32,
    /// The client that sends this seat's inputs, or `None` if the seat is empty. The client is the seat's own player,
    /// unless that player is a guest on another player's connection.
    pub(super) client: Option<PlayerId>,
    /// Whether the seat's latest player is a guest on another player's connection.
    pub(super) is_guest: bool,
    /// The first frame that the player plays. The seat counts as empty in earlier frames.
    pub(super) seated_from: Frame,
}

impl Seat {
    /// Creates the seat of `player`, whose inputs `client` sends from the start of a match, or an empty seat.
    pub(super) fn new(player: PlayerId, client: Option<PlayerId>) -> Seat {
        Seat {
            inputs: vec![None; MAX_EARLY_FRAMES as usize],
            finalised_frame: Frame(0),
            overdue_frame: Frame(0),
            grace: GraceBudget::default(),
            last_input: RawInput::default(),
            missed_frames: 0,
            replaced_inputs: 0,
            client,
            is_guest: client.is_some_and(|client| client != player),
            seated_from: Frame(0),
        }
    }

    /// Returns whether the seat's player is still in the match.
    pub(super) fn is_taken(&self) -> bool {
        self.client.is_some()
    }

    /// Gives the seat to the newcomer `player`, whose inputs `client` sends from the frame `seated_from` on. The
    /// previous holder's final inputs stay, and its other inputs are dropped. `confirmed` is the room's newest
    /// confirmed frame.
    pub(super) fn hand_over(&mut self, player: PlayerId, client: PlayerId, seated_from: Frame, confirmed: Frame) {
        for frame in self.finalised_frame.through(confirmed + MAX_EARLY_FRAMES) {
            *self.entry(frame) = None;
        }
        let inputs = std::mem::take(&mut self.inputs);
        *self = Seat { inputs, finalised_frame: self.finalised_frame, seated_from, ..Seat::new(player, Some(client)) };
    }

    /// Returns whether the seat still needs the player's input for `frame`, which must be at most [`MAX_EARLY_FRAMES`]
    /// past the confirmed frame.
    pub(super) fn needs_input(&self, frame: Frame) -> bool {
        frame > self.finalised_frame
            && frame >= self.seated_from
            && self.inputs[frame.ring_index(MAX_EARLY_FRAMES)].is_none()
    }

    /// Stores `input` for `frame`, which the seat must [need](Self::needs_input).
    pub(super) fn store_input(&mut self, frame: Frame, input: RawInput) {
        let late = frame <= self.overdue_frame;
        if !late {
            self.grace.note_punctual_input();
        }
        *self.entry(frame) = Some(StoredInput { input: Some(input), replaced: false, late });
    }

    /// Makes the inputs that have arrived final, up to the frame `last` or the first input that is missing.
    pub(super) fn accept_arrived_inputs(&mut self, last: Frame) {
        while self.is_taken() && self.finalised_frame < last {
            let Some(StoredInput { input: Some(input), .. }) = *self.entry(self.finalised_frame + 1) else { break };
            self.finalised_frame = self.finalised_frame + 1;
            self.last_input = input;
            self.missed_frames = 0;
        }
    }

    /// Makes the seat's input `None` in each frame up to `last` in which the seat is empty.
    pub(super) fn fill_empty_frames(&mut self, last: Frame) {
        let last = if self.is_taken() { last.min(self.seated_from - 1) } else { last };
        for frame in self.finalised_frame.through(last) {
            *self.entry(frame) = Some(StoredInput::default());
            self.finalised_frame = frame;
        }
    }

    /// Replaces each missing input up to `overdue_frame` that the room will not wait for any longer. The room waits for
    /// at most `grace_ticks`, and only while the player's budget lasts. Call this once in each tick.
    pub(super) fn replace_overdue_inputs(&mut self, overdue_frame: Frame, grace_ticks: u32) {
        self.overdue_frame = overdue_frame;
        let awaited_inputs = self.grace.pay_for_tick(overdue_frame.since(self.finalised_frame).min(grace_ticks));
        while self.finalised_frame + awaited_inputs < overdue_frame {
            self.finalised_frame = self.finalised_frame + 1;
            self.missed_frames = self.missed_frames.saturating_add(1);
            let input = if self.missed_frames > MAX_REPEATED_FRAMES { RawInput::default() } else { self.last_input };
            *self.entry(self.finalised_frame) = Some(StoredInput { input: Some(input), replaced: true, late: false });
            self.accept_arrived_inputs(overdue_frame);
        }
    }

    /// Returns the seat's input for `frame`, which must be final and not yet confirmed.
    pub(super) fn cell(&self, frame: Frame) -> Cell<'_> {
        let Some(stored) = &self.inputs[frame.ring_index(MAX_EARLY_FRAMES)] else { return Cell::default() };
        Cell { input: stored.input.as_ref().map(RawInput::bytes), replaced: stored.replaced, late: stored.late }
    }

    /// Drops the input of `frame`, which has been confirmed.
    pub(super) fn release(&mut self, frame: Frame) {
        let was_replaced = self.entry(frame).take().is_some_and(|stored| stored.replaced);
        self.replaced_inputs = self.replaced_inputs.saturating_add((was_replaced && frame >= self.seated_from).into());
    }

    fn entry(&mut self, frame: Frame) -> &mut Option<StoredInput> {
        &mut self.inputs[frame.ring_index(MAX_EARLY_FRAMES)]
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
        let quorum = all.iter().filter(|seat| seat.is_taken()).count().clamp(1, max_quorum);
        Seats { all, quorum, are_opponents: !coop.drop_in }
    }

    /// Returns the seat of player `id`, or `None` if that client is not playing in this match.
    pub(super) fn taken(&self, id: PlayerId) -> Option<&Seat> {
        self.all.get(id.slot()).filter(|seat| seat.is_taken())
    }

    /// Returns the newest frame for which any seat's input is final.
    pub(super) fn newest_finalised_frame(&self) -> Frame {
        self.all.iter().map(|seat| seat.finalised_frame).max().unwrap_or_default()
    }

    /// Returns the newest frame for which every seat's input is final.
    pub(super) fn complete_frame(&self) -> Frame {
        self.all.iter().map(|seat| seat.finalised_frame).min().unwrap_or_default()
    }

    /// Appends each seat's final inputs after the frame `confirmed` to `columns`, as a `Forward` message has them. Each
    /// seat gets an equal part of `max_bytes`, and its newest inputs are left out if they do not fit.
    pub(super) fn put_columns(&self, confirmed: Frame, max_bytes: usize, columns: &mut Vec<u8>) {
        let column_bytes = max_bytes / self.all.len().max(1);
        for seat in self.all.iter().filter(|_| column_bytes > 0) {
            let start = columns.len();
            columns.push(0);
            for frame in confirmed.through(seat.finalised_frame) {
                let end = columns.len();
                seat.cell(frame).put(columns);
                if columns.len() - start > column_bytes {
                    columns.truncate(end);
                    break;
                }
                columns[start] += 1;
            }
        }
    }

    /// Returns the end reason for a match that has too few players left: a forfeit between opponents, or else abandoned
    /// with no winner.
    pub(super) fn reason_for_too_few_players(&self) -> EndReason {
        if self.are_opponents { EndReason::FORFEIT } else { EndReason::ABANDONED }
    }

    /// Returns whether enough players remain for the match to continue.
    pub(super) fn has_quorum(&self) -> bool {
        self.taken_count() >= self.quorum
    }

    /// Returns how many players remain.
    pub(super) fn taken_count(&self) -> usize {
        self.all.iter().filter(|seat| seat.is_taken()).count()
    }
}
